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

    def _cipher(self, may_make_key: bool) -> AESGCM:
        self._known = self._known or AESGCM(self._derive_key(b"house seeds", may_make_key))
        return self._known

    def seal(self, game: Game, seed: str) -> str:
        if not game.hides_cards:
            return seed
        nonce = os.urandom(12)
        sealed = self._cipher(may_make_key=True).encrypt(nonce, bytes.fromhex(seed), None)
        return _SEALED + b64encode(nonce + sealed).decode()

    def open(self, game: Game, kept: object) -> str | None:
        """The seed to which the house has committed, or None if that is not what was kept."""
        seed = self.unsealed(kept)
        return seed if seed is not None and commitment_to(seed) == game.house_commitment else None

    def unsealed(self, kept: object) -> str | None:
        """None if another key sealed it, or it is damaged."""
        if not isinstance(kept, str):
            return None
        if not kept.startswith(_SEALED):
            return kept
        try:
            sealed = b64decode(kept.removeprefix(_SEALED))
            return self._cipher(may_make_key=False).decrypt(sealed[:12], sealed[12:], None).hex()
        except (InvalidTag, ValueError, ThreecardError):
            return None
