"""The houses that this machine's players have met, remembered as SSH remembers hosts.

The file `known-houses`, in the players' folder, has a line for each address: the address, the
verifier key that it showed and, for a house that has moved, the address where it was first met.
"""

import os
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from threecard.errors import BadInput
from threecard.ledger.notes import VerifierKey
from threecard.saving import saved
from threecard.text import printable, read_text

FILE_NAME = "known-houses"


class KnownHouse(NamedTuple):
    address: str
    key: VerifierKey
    first_address: str | None = None


def players_folder() -> Path:
    named = os.environ.get("THREECARD_PLAYERS")
    return Path(named) if named else user_data_path("threecard", appauthor=False) / "players"


def known_houses(folder: Path | None = None) -> list[KnownHouse]:
    path = (folder or players_folder()) / FILE_NAME
    text = read_text(path, "list of known houses") if os.path.exists(path) else ""
    houses = []
    for number, words in enumerate(map(str.split, text.split("\n")), 1):
        try:
            if len(words) in (2, 3):
                houses.append(KnownHouse(words[0], VerifierKey.parse(words[1]), *words[2:]))
            elif words:
                raise BadInput("it is not an address and a key")
        except BadInput as error:
            place = f"Line {number} of {printable(str(path))}"
            raise BadInput(f"{place} is damaged: {error}. Mend it or delete it.") from None
    return houses


def houses_of(origin: str, folder: Path | None = None) -> list[KnownHouse]:
    """Any house can copy another's origin, so these may have different keys."""
    return [house for house in known_houses(folder) if house.key.name == origin]


def remember(house: KnownHouse, folder: Path) -> None:
    """It replaces what was known of its address. The caller keeps other writers out."""
    others = [each for each in known_houses(folder) if each.address != house.address]
    with saved(folder / FILE_NAME, 0o600) as file:
        for each in [*others, house]:
            file.write(" ".join(str(word) for word in each if word).encode() + b"\n")
