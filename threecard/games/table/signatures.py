"""What players and the house sign."""

from collections.abc import Sequence

import msgspec

from threecard.games.events import canonical_json
from threecard.games.table.events import PlayerJoined, Signed


def move_message(origin: str, game_id: int, move: Signed) -> bytes:
    data = msgspec.to_builtins(move)
    data.pop("signature", None)
    if type(move) is PlayerJoined:
        del data["player"]  # No one knows which seat will be theirs.
    signed = {"data": data, "game": game_id, "origin": origin, "type": type(move).__name__}
    return b"threecard-move-v2\n" + canonical_json(signed)


def hand_message(
    origin: str, game_id: int, round_number: int, deal: bytes, player: int, cards: Sequence[str]
) -> bytes:
    """`deal` ties the hand to one history, since a restored store uses game numbers again."""
    signed = {
        "cards": cards,
        "deal": deal.hex(),
        "game": game_id,
        "origin": origin,
        "player": player,
        "round": round_number,
    }
    return b"threecard-hand-v2\n" + canonical_json(signed)
