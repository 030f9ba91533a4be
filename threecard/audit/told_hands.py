"""Holding the house to the cards that it signed for a seat in mid-round."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from threecard.audit.verdict import Finding, Problem, finding
from threecard.cards.card import check_supply
from threecard.errors import BadInput
from threecard.games.game import FalseClaim
from threecard.games.narration.results import SeatNames
from threecard.games.table.game import TableGame
from threecard.ledger.files import HandLine
from threecard.ledger.notes import VerifierKey
from threecard.ledger.signatures import is_signed
from threecard.text import excerpt


def is_told_by(key: VerifierKey, game: TableGame, hand: HandLine) -> bool:
    message = game.hand_to_sign(hand.round, hand.player, hand.cards)
    is_of_game = message is not None and hand.game == game.game_id
    return is_of_game and is_signed(message or b"", hand.signature, key.public.hex())


def check_hand(game: TableGame, hand: HandLine) -> list[Finding]:
    """For a hand that the house is known to have signed."""
    dealt = game.hand_of(hand.round, hand.player)
    if dealt is None or list(dealt) == hand.cards:
        return []
    message = (
        f"the house signed that player {hand.player} held {_words(hand.cards)} in round "
        f"{hand.round}, but it dealt that seat {_words(dealt)}."
    )
    name = SeatNames(game.view(from_round=-1).names)(hand.player)
    plain = (
        f"Round {hand.round}: the house signed that {name} held {_words(hand.cards)}, but it dealt "
        f"{name} {_words(dealt)}."
    )
    return [replace(finding(Problem.WRONG_HAND, message, game.game_id), plain=plain)]


def check_sideshows(game: TableGame, hands: Iterable[HandLine]) -> list[Finding]:
    """Both seats of a sideshow are told both hands, so a false loser shows with no deck."""
    by_round: dict[int, dict[int, list[str]]] = defaultdict(dict)
    for hand in hands:
        if could_be_dealt(game, hand.cards):
            by_round[hand.round][hand.player] = hand.cards
    findings = []
    for number, told in by_round.items():
        try:
            game.check_sideshows(number, told)
        except FalseClaim as error:
            plain = f"Round {number}: by the cards that the house signed, the wrong player lost."
            found = finding(Problem.WRONG_HAND, str(error), game.game_id, error.seq)
            findings.append(replace(found, plain=plain))
    return findings


def could_be_dealt(game: TableGame, cards: list[str]) -> bool:
    try:
        check_supply(cards, game.setup.decks, game.setup.jokers)
    except BadInput:
        return False
    return len(cards) == game.setup.hand_size


def _words(cards: Sequence[str]) -> str:
    return excerpt(" ".join(cards)) or "nothing"
