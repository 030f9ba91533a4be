"""A repeat audit of a range of games. Those audited before are held to their hashes alone.

Once the tree has an audited checkpoint's root, each of its leaves is as it was then. So a game
whose events chain up to its last leaf, with no leaf since, is as it was then too.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

from threecard.audit.caveats import Caveat
from threecard.audit.referee import is_hashed_as
from threecard.audit.snapshot import Snapshot
from threecard.audit.stored_games import RangeTally, check_range
from threecard.audit.verdict import PLAY_CHECK, READ_MODEL_CHECK, Verdict, note
from threecard.errors import BadInput
from threecard.games.projector import kind_of
from threecard.ledger.records import GENESIS, chain_end, entry_of
from threecard.ledger.texts import SaltedText
from threecard.text import counted


def check_range_again(
    snapshot: Snapshot, games: range, size: int, origin: str, audited_size: int
) -> list[RangeTally]:
    """Whatever is new, or is not as it was, gets the whole check, which says what is wrong."""
    unchanged = _unchanged_games(snapshot, games, audited_size) if audited_size else {}
    count = len(unchanged)
    tallies = [RangeTally(games=count, not_replayed=count, events=sum(unchanged.values()))]
    for before, after in pairwise([games.start - 1, *unchanged, games.stop]):
        if after > before + 1:
            tallies.append(check_range(snapshot, range(before + 1, after), size, origin))
    return tallies


def say_what_was_trusted(verdict: Verdict, audited_size: int) -> None:
    replayed = counted(verdict.games - verdict.not_replayed, "game")
    narrower = {
        PLAY_CHECK: f"{PLAY_CHECK}, in the {replayed} replayed",
        READ_MODEL_CHECK: f"6. read models: the rows of the {replayed} replayed say what the "
        "events say",
    }
    verdict.checked = [narrower.get(each, each) for each in verdict.checked]
    note(
        verdict,
        Caveat.TAKEN_ON_TRUST,
        f"Taken on trust, and not replayed: {counted(verdict.not_replayed, 'game')} with no event "
        f"since the checkpoint already audited, of size {audited_size:,}. Their events were held "
        "to it by their hashes, and their names and voids' texts to their events. That their play "
        "is legal rests on your earlier audit. Their rows in the read models, and the scoreboard, "
        "were not checked, and the counts of tables and voids leave them out.",
    )


def _unchanged_games(snapshot: Snapshot, games: range, audited_size: int) -> dict[int, int]:
    """In order, with the number of each one's events."""
    ends, touched = {}, set()
    for leaf, game_id, seq, digest in snapshot.leaves_in(games):
        ends[game_id] = seq, digest
        if type(leaf) is not int or leaf >= audited_size:
            touched.add(game_id)
    if len(touched) == len(ends):
        return {}
    chains = {
        game_id: chain_end(game_id, 0, GENESIS, rows)
        for game_id, rows in groupby(snapshot.plain_events_in(games), itemgetter(0))
    }
    texts = snapshot.texts_in(games)
    if {*map(type, ends), *map(type, chains), *map(type, texts)} != {int}:
        return {}  # A row between two games' numbers would lie in no gap.
    touched.update(_with_wrong_texts(snapshot, games, texts))
    return {
        game_id: end[0]
        for game_id, end in chains.items()
        if end and end == ends.get(game_id) and game_id not in touched
    }


def _with_wrong_texts(
    snapshot: Snapshot, games: range, texts: dict[int, list[SaltedText]]
) -> Iterator[int]:
    events = {row[:2]: row for row in snapshot.events_for_texts_in(games)} if texts else {}
    for game_id, its_texts in texts.items():
        if len({each[:2] for each in its_texts}) < len(its_texts):
            yield game_id
        try:
            kind = kind_of(events[game_id, 1])
            for each in its_texts:
                hashes = kind.hashes_in(kind.decode(*entry_of(events[game_id, each.seq])))
                if not is_hashed_as(each, hashes[each.field]):
                    yield game_id
        except (KeyError, BadInput):
            yield game_id
