"""What has happened at a table since a player last looked, in the words of its replay."""

import sys
from collections.abc import Iterator, Sequence

from threecard.cli.output import styled
from threecard.cli.story import Story
from threecard.cli.story_layout import heading
from threecard.games.narration.events import ROUND_ENDS, Teller
from threecard.games.narration.results import RoundAccount, SeatNames, round_title
from threecard.games.views import StoredGame
from threecard.ledger.records import EventRow
from threecard.text import counted, listed

_SUITS = {"S": "♠", "H": "♥", "D": "♦", "C": "♣"}
_ALSO_NEWS = ("PlayerJoined", "PlayStopped")


def cards_in_words(cards: Sequence[str], category: str | None = None) -> str:
    has_suits = sys.stdout.isatty() and sys.stdout.encoding.lower().startswith("utf")
    words = " ".join(map(_with_suit, cards) if has_suits else cards)
    return f"{words}, {category}" if category else words


def _with_suit(card: str) -> str:
    suit = card[-1]
    return styled(card[:-1] + _SUITS.get(suit, suit), "red" if suit in "HD" else None)


class Commentary:
    """For the player in one seat."""

    def __init__(self, seat: int) -> None:
        self._seat, self._teller = seat, Teller()
        self._has_begun = False
        self._headed = self._settled = 0  # The latest rounds whose heading and result were given.
        self._status: object = None

    def news(self, game: StoredGame, rows: Sequence[EventRow]) -> Iterator[str]:
        """`rows` are all the table's events so far."""
        moments = list(self._teller.tell(game, rows))
        if not self._has_begun:
            self._has_begun = True
            yield from self._introduction(game)
            # On arriving, only the latest round is news.
            latest = game.round if game.status == "open" else game.rounds and game.rounds[-1].round
            moments = [m for m in moments if m.round == latest and m.type != "PlayerJoined"]
        for _, _, number, line, kind in moments:
            is_result = kind in ROUND_ENDS and number > self._settled
            if not (line.matters or is_result or kind in _ALSO_NEWS):
                continue
            if number > self._headed and kind != "PlayerJoined":
                self._headed = number
                yield from ("", styled(round_title(game, number)))
            yield from self._result(game, number) if is_result else [line.sentence]
        status = list(self._wait(game) if game.status == "open" else self._ending(game))
        if (game.round, status) != self._status:
            self._status = game.round, status
            yield from status

    def _introduction(self, game: StoredGame) -> Iterator[str]:
        story = Story(game)
        yield from heading(story)
        terms = counted(game.planned_rounds, "round"), story.stakes(), f"{game.timeout} s a move"
        yield f"It seats {game.players}: {listed(filter(None, terms))}."
        present = []
        for seat in game.seats:
            marks = {"you": seat.player == self._seat, "bot": seat.bot, "unsigned": not seat.key}
            said = ", ".join(mark for mark, holds in marks.items() if holds)
            if seat.state not in ("left", "removed"):
                present.append(story.name(seat.player) + f" ({said})" * bool(said))
        yield f"At the table: {', '.join(present)}"

    def _result(self, game: StoredGame, number: int) -> Iterator[str]:
        self._settled, name = number, SeatNames(game.names)
        result = next(each for each in reversed(game.rounds) if each.round == number)
        account = RoundAccount(game, result, name)
        for seat, hand in account.hands.items():
            shown = cards_in_words(hand, account.words.described(hand)) if hand else "sealed"
            yield f"  {name(seat)}: {shown}" + (
                f", {result.gains[seat - 1]:+,}" if result.gains else ""
            )
        if dealer := result.dealer:
            yield f"  The dealer: {cards_in_words(dealer, account.words.described(dealer))}"
        yield from map(styled, account.payouts())
        yield from (f"Why: {reason}." for reason in account.reasons())
        if result.chips:
            yield "Chips: " + ", ".join(f"{name(s)} {result.chips[s - 1]:,}" for s in account.hands)

    def _wait(self, game: StoredGame) -> Iterator[str]:
        state = game.seats[self._seat - 1].state
        others = SeatNames(game.names).listed((s for s in game.waiting_for if s != self._seat), "")
        if state in ("left", "removed") or game.phase == "disclose":
            return
        if state == "broke":
            yield "You cannot pay for a round."
        elif game.phase == "commit" and not game.waiting_for:
            yield "Waiting for more players."
        elif game.phase != "commit" and state == "waiting":
            yield "A round is under way. You are in from the next."
        elif game.phase == "act" and others:
            yield f"Waiting for {others}."
        elif game.phase == "commit" and state == "committed" and others:
            yield f"Waiting for {others} to start round {game.round}."

    def _ending(self, game: StoredGame) -> Iterator[str]:
        story = Story(game)
        yield from ("", "The table is over.", *story.ending())
        if not game.chips:
            wins = (f"{story.name(seat)} {count:,}" for seat, count in enumerate(game.wins, 1))
            yield f"Rounds won: {', '.join(wins)}"
        yield story.headline()
