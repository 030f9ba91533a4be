"""Asking a person at a table for each decision."""

import math
import re
from threading import Event

from threecard.cards.hand_words import HandWords
from threecard.cli.commentary import cards_in_words
from threecard.cli.keyboard import Keyboard, Screen
from threecard.cli.output import styled
from threecard.client.choosers import BUY, COME_BACK, LEAVE, SIT_OUT, Choice, Chooser, Prompt, Stake
from threecard.errors import BadInput
from threecard.games.narration.results import SeatNames
from threecard.games.table.bots import sensible_wager
from threecard.text import counted, listed, quoted

_REMINDER_SECONDS = 10
_OTHER_WORDS = {"chaal": "bet", "call": "bet", "pack": "fold"}
_AT_ANY_TIME = {
    SIT_OUT: "sit out from the next round",
    COME_BACK: "come back",
    BUY: "top up to the starting chips, between rounds",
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
        self._was_sitting_out = False
        self._asked: tuple[int | None, int | None, int] | None = None  # The question on the screen.
        self._remind_in: float | None = None
        self._is_reminded = False
        self._hands_shown: set[tuple[int, int]] = set()
        self._wager: tuple[int, int] | None = None

    def wait(self, wake: Event, seconds: float) -> None:
        if self.is_bot:
            wake.wait(seconds)
            return
        if self._asked and self._keyboard.is_terminal:
            self._screen.prompt()
        self._keyboard.wait(wake, min(seconds, self._remind_in or seconds))
        self._remind_in = None

    def choose(self, prompt: Prompt) -> Choice:
        if self._needs_introduction and prompt.table.play != "showdown":
            self._introduce()
        self._show_cards(prompt)
        if not self.is_bot:
            try:
                return self._ask(prompt)
            except EOFError:
                if self._keyboard.is_terminal:
                    self._screen.tell("The input has ended, so you leave the table.")
                    return LEAVE
                self._screen.tell("The input has ended, so the bot decides from here on.")
                self.is_bot = True
        return self._bot.choose(prompt)

    def _introduce(self) -> None:
        self._needs_introduction = False
        if self.is_bot:
            self._screen.tell("There is no terminal to ask at, so the bot decides for you.")
        elif self._keyboard.is_terminal:
            self._screen.tell("At any time, type out (to sit out), back, buy, leave or help.")
        else:
            self._screen.tell("There is no terminal, so each answer is a line of standard input.")

    def _show_cards(self, prompt: Prompt) -> None:
        if (seen := prompt.situation) is None:
            return
        for owner, cards in {seen.player: seen.hand, **seen.shown}.items():
            if cards and (seen.round, owner) not in self._hands_shown:
                self._hands_shown.add((seen.round, owner))
                words = cards_in_words(cards, HandWords(seen.rules, seen.play).described(cards))
                whose = (
                    "Your" if owner == seen.player else f"{SeatNames(prompt.table.names)(owner)}'s"
                )
                self._screen.tell(f"{whose} cards: {words}")

    def _ask(self, prompt: Prompt) -> Choice:
        if self._has_walked_away(prompt):
            return SIT_OUT
        is_live = self._keyboard.is_terminal
        if not is_live and self._question(prompt):
            self._put_question(prompt)
        while (is_live or self._question(prompt)) and (line := self._keyboard.line()) is not None:
            self._screen.note_answered()
            try:
                if choice := self._understand(line.strip().lower(), prompt):
                    self._asked = None
                    return choice
            except BadInput as error:
                self._screen.tell(str(error))
        self._put_question(prompt)
        is_dealt_in = prompt.due == "commit" and not prompt.check_wager
        return Stake() if is_dealt_in else None

    def _has_walked_away(self, prompt: Prompt) -> bool:
        """Someone who has missed a deadline should not go on paying boots."""
        is_sitting_out = prompt.table.seats[prompt.seat - 1].sitting_out
        is_new = is_sitting_out and not (self._was_sitting_out or prompt.is_out)
        self._was_sitting_out = is_sitting_out
        if has_walked_away := is_new and self._keyboard.is_terminal:
            self._screen.tell("You missed a deadline, so you sit out. Type back to play again.")
        return has_walked_away

    def _question(self, prompt: Prompt) -> tuple[int | None, int | None, int] | None:
        """What tells one question from the next, if there is one."""
        table, seen = prompt.table, prompt.situation
        if prompt.due == "act" and seen:
            return table.round, table.turn, seen.hand is None
        if prompt.due == "buy":
            return None, None, prompt.table.bought[prompt.seat - 1]
        return (table.round, None, 0) if prompt.due == "commit" and prompt.check_wager else None

    def _put_question(self, prompt: Prompt) -> None:
        question, left = self._question(prompt), prompt.seconds_left
        # A long wait is for other players, and may be cut short when they come.
        if prompt.due == "buy" or not 0 < (left or 0) <= (prompt.table.timeout or 0) + 1:
            left = None
        if question and question != self._asked:
            time_left = f" ({math.floor(left)} s left)" if left else ""
            self._screen.tell(*self._question_in_words(prompt, time_left))
            self._is_reminded = left is not None and left < 2 * _REMINDER_SECONDS
        self._asked = question
        if question and left and not self._is_reminded:
            if left > _REMINDER_SECONDS:
                self._remind_in = left - _REMINDER_SECONDS
            else:
                self._screen.tell(f"{math.ceil(left)} seconds left.")
                self._is_reminded = True

    def _question_in_words(self, prompt: Prompt, time_left: str) -> tuple[str, str]:
        chips = prompt.table.chips[prompt.seat - 1]
        if prompt.due == "buy":
            choices = "buy or leave?" if prompt.can_buy else "Stay to watch, or type leave."
            return f"You have {counted(chips, 'chip')}, too few for a round.", f"  {choices}"
        if prompt.due == "commit" or (seen := prompt.situation) is None:
            ante, pair_plus = self._usual_wager(prompt)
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

    def _usual_wager(self, prompt: Prompt) -> tuple[int, int]:
        assert prompt.check_wager
        try:
            prompt.check_wager(*(last := self._wager or (0, 0)))
        except BadInput:
            return sensible_wager(prompt.table.chips[prompt.seat - 1])
        return last

    def _understand(self, line: str, prompt: Prompt) -> Choice:
        options = prompt.situation.options if prompt.situation else {}
        question = self._question(prompt)
        # What was typed before a question was put is no answer to it.
        is_asked = question is not None and question == self._asked
        if line in (LEAVE, "quit", "exit"):
            return LEAVE
        if line in (SIT_OUT, COME_BACK, BUY):
            self._screen.tell(self._acknowledgement(line, prompt))
            return line
        if line in ("help", "?"):
            meanings = {word: _MEANINGS.get(word, "") for word in options} | _AT_ANY_TIME
            self._screen.tell(*(f"  {word:<9} {meaning}" for word, meaning in meanings.items()))
        elif is_asked and prompt.due == "commit":
            return self._read_wager(line, prompt)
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

    def _acknowledgement(self, wish: str, prompt: Prompt) -> str:
        if wish == BUY:
            if not prompt.can_buy:
                raise BadInput(
                    "You can buy in only where the table allows it, and only with fewer than the "
                    "starting chips."
                )
            return "You buy in as soon as you are in no round."
        if not self._keyboard.is_terminal:
            raise BadInput("Sitting out needs a terminal. Answer the question, or leave.")
        if wish == SIT_OUT:
            return "You sit out any round that you are not yet in. Type back to play again."
        return "You are in again from the next deal."

    def _read_wager(self, line: str, prompt: Prompt) -> Stake:
        assert prompt.check_wager
        # A comma between groups of three digits is the way that chips are shown.
        numbers = re.split(r"[\s,]+", re.sub(r"(?<=\d),(?=\d{3}\b)", "", line)) if line else []
        if len(numbers) > 2 or not all(number.isdecimal() for number in numbers):
            raise BadInput(f"{quoted(line)} is not a wager. Type an ante, as 10, or both, as 10 5.")
        ante, pair_plus, *_ = (*map(int, numbers), 0) if numbers else self._usual_wager(prompt)
        prompt.check_wager(ante, pair_plus)
        self._wager = ante, pair_plus
        return Stake(ante, pair_plus)
