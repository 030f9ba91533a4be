"""Erasing a name: which texts count as that name, and what is left of it afterwards."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from threecard.cards.limits import clean_text
from threecard.errors import CheckFailed, Conflict, NotFound, Unavailable
from threecard.games import projector
from threecard.games.read_models import is_unnamed
from threecard.house import clock
from threecard.house.finding import searchable
from threecard.results import Erasure
from threecard.store import erasure
from threecard.store.database import Database
from threecard.store.log_reader import LogReader
from threecard.text import name_key, quoted, without_invisibles

_MOST_SIMILAR = 100


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", without_invisibles(text)).casefold().split()


def _looks_of(name: str) -> set[str]:
    return {name_key(name), name_key(searchable(name))}


def _is_of_a_spaced_word(char: str) -> bool:
    """Chinese, Japanese and Korean put a name straight beside other letters."""
    is_letter = char != "" and unicodedata.category(char)[0] in "LMN"
    return is_letter and unicodedata.east_asian_width(char) != "W"


class _Name:
    def __init__(self, given: str) -> None:
        self._given, self._words, self._looks = given, _words(given), _looks_of(given)
        self._mention = re.compile(f"(?=({' ?'.join(map(re.escape, self._words))}))")

    def is_spelled(self, text: str) -> bool:
        """Whatever its case, spacing and invisible characters."""
        return text == self._given or "".join(_words(text)) == "".join(self._words) != ""

    def is_mentioned_in(self, text: str) -> bool:
        """As whole words, so Ann is in "Ann's deal" and not in "cannot"."""
        folded = " ".join(_words(text))
        spans = (found.span(1) for found in self._mention.finditer(folded) if self._words)
        return any(
            not any(map(_is_of_a_spaced_word, (folded[:start][-1:], folded[stop : stop + 1])))
            for start, stop in spans
        )

    def is_like(self, other: str) -> bool:
        is_part = self.is_mentioned_in(other) or "".join(_words(other)) in self._words
        return is_part or not self._looks.isdisjoint(_looks_of(other))


def forget(database: Database, given: str, dry_run: bool) -> Erasure:
    name = _Name(clean_text(given, "name"))
    # Most of the work is this search, so it holds no lock.
    with database.reading() as log:
        spellings, similar = list[str](), list[str]()
        for each in erasure.all_names(log.transaction):
            if name.is_spelled(each):
                spellings.append(each)
            elif len(similar) < _MOST_SIMILAR and name.is_like(each) and not is_unnamed(each):
                similar.append(each)
        forms = [name, *map(_Name, spellings)]
        reasons = sorted(
            game for game, text in erasure.all_reasons(log.transaction) if _mentions(text, forms)
        )
        for_good = sorted(set(_games_holding_for_good(log, spellings, forms)))
        holders = erasure.holders_of(log.transaction, spellings)
        will_erase = erasure.may_hold_texts(log.transaction) and not dry_run
        if will_erase and not log.transaction.may_scrub(erasure.TABLES):
            raise Unavailable(
                "Nothing was erased: only the role that owns the tables can take a name out of "
                f"them and out of their files. Run this as the owner, not as {database.label}."
            )
    if will_erase:
        with database.writing() as writer:
            erasure.erase(writer, spellings, reasons, clock.now())
        _scrub(database, given, was_held=bool(holders or reasons))
    return Erasure(
        spellings=sorted(holders),
        games=sorted(set().union(*holders.values())),
        reasons=reasons,
        kept_for_good=for_good,
        similar=sorted(similar),
    )


def _mentions(text: str, forms: list[_Name]) -> bool:
    return any(form.is_spelled(text) or form.is_mentioned_in(text) for form in forms)


def _games_holding_for_good(
    log: LogReader, spellings: list[str], forms: list[_Name]
) -> Iterator[int]:
    for spelling in spellings:
        yield from erasure.games_seating_for_good(log.transaction, spelling)
    for game_id in erasure.voided_dealt_games(log.transaction):
        with suppress(CheckFailed, Conflict, NotFound):  # The audit reports those.
            void = projector.load(log.events_of(game_id)).view(from_round=-1).void
            if void and (_mentions(void.by, forms) or _mentions(void.reason, forms)):
                yield game_id


def _scrub(database: Database, given: str, was_held: bool) -> None:
    try:
        database.scrub(erasure.TABLES)
    except Unavailable as error:
        if was_held:
            error.add_note(f"{quoted(given)} has already been deleted from the tables.")
        raise
