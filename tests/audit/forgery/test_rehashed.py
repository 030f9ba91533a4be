"""An owner who makes every hash, leaf and node again after the change."""

from hashlib import sha256
from io import BytesIO

import pytest

from tests.support.commands import run
from tests.support.forger import Event, Key, honest_log, places
from tests.support.tampering import JOBS
from threecard import House, verify

SEED = "ab" * 32
COMMITMENT = sha256(SEED.encode()).hexdigest()
ILLEGAL, MALFORMED = "illegal-event", "malformed-event"


def change(game, seq, **data):
    return lambda log: log.change(game, seq, **data)


def insert(game, seq, kind, **data):
    return lambda log: log.insert_after(game, seq, kind, **data)


def remove(game, first, last=None):
    return lambda log: log.remove(game, first, last)


def swap(game, one, other):
    return lambda log: log.swap(game, one, other)


def both(*edits):
    return lambda log: [edit(log) for edit in edits]


def repeat(game, seq, after):
    def edit(log):
        event = log.event(game, seq)
        log.insert_after(game, after, event.type, **event.data)

    return edit


def change_rules(game, **rules):
    return lambda log: log.event(game, 1).data["rules"].update(rules)


def abandon_table_1(after, waiting_for):
    return both(
        remove(1, after + 1, 31),
        insert(1, after, "GameAbandoned", waiting_for=waiting_for, seed=None),
    )


def second_round(game, **shuffle):
    """The first round again, as the second of a game that reshuffles."""
    return both(
        change(game, 1, rounds=2, reshuffle=True),
        *(repeat(game, seq, after=seq + 7) for seq in range(2, 10)),
        change(game, 10, **shuffle),
    )


def house_reuses_its_seed(log):
    for source, target in ((2, 17), (9, 22)):
        log.change(1, target, **log.event(1, source).data)


FORGERIES = {
    "a better card": (change(3, 3, card="AS"), "wrong-card", 3, 3),
    "a card to the wrong seat": (change(3, 4, player=1), "wrong-card", 3, 4),
    "two cards swapped": (swap(5, 3, 5), "wrong-card", 5, 3),
    "a card left out": (remove(3, 8), ILLEGAL, 3, 8),
    "a seventh card": (insert(3, 8, "CardDealt", card="2C", player=1), ILLEGAL, 3, 9),
    "another winner": (change(3, 9, winners=[1]), "wrong-result", 3, 9),
    "another round number": (change(3, 9, round=2), "wrong-result", 3, 9),
    "another report": (change(3, 9, report="Result: draw"), "wrong-report", 3, 9),
    "another tally": (change(3, 10, wins=[1, 0]), "wrong-result", 3, 10),
    "another champion": (change(3, 10, winners=[1, 2]), "wrong-result", 3, 10),
    "no end": (remove(3, 10), "game-incomplete", 3, 10),
    "nothing but a start": (remove(3, 2, 10), "game-incomplete", 3, 2),
    "no start": (remove(3, 1), ILLEGAL, 3, 1),
    "a second start": (repeat(3, 1, after=1), ILLEGAL, 3, 2),
    "a second end": (repeat(3, 10, after=10), ILLEGAL, 3, 11),
    "no shuffle": (remove(3, 2), ILLEGAL, 3, 2),
    "a swapped chosen seed": (change(3, 2, seed="0"), "wrong-card", 3, 3),
    "a swapped secret seed": (change(5, 2, seed="0" * 64), "wrong-card", 5, 4),
    "a seed with a leading zero": (change(3, 2, seed="07"), ILLEGAL, 3, 2),
    "a short secret seed": (change(5, 2, seed="7"), ILLEGAL, 5, 2),
    "a chosen seed called secret": (change(3, 2, algorithm="sha256-v1"), ILLEGAL, 3, 2),
    "an unknown shuffle": (change(3, 2, algorithm="riffle"), ILLEGAL, 3, 2),
    "chosen seeds that skip": (second_round(3, seed="9"), ILLEGAL, 3, 10),
    "a secret seed used twice": (second_round(5), ILLEGAL, 5, 10),
    "two algorithms": (second_round(3, algorithm="sha256-v1", seed=SEED), ILLEGAL, 3, 10),
    "a needless shuffle": (
        both(second_round(3, seed="8"), change(3, 1, reshuffle=False)),
        *(ILLEGAL, 3, 10),
    ),
    "a card stacked twice": (change(4, 4, cards=["9C"] * 6), ILLEGAL, 4, 4),
    "a stacked deck too short": (change(4, 4, cards=["9C", "QH"]), ILLEGAL, 4, 4),
    "a stacked deck with reshuffle": (change(4, 1, reshuffle=True), ILLEGAL, 4, 4),
    "one name of two": (remove(4, 3), ILLEGAL, 4, 3),
    "one name twice": (change(4, 3, name="Zoë"), ILLEGAL, 4, 3),
    "a name with an escape": (change(4, 2, name="\x1b[2J"), ILLEGAL, 4, 2),
    "a name too long": (change(4, 2, name="n" * 41), ILLEGAL, 4, 2),
    "seats out of order": (swap(4, 2, 3), ILLEGAL, 4, 2),
    "other rules": (change_rules(4, categories=["high card"]), "wrong-result", 4, 11),
    "rules without a high card": (change_rules(3, categories=["pair"]), MALFORMED, 3, 1),
    "rules with a key left out": (
        lambda log: log.event(3, 1).data["rules"].pop("wild"),
        *(MALFORMED, 3, 1),
    ),
    "more players than cards": (change(3, 1, players=18), ILLEGAL, 3, 1),
    "a billion rounds": (change(3, 1, rounds=10**9), ILLEGAL, 3, 1),
    "format 0": (change(3, 1, format=0), ILLEGAL, 3, 1),
    "a timeout away from a table": (change(3, 1, timeout=60), ILLEGAL, 3, 1),
    "an extra key": (change(3, 3, note="lucky"), MALFORMED, 3, 3),
    "a boolean for a number": (change(3, 3, player=True), MALFORMED, 3, 3),
    "an unknown event": (insert(3, 10, "BonusPaid"), MALFORMED, 3, 11),
    "a commitment away from a table": (
        insert(5, 1, "SeedCommitted", player=0, commitment=COMMITMENT),
        *(ILLEGAL, 5, 2),
    ),
    "a void in mid-game": (insert(3, 1, "GameVoided", by="A", reason="B"), ILLEGAL, 3, 2),
    "a second void": (repeat(1, 31, after=31), ILLEGAL, 1, 32),
    "a void without a reason": (change(1, 31, reason=""), ILLEGAL, 1, 31),
    # Tables.
    "a table without reshuffle": (change(1, 1, reshuffle=False), ILLEGAL, 1, 1),
    "a table without a timeout": (lambda log: log.event(1, 1).data.pop("timeout"), ILLEGAL, 1, 1),
    "a timeout of zero": (change(1, 1, timeout=0), ILLEGAL, 1, 1),
    "a timeout of 2^31": (change(1, 1, timeout=2**31), ILLEGAL, 1, 1),
    "the house commits late": (swap(1, 2, 3), ILLEGAL, 1, 2),
    "the house commits late in round 2": (swap(1, 17, 18), ILLEGAL, 1, 17),
    "the house commits again": (
        insert(1, 6, "SeedCommitted", player=0, commitment=COMMITMENT),
        *(ILLEGAL, 1, 7),
    ),
    "a player commits again": (repeat(1, 4, after=4), ILLEGAL, 1, 5),
    "a commitment from an empty seat": (swap(1, 5, 6), ILLEGAL, 1, 5),
    "a third player": (insert(1, 5, "PlayerJoined", player=3, name="Eve"), ILLEGAL, 1, 6),
    "a reveal before every commitment": (
        both(swap(1, 6, 8), remove(1, 7)),
        *(ILLEGAL, 1, 6),
    ),
    "a swapped player's seed": (change(1, 7, seed=SEED), ILLEGAL, 1, 7),
    "a swapped house seed": (change(1, 9, seed=SEED), ILLEGAL, 1, 9),
    "a swapped commitment": (change(1, 4, commitment=COMMITMENT), ILLEGAL, 1, 8),
    "a seed swapped with its commitment": (
        both(change(1, 2, commitment=COMMITMENT), change(1, 9, seed=SEED)),
        *("wrong-card", 1, 10),
    ),
    "a house seed used twice": (house_reuses_its_seed, ILLEGAL, 1, 22),
    "a second reveal": (repeat(1, 7, after=7), ILLEGAL, 1, 8),
    "a reveal by the house": (change(1, 7, player=0), ILLEGAL, 1, 7),
    "a deal without the last reveal": (remove(1, 8), ILLEGAL, 1, 8),
    "a chosen shuffle at a table": (change(1, 9, algorithm="mt19937"), ILLEGAL, 1, 9),
    "a stacked deck at a table": (insert(1, 8, "DeckStacked", cards=["AS"]), ILLEGAL, 1, 9),
    "a table that ends a round early": (
        both(remove(1, 18, 29), swap(1, 17, 18)),
        *(ILLEGAL, 1, 17),
    ),
    "the last reveal and no deal": (remove(1, 9, 31), "game-incomplete", 1, 9),
    "abandoned after the last reveal": (
        both(abandon_table_1(8, []), lambda log: log.end_append(1, 8, False)),
        ILLEGAL,
        1,
        9,
    ),
    "blame for a player who revealed": (abandon_table_1(7, [2]), ILLEGAL, 1, 8),
    "blame for no one": (change(2, 4, waiting_for=[]), ILLEGAL, 2, 4),
    "abandoned with another seed": (change(2, 4, seed=SEED), ILLEGAL, 2, 4),
    "a join after abandonment": (insert(2, 4, "PlayerJoined", player=2, name="Di"), ILLEGAL, 2, 5),
    "an open table voided": (insert(2, 3, "GameVoided", by="A", reason="B"), ILLEGAL, 2, 4),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_an_illegal_game_is_found_in_a_store_whatever_its_hashes(store, log, name):
    edit, *expected = FORGERIES[name]
    edit(log)
    assert places(store.rewrite(log).audit()) == [tuple(expected)]


@pytest.mark.parametrize("name", FORGERIES)
def test_an_illegal_game_is_found_in_an_export_and_in_a_signed_receipt(log, name):
    edit, problem, game, seq = FORGERIES[name]
    edit(log)
    assert places(verify(BytesIO(log.export()))) == [(problem, game, seq)]
    receipt = verify(BytesIO(log.receipt(game)), key=log.key.verifier)
    assert (places(receipt), receipt.game) == ([(problem, game, seq)], None)


def test_an_append_may_end_nowhere_else_and_must_end_there(store):
    for number in range(len(honest_log().events)):
        log = honest_log()
        event = log.events[number]
        event.ends_append = not event.ends_append
        seq = sum(each.game == event.game for each in log.events[: number + 1])
        problem = "leaf-mismatch" if event.ends_append else "leaf-missing"
        assert places(store.rewrite(log).audit()) == [(problem, event.game, seq)]
        assert places(verify(BytesIO(log.export())))[0][1] == event.game


@pytest.mark.parametrize("jobs", sorted({JOBS, 2}))
def test_games_must_take_their_first_leaves_in_order(store, log, jobs):
    # With two jobs, games 3 and 4 fall to different workers.
    log.events = [e for e in log.events if e.game < 3] + log.of(4) + log.of(3) + log.of(5)
    assert places(store.rewrite(log).audit(jobs=jobs)) == [("leaf-order", 4, None)]
    assert places(verify(BytesIO(log.export()))) == [("game-missing", 3, None)]


def test_a_game_cut_from_the_middle_leaves_a_gap(store, log):
    log.drop_game(4)
    assert places(store.rewrite(log).audit()) == [("game-missing", 4, None)]
    assert places(verify(BytesIO(log.export()))) == [("game-missing", 4, None)]


def later_time(log):
    log.event(3, 5).at = "2027-01-01T00:00:00.000Z"


def other_origin(log):
    log.origin = "threecard/" + "f" * 32


LEGAL_REWRITES = {
    "another legal game": (lambda log: log.replace_game(5, log.of(3)), "checkpoint-mismatch"),
    "another name": (change(4, 2, name="Eve"), "checkpoint-mismatch"),
    "another time": (later_time, "checkpoint-mismatch"),
    "the reveals in another order": (swap(1, 7, 8), "checkpoint-mismatch"),
    "a void slipped in": (insert(3, 10, "GameVoided", by="A", reason="B"), "checkpoint-mismatch"),
    "a game swapped for a later one": (
        lambda log: (log.drop_game(4, renumber=True), log.add_game(log.of(3))),
        "checkpoint-mismatch",
    ),
    "a void taken back": (remove(1, 31), "behind-checkpoint"),
    "the last game dropped": (lambda log: log.drop_game(5), "behind-checkpoint"),
    "a middle game dropped": (lambda log: log.drop_game(3, renumber=True), "behind-checkpoint"),
    "a lost round called abandoned": (abandon_table_1(20, [1]), "behind-checkpoint"),
    "another origin": (other_origin, "wrong-origin"),
}


@pytest.mark.parametrize("name", LEGAL_REWRITES)
def test_a_legal_rewrite_shows_only_against_a_checkpoint(store, log, name):
    edit, problem = LEGAL_REWRITES[name]
    checkpoint = log.checkpoint()
    edit(log)
    store.rewrite(log).house.rebuild()
    for check in (store.audit, lambda **anchors: verify(BytesIO(log.export()), **anchors)):
        unanchored = check()
        assert unanchored.ok
        assert "wholesale rewrite" in unanchored.caveats[0]
        assert places(check(checkpoint=checkpoint)) == [(problem, None, None)]


def test_a_checkpoint_vouches_for_the_leaves_under_it_and_no_others(store, log):
    checkpoints = [log.checkpoint(size) for size in range(19)]
    log.change(4, 2, name="Eve")  # Game 4 is leaf 16.
    store.rewrite(log).house.rebuild()
    passed = [store.audit(checkpoint=each).ok for each in checkpoints]
    assert passed == [True] * 17 + [False] * 2


def test_a_forgers_own_checkpoint_shows_only_against_the_pinned_key(store, log):
    pinned = log.key.verifier
    log.key = Key(log.origin, b"the forger's")
    log.change(4, 2, name="Eve")
    store.rewrite(log).house.rebuild()
    assert store.audit(checkpoint=log.checkpoint()).ok
    verdict = store.audit(checkpoint=log.checkpoint(), key=pinned)
    assert places(verdict) == [("bad-signature", None, None)]
    assert places(verify(BytesIO(log.receipt(4)), key=pinned)) == places(verdict)


def test_an_emptied_store_is_behind_its_checkpoint(store, log):
    checkpoint = log.checkpoint()
    log.events = []
    store.rewrite(log).house.rebuild()
    assert places(store.audit(checkpoint=checkpoint)) == [("behind-checkpoint", None, None)]


def make_later_format(log, game):
    log.change(game, 1, format=4, stakes={"ante": 5})
    log.insert_after(game, 1, "BetPlaced", chips=5)


def test_a_game_of_a_later_format_is_unsupported_and_not_called_forged(store, log):
    make_later_format(log, 1)
    unsupported = [("unsupported-format", 1, 1)]
    said = run("audit", "--db", store.rewrite(log).db, "--jobs", JOBS, expect=2).stdout
    assert "UNSUPPORTED" in said and "FAILED" not in said
    assert places(store.audit(checkpoint=log.checkpoint())) == unsupported
    assert places(store.house.replay(1)) == unsupported
    assert places(verify(BytesIO(log.export()))) == unsupported
    assert places(verify(BytesIO(log.receipt(1)))) == unsupported
    with House("new.db") as house:
        assert places(house.import_log(BytesIO(log.export()))) == unsupported


def test_a_game_of_a_later_format_is_not_voided_or_dropped_by_a_rebuild(store, log):
    make_later_format(log, 3)
    listed = store.rewrite(log).house.games()
    for command in (["db", "rebuild"], ["void", 3, "--by", "Floor", "--reason", "Misdeal"]):
        assert "Game 3 has format 4" in run(*command, "--db", store.db, expect=2).stderr
    assert store.house.games() == listed


def test_a_later_format_is_unsupported_even_if_it_starts_just_as_this_one(store, log):
    log.change(3, 1, format=4)
    assert places(store.rewrite(log).audit()) == [("unsupported-format", 3, 1)]


def test_a_later_format_still_has_its_hashes_and_its_checkpoint_checked(store, log):
    checkpoint = log.checkpoint()
    make_later_format(log, 3)
    verdict = store.rewrite(log).audit(checkpoint=checkpoint)
    assert ("checkpoint-mismatch", None, None) in places(verdict)
    edited = log.export().replace(b'"chips":5', b'"chips":6')
    assert ("hash-mismatch", 3, 2) in places(verify(BytesIO(edited)))


def test_a_crowd_of_later_games_raises_no_false_alarm_and_hides_no_forgery(log):
    log.events = [
        Event(game, kind, data, ends_append=True)
        for game in range(1, 1101)
        for kind, data in (("GameStarted", {"format": 4}), ("BetPlaced", {"chips": 5}))
    ]
    verdict = verify(BytesIO(log.export()))
    assert {each.problem for each in verdict.findings} == {"unsupported-format"}
    assert (verdict.games, len(verdict.findings), verdict.findings_omitted) == (1100, 1000, 100)

    log.add_game(honest_log().of(3))
    log.change(1101, 3, card="AS")
    assert places(verify(BytesIO(log.export())))[-1] == ("wrong-card", 1101, 3)
