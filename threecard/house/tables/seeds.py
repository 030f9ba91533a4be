"""The house's undisclosed seeds, sealed so that a dump or a replica shows no hands."""

import os
from base64 import b64decode, b64encode
from collections.abc import Callable

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from threecard.cards.shuffles import commitment_to
from threecard.errors import ThreecardError
from threecard.games.game import Game

_SEALED = "sealed:"


class SeedSeal:
    def __init__(self, derive_key: Callable[[bytes, bool], bytes]) -> None:
        self._derive_key = derive_key
        self._known: AESGCM | None = None

    def _cipher(self, may_make_key: bool = False) -> AESGCM:
        self._known = self._known or AESGCM(self._derive_key(b"house seeds", may_make_key))
        return self._known

    def prepare(self) -> None:
        """Make the signing key, if there has never been one."""
        self._cipher(may_make_key=True)

    def seal(self, seed: str) -> str:
        nonce = os.urandom(12)
        sealed = self._cipher().encrypt(nonce, bytes.fromhex(seed), None)
        return _SEALED + b64encode(nonce + sealed).decode()

    def open(self, game: Game, kept: object) -> str | None:
        """The seed to which the house has committed. None if another key sealed it, or none did."""
        seed = str(kept)  # Format 1 kept its seeds as they are.
        if seed.startswith(_SEALED):
            try:
                sealed = b64decode(seed.removeprefix(_SEALED))
                seed = self._cipher().decrypt(sealed[:12], sealed[12:], None).hex()
            except (InvalidTag, ValueError, ThreecardError):
                return None
        return seed if commitment_to(seed) == game.house_commitment else None
