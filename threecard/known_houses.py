"""The houses that this machine's players have met, remembered as SSH remembers hosts.

The file `known-houses`, in the players' folder, has a line for each address, in the order in which
they were met: the address, and the verifier key that it showed.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from threecard.errors import BadInput, ThreecardError
from threecard.ledger.key_files import key_path, read_key_file
from threecard.ledger.notes import VerifierKey, verifier_key
from threecard.saving import saved
from threecard.text import printable, read_text

FILE_NAME = "known-houses"


class KnownHouse(NamedTuple):
    address: str
    key: VerifierKey


def players_folder() -> Path:
    named = os.environ.get("THREECARD_PLAYERS")
    return Path(named) if named else user_data_path("threecard", appauthor=False) / "players"


def known_houses(folder: Path | None = None) -> list[KnownHouse]:
    path = (folder or players_folder()) / FILE_NAME
    text = read_text(path, "list of known houses") if os.path.exists(path) else ""
    houses = []
    for number, words in enumerate(map(str.split, text.split("\n")), 1):
        try:
            if len(words) == 2:
                houses.append(KnownHouse(words[0], VerifierKey.parse(words[1])))
            elif words:
                raise BadInput("it is not an address and a key")
        except BadInput as error:
            place = f"Line {number} of {printable(str(path))}"
            raise BadInput(f"{place} is damaged: {error}. Mend it or delete it.") from None
    return houses


def houses_of(origin: str, folder: Path | None = None) -> list[KnownHouse]:
    """Any house can copy another's origin, so these may have different keys."""
    return [house for house in known_houses(folder) if house.key.name == origin]


def known_keys(origin: str) -> dict[VerifierKey, str]:
    """The keys that this machine trusts for a log, and whose each is."""
    keys = {house.key: f"the house at {printable(house.address)}" for house in houses_of(origin)}
    with suppress(ThreecardError):
        keys[verifier_key(origin, read_key_file(key_path()))] = "this machine's own house"
    return keys


def remember(house: KnownHouse, folder: Path) -> None:
    """It replaces what was known of its address. The caller keeps other writers out."""
    keys = dict([*known_houses(folder), house])
    with saved(folder / FILE_NAME, 0o600) as file:
        file.write("".join(f"{address} {key}\n" for address, key in keys.items()).encode())
