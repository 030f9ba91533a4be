"""A game as chapters, one for each round, for a terminal or a report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import NamedTuple

from threecard.cards.hand_words import HandWords
from threecard.cards.rules import PRESETS, Rules
from threecard.cli.output import short_keys
from threecard.errors import NotFound
from threecard.games import projector
from threecard.games.narration import results
from threecard.games.narration.events import ROUND_ENDS, Moment, moments_of
from threecard.games.views import RoundResult, StoredGame
from threecard.ledger.records import EventRow
from threecard.ledger.texts import SaltedText
from threecard.results import Finding
from threecard.text import counted, excerpt, listed, printable

_DECKS = {
    "random": "random deck (secret seed)",
    "stacked": "chosen deck (stacked)",
    "table": "random decks (from the seeds of the house and the players)",
}
# After these the rules give another game than the stored one, which must not be told in its place.
_FAULTS_OF_PLAY = {
    *("forged-move", "illegal-event", "malformed-event"),
    *("wrong-card", "wrong-result", "wrong-report"),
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
    fate: str = ""  # The dealer's has none.
    is_ahead: bool = False
    note: str = ""  # What the stored report does not say of it.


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
    afterwards: Sequence[Step] = ()
    rules: str = ""  # At a table whose rules were changed.


def _local(stored: str, zone: tzinfo | None) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(stored).astimezone(zone)
    return None


def when(stored: str, zone: tzinfo | None) -> str:
    """A time of the log. It names its offset, since a zone's letters can mean several."""
    if (time := _local(stored, zone)) is None:
        return "an unreadable time"
    text = time.isoformat(" ", "seconds")
    return f"{time:%A} {text[:19]} UTC{text[19:].removeprefix('+00:00')}"


class Story:
    """Without `rows` it has no times and cites no events."""

    def __init__(
        self,
        game: StoredGame,
        rows: Sequence[EventRow] = (),
        zone: tzinfo | None = None,
        findings: Sequence[Finding] = (),
    ) -> None:
        self.game, self._zone, self.name = game, zone, results.SeatNames(game.names)
        self._keys = short_keys(seat.key for seat in game.seats)
        self._moments = moments_of(game, rows) if rows else []
        self._stops_at, self._length = _first_fault_of_play(findings), len(rows)
        self._of_round: dict[int, list[Moment]] = defaultdict(list)
        for moment in self._moments:
            if moment.seq <= (self._stops_at or moment.seq):
                self._of_round[moment.round].append(moment)
        # The checks stop at a fault, so no later signature may be offered as proof.
        faults = (each.seq or 1 for each in findings if each.problem != "read-model")
        self._first_fault = min(faults, default=None)

    @property
    def has_custom_rules(self) -> bool:
        return PRESETS.get(self.game.rules.name) != self.game.rules

    def kind(self) -> str:
        game, name = self.game, printable(self.game.rules.name)
        parts = [game.play.replace("-", " ").title()] if game.play else []
        if any(result.rules for result in game.rounds):
            parts.append("dealer's choice")
        elif self.has_custom_rules:
            parts.append(f'custom rules named "{name}"')
        elif name != game.play:
            parts.append(f"{name} rules")
        parts.append(_DECKS.get(game.deck, f"chosen deck (seed {excerpt(game.seed)})"))
        return ", ".join(parts)

    def ranking(self, rules: Rules | None = None) -> str:
        return "; ".join(HandWords(rules or self.game.rules, self.game.play).ranking())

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
            return f"{event}, {'as stored, ' * (moment.seq == self._stops_at)}NOT PROVED"
        if voucher == "signature":
            key = self._keys[self.game.seats[player - 1].key]
            return f"{event}, signed by {self.name(player)}, key {key}"
        rests_on = {"unsigned": ", unsigned: the house's word", "claim": ", the house's claim"}
        return event + rests_on.get(voucher, "")

    def _step(self, moment: Moment) -> Step:
        time = _local(moment.at, self._zone) if self.game.deck == "table" else None
        return Step(moment.line.sentence, f"{time:%H:%M:%S}" if time else "", self._proof(moment))

    def _matters(self, moment: Moment) -> bool:
        return moment.line.matters or moment.seq == self._stops_at

    def steps(self, only: int | None = None) -> Iterator[Step]:
        """Every event, or every one of a round."""
        return map(self._step, self._moments if only is None else self._of_round[only])

    def events_of(self, number: int) -> set[int]:
        return {moment.seq for moment in self._of_round[number]}

    def round_numbers(self) -> list[int]:
        """Of the rounds that there is something to tell of."""
        eventful = (n for n, its in self._of_round.items() if any(map(self._matters, its)))
        return sorted({*eventful, *(result.round for result in self.game.rounds)} - {0})

    def require_round(self, number: int) -> None:
        if number not in (numbers := self.round_numbers()):
            last = f"Its last is round {numbers[-1]}." if numbers else "It has had none yet."
            raise NotFound(f"Game {self.game.game} has no round {excerpt(number, 30)}. {last}")

    def chapters(self, only: int | None = None) -> Iterator[Chapter]:
        settled = {result.round: result for result in self.game.rounds}
        wins = [0] * len(self.game.wins)
        for number in self.round_numbers():
            result = settled.get(number)
            for seat in result.winners if result else ():
                wins[seat - 1] += 1
            if only in (None, number):
                yield self._chapter(number, result, wins)

    def _chapter(self, number: int, result: RoundResult | None, wins: list[int]) -> Chapter:
        game, moments = self.game, self._of_round[number]
        title = results.round_title(game, number)
        end = next((each for each in moments if each.type in ROUND_ENDS), None)
        if moments and game.deck == "table":
            title += f", {when((end or moments[-1]).at, self._zone)}"
        told = list(filter(self._matters, moments))
        later = [self._step(each) for each in told if end and each.seq > end.seq]
        steps = list(map(self._step, told[: len(told) - len(later)]))
        if result is None:
            has_started = any(moment.type == "RoundStarted" for moment in moments)
            state = "not played out" if has_started else "not dealt"
            state = "in play" if game.status == "open" else state
            state = "the story stops here" if self._stops_at else state
            state = "called off" if number in game.called_off else state
            return Chapter(number, f"{title}: {state}", steps)
        account = results.RoundAccount(game, result, self.name)
        # In a game that no one played, no one's word is in question.
        is_cited = end and (game.play or game.deck == "table")
        cited = self._step(end) if end and is_cited else Step("")
        return Chapter(
            number,
            title,
            steps or list(map(Step, results.actions_in_words(result.actions, self.name))),
            list(self._hands(result, account)),
            [cited._replace(sentence=sentence) for sentence in account.payouts()],
            list(account.reasons()),
            self._standing(result, account, wins),
            result.report,
            later,
            f"{printable(result.rules.name)}: {self.ranking(result.rules)}" if result.rules else "",
        )

    def _hands(self, result: RoundResult, account: results.RoundAccount) -> Iterator[ShownHand]:
        words = account.words
        for seat, cards in account.hands.items():
            is_ahead = result.gains[seat - 1] > 0 if result.gains else seat in result.winners
            fate: str = account.fate(seat)
            if result.gains and fate in ("won", "tied", "lost"):
                fate = f"{result.gains[seat - 1]:+,}"
            if cards is None:
                yield ShownHand(self.name(seat), (), "sealed", fate, is_ahead)
                continue
            category, described = words.strength(cards).label, words.described(cards)
            note = described if described != words.phrase(cards) else ""
            if words.name_of(category) != category:
                note = f'{described}; the report above calls that "{category}"'
            yield ShownHand(self.name(seat), cards, described, fate, is_ahead, note)
        if result.dealer:
            yield ShownHand("The dealer", result.dealer, words.described(result.dealer))

    def _standing(self, result: RoundResult, account: results.RoundAccount, wins: list[int]) -> str:
        if result.chips:
            return "Chips: " + ", ".join(
                f"{self.name(seat)} {result.chips[seat - 1]:,} ({result.gains[seat - 1]:+,})"
                for seat in account.hands
            )
        scores = (f"{self.name(seat)} {count}" for seat, count in enumerate(wins, 1))
        return "Score: " + ", ".join(scores) if self.game.planned_rounds > 1 else ""

    def headline(self) -> str:
        """How the game came out, as far as its events can be believed."""
        game = self.game
        if self._stops_at:
            later = f"The {counted(self._length - self._stops_at, 'event')} after it"
            rest = f" {later} cannot be checked; --steps tells them as they are stored."
            return (
                f"The story stops at event {self._stops_at}, which does not follow from the play."
                + rest * (self._length > self._stops_at)
            )
        if game.void:
            return results.voiding(game.void.by, game.void.reason)
        if game.status == "open" and game.phase == "disclose":
            return "Play has stopped, and the house is disclosing the sealed rounds."
        if game.status == "open" and game.round:
            awaited = self.name.listed(() if game.step == "seat" else game.waiting_for, "players")
            return f"Still in play: round {game.round} waits for {awaited}."
        if game.status == "open":
            return "The game's last events are missing, so it has no outcome."
        return f"{results.outcome(game)}."

    def ending(self) -> Iterator[str]:
        game = self.game
        for moment in self._of_round[0]:
            if moment.seq == self._stops_at:
                yield f"{moment.line.sentence} [{self._proof(moment)}]"
        if game.called_off:
            rounds = f"round{'s' * (len(game.called_off) > 1)} {listed(game.called_off)}"
            yield f"Called off, with nothing staked: {rounds}."
        if withheld := [seat for seats in game.withheld.values() for seat in seats]:
            times = (f"{self.name(s)} {withheld.count(s)}" for s in sorted(set(withheld)))
            yield f"Reveals withheld: {', '.join(times)}."
        if any(bought != game.starting_chips for bought in game.bought):
            totals = zip(game.chips, game.bought, strict=True)
            yield "Results: " + ", ".join(
                f"{self.name(seat)} {chips - bought:+,} (bought {bought:,})"
                for seat, (chips, bought) in enumerate(totals, 1)
            )
        if why := results.ending(game):
            yield f"Ended early: {why}."


def _first_fault_of_play(findings: Sequence[Finding]) -> int | None:
    faults = (each.seq for each in findings if each.seq and each.problem in _FAULTS_OF_PLAY)
    return min(faults, default=None)


def story_of_damaged(
    rows: Sequence[EventRow],
    texts: Sequence[SaltedText],
    zone: tzinfo | None,
    findings: Sequence[Finding],
) -> Story | None:
    """It is projected only as far as its stored events and the rules agree."""
    sound = rows[: (_first_fault_of_play(findings) or len(rows) + 1) - 1]
    game = projector.load_as_far_as_possible(sound, texts=texts)
    return Story(game.view(), rows, zone, findings) if game else None
