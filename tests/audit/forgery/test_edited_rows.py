"""An owner who edits rows, and leaves the hashes as they are."""

import json

import pytest

from tests.support.commands import run
from tests.support.forger import canonical, honest_log, places
from tests.support.tampering import JOBS

EVENTS = honest_log().tables()["events"]
LAST_SEQ = {game: seq for game, seq, *_ in EVENTS}
LEAVES = honest_log().tables()["leaves"]
ONE = "WHERE game_id = ? AND seq = ?"


def flipped(digest):
    return bytes([digest[0] ^ 1]) + digest[1:]


def with_one_value_changed(data):
    value = json.loads(data)
    key = min(value)
    value[key] = value[key] + 1 if type(value[key]) is int else value[key] * 2
    return canonical(value)


def located(verdict):
    return {(each.game, each.seq) for each in verdict.findings}


def test_the_honest_store_holds_the_rows_that_the_format_gives_and_passes(store, log):
    for table, rows in log.tables().items():
        assert sorted(store.sql(f"SELECT * FROM {table}")) == sorted(rows)
    verdict = store.rewrite(log).audit(checkpoint=log.checkpoint(), key=log.key.verifier)
    assert places(verdict) == []
    assert (verdict.games, verdict.events, verdict.size) == (5, 67, 18)
    assert verdict.root == log.root().hex()


@pytest.mark.parametrize(
    ("column", "index", "change"),
    [
        ("type", 2, lambda kind: "GameEnded" if kind == "CardDealt" else "CardDealt"),
        ("data", 3, with_one_value_changed),
        ("recorded_at", 4, lambda at: at + 1),
        ("hash", 5, flipped),
    ],
)
def test_a_changed_column_of_any_event_breaks_the_chain_there(store, column, index, change):
    for row in EVENTS:
        store.forge((f"UPDATE events SET {column} = ? {ONE}", change(row[index]), *row[:2]))
        verdict = store.audit()
        assert ("hash-mismatch", *row[:2]) in places(verdict)
        assert {each.game for each in verdict.findings} == {row[0]}


@pytest.mark.parametrize(
    "change",
    ["UPDATE events SET seq = 99", "UPDATE events SET game_id = 6", "DELETE FROM events"],
)
def test_any_event_that_is_renumbered_moved_or_deleted_is_missed_in_its_place(store, change):
    for game, seq, *_ in EVENTS:
        assert (game, seq) in located(store.forge((f"{change} {ONE}", game, seq)).audit())


def make_room_after(game, seq):
    return (
        ("UPDATE events SET seq = -seq WHERE game_id = ? AND seq > ?", game, seq),
        "UPDATE events SET seq = 1 - seq WHERE seq < 0",
    )


def test_any_duplicated_event_is_found(store):
    for game, seq, *rest in EVENTS:
        copy = ("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", game, seq + 1, *rest)
        verdict = store.forge(*make_room_after(game, seq), copy).audit()
        assert ("hash-mismatch", game, seq + 1) in places(verdict)


def test_any_two_neighbours_that_change_places_are_found(store):
    for game, seq, *_ in EVENTS:
        if seq < LAST_SEQ[game]:
            store.forge(
                ("UPDATE events SET seq = -seq WHERE game_id = ? AND seq - ? IN (0, 1)", game, seq),
                ("UPDATE events SET seq = ? + seq WHERE seq < 0", 2 * seq + 1),
            )
            assert ("hash-mismatch", game, seq) in places(store.audit())


@pytest.mark.parametrize(("game", "after"), [(1, 0), (1, 12), (3, 8), (4, 12), (5, 10)])
def test_an_inserted_card_is_found(store, game, after):
    row = game, after + 1, "CardDealt", '{"card":"AS","player":1}', EVENTS[0][4], bytes(32)
    store.forge(*make_room_after(game, after), ("INSERT INTO events VALUES (?,?,?,?,?,?)", *row))
    assert ("hash-mismatch", game, after + 1) in places(store.audit())


def test_data_that_means_the_same_but_is_not_canonical_is_a_finding(store):
    store.forge((f"UPDATE events SET data = ? {ONE}", '{"player":1,"card":"6D"}', 3, 3))
    assert places(store.audit()) == [("hash-mismatch", 3, 3), ("malformed-event", 3, 3)]


@pytest.mark.parametrize("game", [1, 3, 5])
def test_a_game_whose_events_are_deleted_is_missed(store, game):
    store.forge(("DELETE FROM events WHERE game_id = ?", game))
    assert places(store.audit()) == [("game-missing", game, None)]


def test_a_game_deleted_from_the_middle_of_every_table_is_missed(store):
    store.forge(
        *(f"DELETE FROM {t} WHERE game_id = 4" for t in ("events", "leaves", "games", "seats"))
    )
    assert places(store.audit()) == [("game-missing", 4, None), ("leaf-numbering", None, None)]


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE leaves SET hash = (SELECT hash FROM events WHERE game_id = 1 AND seq = 1)",
        "UPDATE leaves SET seq = seq - 1",
        "UPDATE leaves SET seq = seq + 1",
        "UPDATE leaves SET game_id = game_id + 1",
        "DELETE FROM leaves",
    ],
)
def test_any_damaged_leaf_is_traced_to_its_game(store, change):
    for leaf, game, *_ in LEAVES:
        verdict = store.forge((f"{change} WHERE leaf = ?", leaf)).audit()
        assert any(f.game == game and f.problem.startswith("leaf-") for f in verdict.findings), leaf


def test_any_renumbered_leaf_is_found(store):
    for leaf, *_ in LEAVES:
        verdict = store.forge(("UPDATE leaves SET leaf = 50 WHERE leaf = ?", leaf)).audit()
        assert ("leaf-numbering", None, None) in places(verdict)


def test_a_second_leaf_for_one_append_is_found(store):
    store.forge("INSERT INTO leaves SELECT 18, game_id, seq, hash FROM leaves WHERE leaf = 17")
    assert places(store.audit()) == [("leaf-mismatch", 5, 10)]


def test_a_games_leaves_out_of_order_are_found(store):
    store.forge(
        "UPDATE leaves SET leaf = leaf + 100 WHERE leaf IN (1, 2)",
        "UPDATE leaves SET leaf = 103 - leaf WHERE leaf > 100",
    )
    assert places(store.audit())[0] == ("leaf-order", 1, 4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (("UPDATE nodes SET hash = ?", bytes(32)), "leaves 0 to 15"),
        ("UPDATE nodes SET position = 1", "leaves 0 to 15"),
        ("UPDATE nodes SET tier = 2", "leaves 0 to 15"),
        ("DELETE FROM nodes", "leaves 0 to 15"),
        ("INSERT INTO nodes SELECT 1, 1, hash FROM nodes", "2 stored nodes, expected 1"),
    ],
)
def test_a_damaged_tree_node_is_found(store, change, words):
    findings = store.forge(change).audit().findings
    assert {each.problem for each in findings} == {"tree-mismatch"}
    assert words in findings[0].message


@pytest.mark.parametrize(
    ("change", "game"),
    [
        *(
            (f"UPDATE games SET {column} = {value} WHERE game_id = 4", 4)
            for column, value in {
                "status": "'voided'",
                "started_at": "started_at + 1",
                "rules": "'brag'",
                "deck": "'random'",
                "players": 3,
                "rounds": 2,
                "wins": "'0 1'",
                "winners": "'2'",
                "deadline": 1,
            }.items()
        ),
        ("DELETE FROM games WHERE game_id = 3", 3),
        ("UPDATE seats SET name = 'Eve' WHERE game_id = 4 AND player = 1", 4),
        ("UPDATE seats SET player = 2 WHERE game_id = 2", 2),
        ("DELETE FROM seats WHERE game_id = 1", 1),
        ("INSERT INTO seats VALUES (5, 1, 'Eve')", 5),
        ("UPDATE scores SET wins = wins + 1 WHERE name = 'Zoë'", None),
        ("UPDATE scores SET ties = 1 WHERE name = 'Zoë'", None),
        ("UPDATE scores SET losses = 0 WHERE name = '李'", None),
        ("DELETE FROM scores WHERE name = '李'", None),
        ("INSERT INTO scores VALUES ('Bob', '', 'none', 0, 0, 0, 2, 0, 0, 0)", None),
    ],
)
def test_a_damaged_read_model_is_found_and_can_be_rebuilt(store, change, game):
    assert places(store.forge(change).audit()) == [("read-model", game, None)]
    store.house.rebuild()
    assert store.audit().ok


def test_a_listed_game_that_was_never_played_is_found(store):
    store.forge("INSERT INTO seats VALUES (9, 1, 'Eve')")
    assert places(store.audit()) == [("game-missing", 6, None)]


@pytest.mark.parametrize("change", ["DELETE FROM log", "UPDATE log SET origin = 'mine'"])
def test_a_damaged_origin_is_found(store, log, change):
    verdict = store.forge(change).audit(checkpoint=log.checkpoint())
    assert {each.problem for each in verdict.findings} == {"wrong-origin"}
    assert not any("None" in each.message for each in verdict.findings)


def test_replay_finds_an_edited_card_and_leaves_other_games_in_peace(store):
    store.forge((f"UPDATE events SET data = ? {ONE}", '{"card":"AS","player":1}', 3, 5))
    assert places(store.house.replay(3)) == [("hash-mismatch", 3, 5), ("wrong-card", 3, 5)]
    assert all(store.house.replay(game).ok for game in (1, 2, 4, 5))


def test_the_command_exits_1_and_names_the_event_and_both_values(store):
    store.forge((f"UPDATE events SET data = ? {ONE}", '{"card":"AS","player":1}', 3, 5))
    said = run("audit", "--db", store.db, "--jobs", JOBS, expect=1).stdout
    wrong_card = next(line for line in said.splitlines() if "wrong-card" in line)
    assert "Game 3, event 5" in wrong_card and '"AS"' in wrong_card and '"7H"' in wrong_card


def test_workers_find_just_what_one_process_finds(store):
    store.forge(
        "UPDATE events SET recorded_at = 0 WHERE game_id = 1 AND seq = 9",
        "UPDATE games SET status = 'ended' WHERE game_id = 2",
        "DELETE FROM events WHERE game_id = 4",
        "UPDATE leaves SET seq = 9 WHERE game_id = 5",
        "DELETE FROM nodes",
    )
    alone, shared = store.audit(jobs=1), store.audit(jobs=2)
    assert places(shared)[:5] == [
        ("hash-mismatch", 1, 9),
        ("read-model", 2, None),
        ("game-missing", 4, None),
        ("leaf-mismatch", 5, 9),
        ("tree-mismatch", None, None),
    ]
    assert shared == alone
