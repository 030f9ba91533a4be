"""Where the house's signing key is kept, and its file: PKCS #8 PEM, for its owner alone."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from threecard.errors import BadInput, Unavailable
from threecard.live_files import open_to_read
from threecard.saving import saved
from threecard.text import MAX_FILE_BYTES, printable

# The library is slow to import, and most commands want only the path.
if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


def default_key_path() -> Path:
    return user_data_path("threecard", appauthor=False) / "signing-key.pem"


def key_path(given: str | os.PathLike[str] | None = None) -> Path:
    named = given or os.environ.get("THREECARD_KEY")
    return Path(os.path.expanduser(named)).absolute() if named else default_key_path()


def last_signed_path(key_file: Path, origin: str) -> Path:
    return Path(f"{key_file}.checkpoints", origin.removeprefix("threecard/"))


def read_key_file(path: Path) -> "Ed25519PrivateKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    name = printable(str(path))
    try:
        with open_to_read(path) as file:
            key = load_pem_private_key(file.read(MAX_FILE_BYTES), password=None)
    except OSError as error:
        raise Unavailable(f"The signing key {name} cannot be used: {error.strerror}.") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise BadInput(
            f"The key file {name} is not an unencrypted Ed25519 key in PEM form. "
            "It was left as it is; restore it from a backup."
        ).private()
    return key


def make_key_file(path: Path) -> "Ed25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = Ed25519PrivateKey.generate()
    with saved(path, mode=0o600) as file:
        file.write(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return key
