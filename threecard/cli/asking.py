"""Asking a person at a table for each decision."""

import math
import re
from collections.abc import Callable

from threecard.cards.hand_words import HandWords
from threecard.cli.commentary import cards_in_words, name_of
from threecard.cli.keyboard import Keyboard, Screen
from threecard.cli.output import styled
from threecard.client.choosers import LEAVE, Choice, Chooser, Prospect, Stake
from threecard.errors import BadInput
from threecard.games.table.bots import sensible_wager
from threecard.text import listed, quoted

_REMINDER_SECONDS = 10
_OTHER_WORDS = {"chaal": "bet", "call": "bet", "pack": "fold"}
_AT_ANY_TIME = {
    "out": "sit out from the next round",
    "back": "come back",
    LEAVE: "give up your seat",
    "help": "explain each choice",
}
_MEANINGS = {
    "look": "see your cards, in turn or not; your bets then cost double",
    "fold": "give up this round, and what you have staked",
    "bet": "stay in",
    "raise": "stay in, and double the stake",
    "show": "compare hands, and end the round; a tie goes against you",
    "sideshow": "ask the player before you to compare hands in private",
    "accept": "compare hands in private; the weaker folds",
    "refuse": "play on without comparing",
    "play": "wager the ante again, against the dealer's hand",
}


class Asker:
    """At a terminal it takes lines as they are typed; from a pipe, one for each question."""

    def __init__(self, screen: Screen, bot: Chooser, is_bot: bool) -> None:
        self._screen, self._bot, self._keyboard = screen, bot, Keyboard()
        self.is_bot = is_bot or self._keyboard.is_absent
        self._needs_introduction = not is_bot
        self._is_out = False
        self._was_sitting_out = False
        self._asked: tuple[int | None, int | None, int] | None = None  # The question on the screen.
        self._remind_in: float | None = None
        self._is_reminded = False
        self._hands_shown: set[tuple[int, int]] = set()
        self._wager: tuple[int, int] | None = None

    def wait(self, for_news: Callable[[], None]) -> None:
        if self.is_bot:
            for_news()
            return
        if self._asked and self._keyboard.is_terminal:
            self._screen.prompt()
        self._keyboard.wait(for_news, self._remind_in)
        self._remind_in = None

    def choose(self, prospect: Prospect) -> Choice:
        if prospect.table.play is None:
            return self._bot.choose(prospect)
        self._introduce()
        self._show_cards(prospect)
        if not self.is_bot:
            try:
                return self._ask(prospect)
            except EOFError:
                if self._keyboard.is_terminal:
                    self._screen.tell("The input has ended, so you leave the table.")
                    return LEAVE
                self._screen.tell("The input has ended, so the bot decides from here on.")
                self.is_bot = True
        return self._bot.choose(prospect)

    def _introduce(self) -> None:
        if not self._needs_introduction:
            return
        self._needs_introduction = False
        if self.is_bot:
            self._screen.tell("There is no terminal to ask at, so the bot decides for you.")
        elif self._keyboard.is_terminal:
            self._screen.tell("At any time, type out (to sit out), back, leave or help.")
        else:
            self._screen.tell("There is no terminal, so each answer is a line of standard input.")

    def _show_cards(self, prospect: Prospect) -> None:
        if (seen := prospect.situation) is None:
            return
        for owner, cards in {seen.player: seen.hand, **seen.shown}.items():
            if cards and (seen.round, owner) not in self._hands_shown:
                self._hands_shown.add((seen.round, owner))
                words = cards_in_words(cards, HandWords(seen.rules, seen.play).described(cards))
                whose = "Your" if owner == seen.player else f"{name_of(prospect.table, owner)}'s"
                self._screen.tell(f"{whose} cards: {words}")

    def _ask(self, prospect: Prospect) -> Choice:
        self._notice_absence(prospect)
        is_live = self._keyboard.is_terminal
        if not is_live and self._question(prospect):
            self._put_question(prospect)
        while (is_live or self._question(prospect)) and (line := self._keyboard.line()) is not None:
            self._screen.note_answered()
            try:
                if choice := self._understand(line.strip().lower(), prospect):
                    self._asked = None
                    return choice
            except BadInput as error:
                self._screen.tell(str(error))
        self._put_question(prospect)
        is_dealt_in = prospect.due == "commit" and not (self._is_out or prospect.check_wager)
        return Stake() if is_dealt_in else None

    def _notice_absence(self, prospect: Prospect) -> None:
        """Someone who has walked away should not go on paying boots."""
        is_sitting_out = prospect.table.seats[prospect.seat - 1].state == "sitting-out"
        is_new = is_sitting_out and not (self._was_sitting_out or self._is_out)
        if is_new and self._keyboard.is_terminal:
            self._is_out = True
            self._screen.tell("You missed a deadline, so you sit out. Type back to play again.")
        self._was_sitting_out = is_sitting_out

    def _question(self, prospect: Prospect) -> tuple[int | None, int | None, int] | None:
        """What tells one question from the next, if there is one."""
        table, seen = prospect.table, prospect.situation
        if prospect.due == "act" and seen:
            return table.round, table.turn, seen.hand is None
        wants_wager = prospect.due == "commit" and prospect.check_wager
        is_away = self._is_out and self._keyboard.is_terminal
        return (table.round, None, 0) if wants_wager and not is_away else None

    def _put_question(self, prospect: Prospect) -> None:
        question, left = self._question(prospect), prospect.seconds_left
        # A long wait is for other players, and may be cut short when they come.
        if left is not None and not 0 < left <= (prospect.table.timeout or 0) + 1:
            left = None
        if question and question != self._asked:
            time_left = f" ({math.floor(left)} s left)" if left else ""
            self._screen.tell(*self._question_in_words(prospect, time_left))
            self._is_reminded = left is not None and left < 2 * _REMINDER_SECONDS
        self._asked = question
        if question and left and not self._is_reminded:
            if left > _REMINDER_SECONDS:
                self._remind_in = left - _REMINDER_SECONDS
            else:
                self._screen.tell(f"{math.ceil(left)} seconds left.")
                self._is_reminded = True

    def _question_in_words(self, prospect: Prospect, time_left: str) -> tuple[str, str]:
        chips = prospect.table.chips[prospect.seat - 1]
        if prospect.due == "commit" or (seen := prospect.situation) is None:
            ante, pair_plus = self._usual_wager(prospect)
            return (
                f"{styled('Your wager')}{time_left}. You have {chips:,} chips, and to play on "
                "costs the ante again.",
                f"  Type the ante and any Pair Plus, or press Enter for {ante} {pair_plus}.",
            )
        pot = f"The pot is {seen.pot:,}, and you" if seen.pot else "You"
        hand = cards_in_words(seen.hand) if seen.hand else "cards that you have not seen"
        costs = (f"{word} ({cost:,})" if cost else word for word, cost in seen.options.items())
        return (
            f"{styled('Your turn')}{time_left}. {pot} have {chips:,} chips and {hand}.",
            f"  {listed(costs, 'or')}?",
        )

    def _usual_wager(self, prospect: Prospect) -> tuple[int, int]:
        assert prospect.check_wager
        try:
            prospect.check_wager(*(last := self._wager or (0, 0)))
        except BadInput:
            return sensible_wager(prospect.table.chips[prospect.seat - 1])
        return last

    def _understand(self, line: str, prospect: Prospect) -> Choice:
        options = prospect.situation.options if prospect.situation else {}
        question = self._question(prospect)
        # What was typed before a question was put is no answer to it.
        is_asked = question is not None and question == self._asked
        if line in (LEAVE, "quit", "exit"):
            return LEAVE
        if line in ("out", "back"):
            self._sit_out(line == "out")
        elif line in ("help", "?"):
            meanings = {word: _MEANINGS.get(word, "") for word in options} | _AT_ANY_TIME
            self._screen.tell(*(f"  {word:<9} {meaning}" for word, meaning in meanings.items()))
        elif is_asked and prospect.due == "commit":
            return self._read_wager(line, prospect)
        elif line:
            open_now = [word for word in options if is_asked or word == "look"]
            meant = [word for word in open_now if word.startswith(_OTHER_WORDS.get(line, line))]
            if len(meant) == 1:
                return meant[0]
            why = "is not a choice" if is_asked else "was not asked for just now"
            raise BadInput(
                f"{quoted(line)} {why}. Type {listed([*open_now, *_AT_ANY_TIME], 'or')}."
            )
        return None

    def _sit_out(self, is_out: bool) -> None:
        if not self._keyboard.is_terminal:
            raise BadInput("Sitting out needs a terminal. Answer the question, or leave.")
        self._is_out = is_out
        self._screen.tell(
            "You sit out any round that you are not yet in. Type back to play again."
            if is_out
            else "You are in again from the next deal."
        )

    def _read_wager(self, line: str, prospect: Prospect) -> Stake:
        assert prospect.check_wager
        # A comma between groups of three digits is the way that chips are shown.
        numbers = re.split(r"[\s,]+", re.sub(r"(?<=\d),(?=\d{3}\b)", "", line)) if line else []
        if len(numbers) > 2 or not all(number.isdecimal() for number in numbers):
            raise BadInput(f"{quoted(line)} is not a wager. Type an ante, as 10, or both, as 10 5.")
        ante, pair_plus, *_ = (*map(int, numbers), 0) if numbers else self._usual_wager(prospect)
        prospect.check_wager(ante, pair_plus)
        self._wager = ante, pair_plus
        return Stake(ante, pair_plus)
