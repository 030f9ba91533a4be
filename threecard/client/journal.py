"""A player's private folder: the houses met, a key for each name at each, a journal for each seat.

A journal has one JSON entry a line, and only grows. A line cut short by a crash was never acted on.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from filelock import FileLock, Timeout
from msgspec import Struct

from threecard.errors import CheckFailed, Unavailable
from threecard.known_houses import KnownHouse, known_houses, remember
from threecard.ledger.files import HandLine
from threecard.saving import flush_to_disk, saved
from threecard.text import printable

_PRIVATE_FILE, _PRIVATE_FOLDER = 0o600, 0o700


class _Entry(Struct, frozen=True, tag=True):
    pass


class Joining(_Entry, frozen=True):
    """The first entry. Sending this request again gives the same seat."""

    game: int
    play: str
    settings: str | None  # Those by which the table was found, or None if it was named.
    idempotency_key: str
    fields: dict[str, Any]


class SeatTaken(_Entry, frozen=True):
    player: int
    token: str


class Proved(_Entry, frozen=True):
    """The lines that were added to the receipt, and its new proof line."""

    lines: str
    proof: str


class SeedDrawn(_Entry, frozen=True):
    round: int
    seed: str


class MoveSent(_Entry, frozen=True):
    route: str
    body: dict[str, Any]
    seq: int  # The last event that was held when it was made.


class MoveAnswered(_Entry, frozen=True):
    """What became of the latest try of the latest move."""

    outcome: Literal["accepted", "refused", "failed", "throttled"]
    error: str = ""
    seq: int = 0  # If it was accepted, the game's last event then.


class HandTold(_Entry, frozen=True):
    hand: HandLine


Entry = Joining | SeatTaken | Proved | SeedDrawn | MoveSent | MoveAnswered | HandTold
_decode = msgspec.json.Decoder(Entry).decode


class Journal:
    """One seat's. It is locked while in use, so two programs never play from one seat."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)
        with _using(path), suppress(Timeout):
            self.lock.acquire()

    def read(self) -> list[Entry]:
        with _using(self.path), suppress(FileNotFoundError), self.path.open("r+b") as file:
            whole, newline, _ = file.read().rpartition(b"\n")
            try:
                entries = list(map(_decode, whole.split(b"\n")))
            except (ValueError, msgspec.DecodeError):
                self.release()
                raise _damaged(self.path, "journal") from None
            file.truncate(len(whole + newline))
            return entries
        return []

    def add(self, entry: Entry) -> None:
        with _using(self.path), open(self.path, "r+b", buffering=0) as file:
            file.seek(0, 2)
            if file.write(line := msgspec.json.encode(entry) + b"\n") < len(line):
                raise OSError(0, "it was written only in part")
            # Others learn nothing but by a move, so only that must first reach the disk.
            if isinstance(entry, MoveSent):
                flush_to_disk(file.fileno())

    def release(self) -> None:
        self.lock.release()

    def erase(self) -> None:
        with _using(self.path):
            self.path.unlink(missing_ok=True)
        self.release()
        with suppress(OSError):
            self.path.with_suffix(".lock").unlink()


class PlayerFolder:
    """What the folder holds for one name at one house. A house is known by its key."""

    def __init__(self, path: Path, name: str, house: KnownHouse) -> None:
        self._path, self._name, self._house = path, name, house
        self._seats = f"seat-{_digest(f'{house.key} {name}')}"
        self._lock = FileLock(path / "keys.lock")

    @classmethod
    def open(cls, path: Path, name: str, house: KnownHouse, is_key_given: bool) -> Self:
        """It refuses a house whose key has changed, unless the player has given the new one."""
        make_folder(path)
        folder = cls(path, name, house)
        before = next((each for each in known_houses(path) if each.address == house.address), house)
        if before.key != house.key:
            if not is_key_given:
                raise CheckFailed(
                    f"The key of {printable(house.address)} has changed since you last played "
                    f"there, from {before.key.label} to {house.key.label}. Its host may have begun "
                    "again, or someone may be posing as it. Ask the host, and if the change is "
                    f"theirs, accept it with --key {printable(str(house.key))}"
                )
            folder._carry_keys_over(before)
        return folder

    def _carry_keys_over(self, before: KnownHouse) -> None:
        """Every name keeps its standing in a log whose key was changed."""
        with _using(self._path), self._lock:
            # A relay can show another house's key at first, so it must have been met here first.
            first = next(each for each in known_houses(self._path) if each.key == before.key)
            if first == before and before.key.name == self._house.key.name:
                old, new = _digest(str(before.key)), _digest(str(self._house.key))
                for path in self._path.glob(f"*-{old}.pem"):
                    if not (renamed := path.with_name(path.name.replace(old, new))).exists():
                        path.rename(renamed)

    def remember_house(self) -> None:
        with _using(self._path), self._lock:
            if self._house not in known_houses(self._path):
                remember(self._house, self._path)

    def key(self, is_unlisted: bool, has_played: Callable[[str], bool]) -> Ed25519PrivateKey:
        """It is made on first use. No other house gets it, so none can relay its moves here.

        Unlisted tables get another, or the scoreboard would put a name to their public events.
        """
        name = _digest(self._name + "\ninvited" * is_unlisted)
        origin = _digest(self._house.key.name)
        path = self._path / f"{name}-{origin}-{_digest(str(self._house.key))}.pem"
        with _using(path), self._lock:
            if not path.exists():
                key = self._earlier_key(name, origin, has_played) or Ed25519PrivateKey.generate()
                form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
                with saved(path, _PRIVATE_FILE) as file:
                    file.write(key.private_bytes(*form, serialization.NoEncryption()))
            return _read_key(path)

    def _earlier_key(
        self, name: str, origin: str, has_played: Callable[[str], bool]
    ) -> Ed25519PrivateKey | None:
        """A name once had one key for all houses. It stays with the first, and where it has played.

        A move is signed for one origin, so two houses that share an origin never both get it.
        """
        path = self._path / f"{name}.pem"
        if not path.exists() or any(self._path.glob(f"{name}-{origin}-*.pem")):
            return None
        key, is_first = _read_key(path), not any(self._path.glob(f"{name}-*.pem"))
        return key if is_first or has_played(key.public_key().public_bytes_raw().hex()) else None

    def begin_journal(self, joining: Joining) -> Journal:
        journal = Journal(self._path / f"{self._seats}-{secrets.token_hex(6)}.jsonl")
        with saved(journal.path, _PRIVATE_FILE) as file:
            file.write(msgspec.json.encode(joining) + b"\n")
        return journal

    def find_journal(self, game: int | None, settings: str) -> tuple[Journal, list[Entry]] | None:
        """One that is not in use: of this table or, with none named, begun with these settings."""
        for path in sorted(self._path.glob(f"{self._seats}-*.jsonl")):
            journal = Journal(path)
            entries = journal.read() if journal.lock.is_locked else []
            match entries[:1]:
                case [Joining() as first] if (
                    first.settings == settings if game is None else first.game == game
                ):
                    return journal, entries
            journal.release()
        return None


def make_folder(path: Path) -> None:
    with _using(path):
        path.mkdir(_PRIVATE_FOLDER, parents=True, exist_ok=True)


def _read_key(path: Path) -> Ed25519PrivateKey:
    with suppress(ValueError, TypeError):
        key = serialization.load_pem_private_key(path.read_bytes(), None)
        if isinstance(key, Ed25519PrivateKey):
            return key
    raise _damaged(path, "key")


@contextmanager
def _using(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = printable(str(path))
        raise Unavailable(f"The player's own {name} cannot be used: {error.strerror}.") from None


def _damaged(path: Path, kind: str) -> Unavailable:
    return Unavailable(
        f"The player's {kind} {printable(str(path))} is damaged. "
        "Restore it, or move it away to go on without it."
    )


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
