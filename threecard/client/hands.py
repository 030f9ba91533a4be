"""The cards that the house has told a seat, until the disclosed deck bears them out."""

from threecard.audit.replay import check_hand, is_told_by
from threecard.cards.card import check_supply
from threecard.errors import BadInput, CheckFailed
from threecard.games.game import Game
from threecard.games.views import SeatView
from threecard.ledger.files import HandLine
from threecard.ledger.notes import VerifierKey
from threecard.text import excerpt


class ToldHands:
    def __init__(self, key: VerifierKey, seat: int) -> None:
        self._key, self._seat = key, seat
        self.unchecked: list[HandLine] = []

    def _cards_in(self, number: int | None) -> dict[int, list[str]]:
        return {hand.player: hand.cards for hand in self.unchecked if hand.round == number}

    def owed(self, game: Game, number: int | None) -> list[int]:
        """The seats whose cards the house has yet to tell in this, the present round."""
        return [seat for seat in game.may_know(self._seat) if seat not in self._cards_in(number)]

    def view(self, number: int | None) -> SeatView:
        shown = self._cards_in(number)
        hand = shown.pop(self._seat, None)
        return SeatView(player=self._seat, round=number, hand=hand, shown=shown)

    def hear(self, game: Game, number: int, told: SeatView) -> list[HandLine]:
        """The hands that are owed, from an answer, which may be of a later round by now."""
        offered = {**told.shown, self._seat: told.hand} if told.round == number else {}
        heard = []
        for owner in self.owed(game, number):
            if (cards := offered.get(owner)) is None:
                continue
            hand = HandLine(cards, game.game_id, owner, number, told.signatures.get(owner, ""))
            said = f"The server says that seat {owner} holds {excerpt(' '.join(cards))}"
            if not is_told_by(self._key, game, hand):
                raise CheckFailed(f"{said}, but has not signed that, so it could later deny it.")
            if not _could_be_dealt(game, cards):
                self.unchecked.append(hand)
                raise CheckFailed(f"{said}, which is no hand of this game.")
            heard.append(hand)
        return heard

    def check(self, game: Game) -> None:
        for hand in self.unchecked:
            if findings := check_hand(game, hand):
                raise CheckFailed(f"The server told you the wrong cards. {findings[0].message}")
        self.unchecked = [hand for hand in self.unchecked if game.hands_in(hand.round) is None]


def _could_be_dealt(game: Game, cards: list[str]) -> bool:
    try:
        check_supply(cards, game.setup.decks, game.setup.jokers)
    except BadInput:
        return False
    return len(cards) == game.setup.hand_size
