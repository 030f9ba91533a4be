"""A game as it is told to a person. The terminal and the page each lay this out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from threecard.audit.file_check import FileCheck
from threecard.cards.card import RANKS
from threecard.cards.rules import PRESETS, Rules
from threecard.cli.output import short_keys
from threecard.errors import NotFound
from threecard.games.accounts import Accounts, ending_in_words
from threecard.games.moments import Moment
from threecard.games.story import moments_of
from threecard.games.views import RoundResult, StoredGame
from threecard.results import Finding
from threecard.text import counted, excerpt, listed, printable

_DECKS = {
    "random": "random deck (secret seed)",
    "stacked": "chosen deck (stacked)",
    "table": "random decks (from the seeds of the house and every player)",
}


class Step(NamedTuple):
    """`proof` names the event, and whose word it rests on."""

    sentence: str
    time: str = ""
    proof: str = ""


class ShownHand(NamedTuple):
    owner: str
    cards: Sequence[str]
    words: str
    has_notes: bool
    fate: str = ""  # The dealer's has none.


class Chapter(NamedTuple):
    """A round. One that was called off or is not over has only its steps."""

    number: int
    title: str
    steps: list[Step]
    hands: Sequence[ShownHand] = ()
    payouts: Sequence[Step] = ()
    reasons: Sequence[str] = ()
    standing: str = ""
    report: str = ""


def _local(stored: str, zone: tzinfo | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(stored).astimezone(zone or UTC)
    return None


def when(stored: str, zone: tzinfo | None) -> str:
    """A time of the log. It names its offset, since a zone's letters can mean several."""
    if (time := _local(stored, zone)) is None:
        return "an unreadable time"
    text = time.isoformat(" ", "seconds")
    return f"{time:%A} {text[:19]} UTC{text[19:].removeprefix('+00:00')}"


def rules_in_words(rules: Rules) -> Iterator[str]:
    yield " > ".join(rules.categories)
    if rules.ranks != RANKS:
        yield f"ranks, lowest first: {' '.join(rules.ranks)}"
    if rules.ace_low_straight != "none":
        yield f"{'-'.join((rules.ranks[-1], *rules.ranks[:2]))} straight: {rules.ace_low_straight}"
    if rules.top_triple:
        yield f"top triple: {rules.top_triple}"
    if rules.wild:
        yield f"wild: {' '.join(rules.wild)}"
    if rules.lowest_wins:
        yield "the lowest hand wins"


class Story:
    """Without `moments` it has no times and cites no events."""

    def __init__(
        self,
        game: StoredGame,
        moments: Sequence[Moment] = (),
        zone: tzinfo | None = None,
        findings: Sequence[Finding] = (),
    ) -> None:
        self.game, self._zone, self._accounts = game, zone, Accounts(game)
        self.name = self._accounts.name
        self._moments, self._keys = moments, short_keys(seat.key for seat in game.seats)
        self._of_round: dict[int, list[Moment]] = defaultdict(list)
        for moment in moments:
            self._of_round[moment.round].append(moment)
        # The checks stop at a fault, so no later signature may be offered as proof.
        faults = (each.seq or 1 for each in findings if each.problem != "read-model")
        self._first_fault = min(faults, default=None)

    @property
    def has_custom_rules(self) -> bool:
        """Any rules may bear any name, even a preset's."""
        return PRESETS.get(self.game.rules.name) != self.game.rules

    def kind(self) -> str:
        game, name = self.game, printable(self.game.rules.name)
        parts = [game.play.replace("-", " ").title()] if game.play else []
        if self.has_custom_rules:
            parts.append(f'custom rules named "{name}"')
        elif name != game.play:
            parts.append(f"{name} rules")
        return ", ".join(
            [*parts, _DECKS.get(game.deck, f"chosen deck (seed {excerpt(game.seed)})")]
        )

    def played(self) -> str:
        started = when(self.game.started, self._zone)
        rounds = (moment for moment in reversed(self._moments) if moment.round)
        last = next((when(moment.at, self._zone) for moment in rounds), started)
        return started if last == started else f"{started} to {last}"

    def stakes(self) -> str:
        game = self.game
        each = f"{counted(game.starting_chips, 'chip')} each" if game.starting_chips else ""
        return each + (f", boot {game.boot:,}, pot limit {game.pot_limit:,}" if game.boot else "")

    def marks(self, seat: int) -> list[str]:
        """What a reader should know of a seat, besides its name."""
        if not self.game.seats:
            return ["unsigned"] if self.game.deck == "table" else []
        seated = self.game.seats[seat - 1]
        key = f"key {self._keys[seated.key]}" if seated.key else "unsigned"
        return [*["bot"] * seated.bot, key, *{seated.state} & {"left", "removed"}]

    def _proof(self, moment: Moment) -> str:
        event, (_, _, voucher, player) = f"event {moment.seq}", moment.line
        if self._first_fault is not None and moment.seq >= self._first_fault:
            return f"{event}, NOT PROVED"
        if voucher == "signature":
            key = self._keys[self.game.seats[player - 1].key]
            return f"{event}, signed by {self.name(player)}, key {key}"
        rests_on = {"unsigned": ", unsigned: the house's word", "claim": ", the house's claim"}
        return event + rests_on.get(voucher, "")

    def _step(self, moment: Moment) -> Step:
        time = _local(moment.at, self._zone) if self.game.deck == "table" else None
        return Step(moment.line.sentence, f"{time:%H:%M:%S}" if time else "", self._proof(moment))

    def steps(self, only: int | None = None) -> Iterator[Step]:
        """Every event, or every one of a round."""
        return map(self._step, self._moments if only is None else self._of_round[only])

    def events_of(self, number: int) -> set[int]:
        return {moment.seq for moment in self._of_round[number]}

    def round_numbers(self) -> list[int]:
        """Of the rounds that there is something to tell of."""
        eventful = (n for n, its in self._of_round.items() if any(m.line.matters for m in its))
        return sorted({*eventful, *(result.round for result in self.game.rounds)} - {0})

    def require_round(self, number: int) -> None:
        if number not in (numbers := self.round_numbers()):
            last = f"Its last is round {numbers[-1]}." if numbers else "It has had none yet."
            raise NotFound(f"Game {self.game.game} has no round {excerpt(number, 30)}. {last}")

    def chapters(self, first: int = 1, last: int | None = None) -> Iterator[Chapter]:
        results = {result.round: result for result in self.game.rounds}
        wins = [0] * len(self.game.wins)
        for number in self.round_numbers():
            result = results.get(number)
            for seat in result.winners if result else ():
                wins[seat - 1] += 1
            if first <= number <= (last or number):
                yield self._chapter(number, result, wins)

    def _chapter(self, number: int, result: RoundResult | None, wins: list[int]) -> Chapter:
        game, words, moments = self.game, self._accounts.words, self._of_round[number]
        title = f"Round {number} of {game.planned_rounds}"
        if moments and game.deck == "table":
            title += f", {when(moments[-1].at, self._zone)}"
        steps = [self._step(moment) for moment in moments if moment.line.matters]
        if result is None:
            unfinished = "in play" if game.status == "open" else "not played out"
            state = "called off" if number in game.called_off else unfinished
            return Chapter(number, f"{title}: {state}", steps)

        def shown(owner: str, cards: Sequence[str], fate: str = "") -> ShownHand:
            described = words.described(cards)
            return ShownHand(owner, cards, described, described != words.phrase(cards), fate)

        account = self._accounts.of(result)
        hands = [shown(self.name(s), hand, account.fate(s)) for s, hand in account.hands.items()]
        if result.dealer:
            hands.append(shown("The dealer", result.dealer))
        scoring = self._step(moments[-1]) if moments else Step("")
        if result.chips:
            chips = (
                f"{self.name(seat)} {result.chips[seat - 1]:,} ({result.gains[seat - 1]:+,})"
                for seat in account.hands
            )
            standing = "Chips: " + ", ".join(chips)
        else:
            scores = (f"{self.name(seat)} {count}" for seat, count in enumerate(wins, 1))
            standing = "Score: " + ", ".join(scores) if game.planned_rounds > 1 else ""
        return Chapter(
            number,
            title,
            steps if moments else [Step(each.sentence) for each in account.betting.told],
            hands,
            [scoring._replace(sentence=sentence) for sentence in account.payouts()],
            list(account.reasons()),
            standing,
            result.report,
        )

    def ending(self) -> Iterator[str]:
        game = self.game
        if game.called_off:
            rounds = f"round{'s' * (len(game.called_off) > 1)} {listed(game.called_off)}"
            yield f"Called off, with nothing staked: {rounds}."
        if game.ending not in (None, "rounds", "lost-seed"):
            yield f"Ended early: {ending_in_words(str(game.ending))}."
        if game.winners and (game.planned_rounds > 1 or game.names):
            chips = f", with {counted(max(game.chips), 'chip')}" if game.chips else ""
            yield f"{top_label(game)}: {self.name.listed(game.winners)}{chips}"
        action = game.phase or ("sit down" if game.step == "seat" else game.step) or "act"
        awaited = self.name.listed(game.waiting_for, "more players")
        if game.step == "seat":
            awaited, action = "more players", "sit down"
        if game.ending == "lost-seed":
            yield f"Abandoned in round {game.round}: {ending_in_words(game.ending)}."
        elif game.status == "open" and game.round:
            yield f"Open: round {game.round} waits for {awaited} to {action}."
        elif game.waiting_for:
            claim = f"the house says it waited for {awaited} to {action}"
            yield f"Abandoned in round {game.round}: {claim}."
        if game.void:
            yield f"Voided by {excerpt(game.void.by)}: {excerpt(game.void.reason, 500)}"


def story_in(check: FileCheck, zone: tzinfo | None) -> Story | None:
    """Of a receipt that has proved sound."""
    if not (check.game and check.verdict.game):
        return None
    return Story(check.verdict.game, moments_of(check.game, check.rows), zone)


def top_label(game: StoredGame) -> str:
    """Against the dealer, even the best seat may have lost."""
    if game.chips and max(game.chips) < (game.starting_chips or 0):
        return "Lost least" if len(game.chips) > 1 else "Finished behind"
    return "Winner" if len(game.winners) == 1 else "Tied at the top"
