"""Servers that many tests share."""

from contextlib import contextmanager

from tests.support.commands import Server


@contextmanager
def shared_server(folder, *flags, db=None):
    """`key_env` lets a command sign as the server does."""
    key_env = {"THREECARD_KEY": str(folder / "key.pem"), "XDG_DATA_HOME": str(folder / "data")}
    server = Server(db or str(folder / "store.db"), folder / "server.log", *flags, env=key_env)
    server.key_env = key_env
    try:
        yield server
    finally:
        server.close()
    assert "Traceback" not in server.output, server.output
