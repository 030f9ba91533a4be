"""Starting the server: whatever can go wrong is found before its address is printed."""

import os
import re
import secrets
import signal
import socket
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import uvicorn
from prometheus_client.multiprocess import mark_process_dead
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from threecard.audit.verify import read_policy
from threecard.cards.rules import Rules
from threecard.cards.rules_file import load_rules, preset
from threecard.errors import BadInput, Unavailable
from threecard.house.tables.live_house import LiveHouse
from threecard.ledger.policy import Policy
from threecard.server.connections import MOST_HEAD_BYTES
from threecard.server.settings import ENVIRONMENT_KEY, ServerSettings
from threecard.text import excerpt, quoted

_BACKLOG = 4096
_MOST_SETTINGS_BYTES = 130_000  # Linux passes on no environment variable over 128 KiB.
_HOST = r"([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[0-9]+)?"


class _Supervisor(Multiprocess):
    _known: frozenset[int | None] = frozenset()

    def run(self) -> None:
        super().run()
        # uvicorn stops everything then, and would call that a success.
        if any(worker.exitcode == STARTUP_FAILURE for worker in self.processes):
            raise Unavailable("A worker could not start, so the server has stopped.")

    def keep_subprocess_alive(self) -> None:
        """Also takes the gauges of workers that have gone out of the sums."""
        for worker in self.processes:
            # While we hold its end of the pipe, one that dies in mid-ping is waited for as if hung.
            worker.child_conn.close()
        known = self._known | {worker.pid for worker in self.processes}
        super().keep_subprocess_alive()
        self._known = frozenset(worker.pid for worker in self.processes)
        for pid in known - self._known:
            mark_process_dead(pid)  # type: ignore[no-untyped-call]


def run(
    db: str | None,
    host: str,
    port: int,
    workers: int,
    announce: Callable[[int], None],
    **options: Any,
) -> None:
    given_token = os.environ.get("THREECARD_OPERATOR_TOKEN", "").strip()
    if not (given_token.isascii() and given_token.isprintable()):
        raise BadInput("THREECARD_OPERATOR_TOKEN must be printable ASCII, to fit in a header.")
    options["allowed_hosts"] = tuple(map(_read_host, options["allowed_hosts"]))
    options["allowed_origins"] = tuple(map(_read_origin, options["allowed_origins"]))
    options["path_prefix"] = _read_prefix(options["path_prefix"])
    options["house_rules"] = _read_house_rules(options["house_rules"])
    options["policy"] = read_policy(options["policy"])
    settings = ServerSettings(
        db=db,
        operator_token=given_token or secrets.token_urlsafe(24),
        own_names=("localhost", host.lower(), socket.gethostname().lower()),
        **options,
    )
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        _prepare_store(db, settings.policy)
        _allow_many_connections()
        os.environ[ENVIRONMENT_KEY] = _for_workers(settings)
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory())
        config = uvicorn.Config(
            "threecard.server.app:create_app",
            factory=True,
            workers=workers,
            backlog=_BACKLOG,
            http="threecard.server.connections:Connection",
            h11_max_incomplete_event_size=MOST_HEAD_BYTES,
            ws="none",
            lifespan="on",
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=3,
            timeout_worker_healthcheck=30,
        )
        address = f"[{host}]" if ":" in host else host
        print(f"Serving on http://{address}:{listener.getsockname()[1]}")
        if not given_token:
            print(f"Operator's token: {settings.operator_token}")
        announce(listener.getsockname()[1])
        sys.stdout.flush()
        if workers > 1:
            _Supervisor(config, sockets=[listener]).run()
        else:
            _serve_here(config, listener)


def _read_host(given: str) -> str:
    """A name, with or without a port, as a Host or an Origin header would give it."""
    host = re.sub(r"^https?://", "", given.strip().lower()).removesuffix("/")
    if not re.fullmatch(_HOST, host):
        raise BadInput(f"--allow-host takes a name such as cards.example.org, not {quoted(given)}.")
    return host


def _read_origin(given: str) -> str:
    """A website as a browser names it, which is without the scheme's usual port."""
    origin = given.strip().lower().removesuffix("/")
    if not re.fullmatch(f"https?://{_HOST}", origin):
        raise BadInput(
            f"--allow-origin takes a website such as https://club.example.org, not {quoted(given)}."
        )
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def _read_prefix(given: str) -> str:
    prefix = f"/{given.strip().strip('/')}".removesuffix("/")
    if not re.fullmatch(r"(/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*", prefix):
        raise BadInput(f"--path-prefix takes a path such as /cards, not {quoted(given)}.")
    if prefix in ("/api", "/docs", "/docs-assets", "/static", "/healthz", "/metrics"):
        raise BadInput(f"--path-prefix cannot be {prefix}, which is a path of the server's own.")
    return prefix


def _read_house_rules(paths: Iterable[str]) -> tuple[Rules, ...]:
    """Requests choose rules by name, so no two may share one, in any case."""
    offered: dict[str, Rules] = {}
    for path in paths:
        rules = load_rules(Path(path))
        if _is_a_preset(rules.name) or offered.setdefault(rules.name.casefold(), rules) != rules:
            raise BadInput(
                f"{excerpt(path)}: other rules are already named {quoted(rules.name)}. "
                "Give these a name of their own."
            )
    return tuple(offered.values())


def _is_a_preset(name: str) -> bool:
    try:
        preset(name)
    except BadInput:
        return False
    return True


def _serve_here(config: uvicorn.Config, listener: socket.socket) -> None:
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has stopped, and stopping is no failure.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    server.run(sockets=[listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
        raise Unavailable(
            f"Cannot listen on {excerpt(host)}, port {port}: {cause}. Try another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _for_workers(settings: ServerSettings) -> str:
    encoded = msgspec.json.encode(settings)
    if len(encoded) > _MOST_SETTINGS_BYTES:
        raise BadInput(
            f"The policy and the rules come to {len(encoded):,} bytes, and workers can be given "
            f"{_MOST_SETTINGS_BYTES:,}. Leave out what this server does not need."
        )
    return encoded.decode()


def _prepare_store(db: str | None, policy: Policy | None) -> None:
    with LiveHouse(db) as house:
        house.prepare_to_serve()
        if policy:
            house.publisher(policy).resume()


def _allow_many_connections() -> None:
    """Each stream holds a file descriptor, and the usual soft limit is only 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
