"""A house that forges tables, and makes every hash and checkpoint again."""

from contextlib import closing, suppress
from copy import deepcopy
from functools import partial
from io import BytesIO
from itertools import cycle, islice

import msgspec
import pytest

from tests.support.commands import run
from tests.support.forger import Key, places
from tests.support.plays import MemoryTable, dealt, hand_message, log_of
from tests.support.signed_forgeries import (
    FORGERIES,
    a_false_hand_shown,
    at,
    cut_after,
    evening,
    hash_of,
    honest,
    seq_of,
    sign_again,
    signed_seqs,
)
from tests.support.sql import is_postgres
from tests.support.tables import shuffled
from tests.support.tampering import Tampered
from threecard import CheckFailed, stats, verify
from threecard.games import commands

P = 2**255 - 19
Q = 0x7A03AC9277FDC74EC6CC392CFA53202A0F67100D760B3CBA4FD84D3D706A17C7
GROUP_ORDER = 2**252 + 27742317777372353535851937790883648493


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def store(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("signed")
    db = str(folder / "store.db")
    if request.param == "postgres":
        db = request.getfixturevalue("postgres").new_schema()
    with closing(Tampered(db, folder / "key.pem", honest(2))) as store:
        assert store.audit().ok
        yield store


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value - 1]
    if len(value) < 64:
        return [action for action in ("look", "fold", "bet", "refuse") if action != value]
    return [value[:-1] + "01"[value[-1] == "0"], value.upper()]


def test_no_part_of_a_signed_move_can_be_changed_or_left_out():
    tried = 0
    for game in (1, 2):
        # Later commitments and reveals are like the first.
        whole, firsts = honest(), {}
        for seq in signed_seqs(whole, game):
            event = whole.event(game, seq)
            firsts.setdefault((event.type, event.data.get("action")), seq)
        for seq in firsts.values():
            cut = honest(game)
            cut_after(cut, seq, game)
            event = cut.event(game, seq)
            data = deepcopy(event.data)
            assert verify(cut.receipt(game)).findings == []
            forged = [data | {key: it} for key in data for it in other_values(data[key])]
            forged.append({key: data[key] for key in data.keys() - {"seen", "signature"}})
            for event.data in forged:
                [(problem, _, found)] = places(verify(cut.receipt(game)))
                assert found == seq and problem in ("forged-move", "illegal-event"), event
                tried += 1
    assert tried > 150


def test_no_signed_move_can_be_dropped_repeated_or_put_after_the_next():
    seqs = signed_seqs(honest())
    for seq, following in zip(seqs, [*seqs[1:], seqs[-1] + 1], strict=True):
        dropped, repeated, swapped = honest(1), honest(1), honest(1)
        event = repeated.event(1, seq)
        dropped.remove(1, seq)
        repeated.insert_after(1, seq, event.type, **event.data)
        swapped.swap(1, seq, following)
        for log in (dropped, repeated, swapped):
            _, _, found = places(verify(log.export()))[0]
            assert seq <= found <= following + 1, event


@pytest.mark.parametrize("elsewhere", [{"game": 2}, {"origin": "threecard/" + "3" * 32}, "Eve"])
def test_a_signature_for_another_game_or_log_or_by_another_key_is_worth_nothing(elsewhere):
    for seq in signed_seqs(honest()):
        log = honest(1)
        cut_after(log, seq)
        sign_again(log, seq, "Eve") if elsewhere == "Eve" else sign_again(log, seq, **elsewhere)
        assert places(verify(log.export())) == [("forged-move", 1, seq)]


@pytest.mark.parametrize("forge", FORGERIES)
def test_a_forgery_is_found_at_its_event_in_a_store_an_export_and_a_receipt(store, forge):
    log = honest(2)
    problem, seq = forge(log)
    for verdict in (
        store.rewrite(log).audit(),
        store.house.replay(1),
        verify(log.export(), checkpoint=log.checkpoint(), key=log.key.verifier),
        verify(log.receipt(1), key=log.key.verifier),
    ):
        assert places(verdict) == [(problem, 1, seq)]


def test_the_evening_that_is_forged_is_sound_and_has_every_new_event():
    log = evening(honest(2))
    verdict = verify(log.export(), checkpoint=log.checkpoint(), key=log.key.verifier)
    assert verdict.ok and verdict.caveats == []
    new = "ChipsBought PlayerReturned PlayerSatOut HandShown RoundSettled PlayStopped RulesChanged"
    hosts = "TablePaused TableResumed RemovalRequested PlayerRemoved"
    assert {*new.split(), *hosts.split()} <= {event.type for event in log.of(1)}


@pytest.mark.parametrize("forge", FORGERIES[: FORGERIES.index(a_false_hand_shown)])
def test_what_was_a_forgery_in_format_2_is_one_in_format_3(forge):
    log = honest(2, format=3)
    problem, seq = forge(log)
    assert places(verify(log.export())) == [(problem, 1, seq)]


def test_a_verdict_counts_sealed_rounds_undisclosed_tables_and_withheld_reveals(store):
    tables = [MemoryTable("brag", "Ann", "Bob", "Cy", id=id) for id in (1, 2, 3)]
    for table in tables:
        table.run("1 commit, 2 commit, 3 commit, 1 reveal, 2 reveal, 3 leave, 1 fold")
        table.deal(*table.seats[:2])
        table.run("2 fold")
    tables[1].ask(commands.Close())
    while tables[1].game()["status"] == "open":
        tables[1].now += 2 * 86_400_000
        tables[1].ask(commands.Expire(), lose_seed=True)
    tables[2].end()
    log = log_of(*tables)
    store.rewrite(log).house.rebuild()
    for verdict in (store.audit(), store.audit(jobs=2), verify(log.export())):
        assert verdict.ok and (verdict.sealed_rounds, verdict.undisclosed_tables) == (2, 1)
        assert verdict.withheld_reveals == {1: 1, 2: 1, 3: 1}
    for counts in (store.house.stats(), stats(log.export())):
        assert (counts.undisclosed_tables, counts.withheld_reveals) == (1, {1: 1, 2: 1, 3: 1})
        assert [(each.player, each.withheld) for each in counts.lapses] == [("Cy", 3)]
    for verdict in (store.house.replay(1), verify(log.receipt(1), key=log.key.verifier)):
        said = " ".join(verdict.caveats)
        assert "Sealed until play ends: 2 rounds" in said and "reveals: 1 in game 1." in said


def test_a_signed_hand_is_held_against_the_one_shown_while_its_round_is_sealed():
    log = honest(1)
    seq = at(log, "HandShown")
    shown = log.event(1, seq).data["cards"]
    deal = hash_of(log, seq_of(log, "RoundStarted"))

    def checked(player, cards):
        signature = log.key.private.sign(hand_message(log.origin, 1, 1, deal, player, cards)).hex()
        line = {"game": 1, "round": 1, "player": player, "cards": cards, "signature": signature}
        return verify(log.receipt(1, [line]), key=log.key.verifier).findings

    assert checked(1, shown) == checked(2, ["AS", "AD", "AH"]) == []
    [found] = checked(1, ["AS", "AD", "AH"])
    assert found.problem == "wrong-hand" and "that Ann held AS AD AH" in found.plain


def test_a_mispaid_pot_is_told_with_its_round_name_and_chips():
    log = honest(1)
    seq = at(log, "RoundSettled")
    log.change(1, seq, gains=[*log.event(1, seq).data["gains"][:1], 95, -100])
    [found] = verify(log.receipt(1), key=log.key.verifier).findings
    assert found.plain.startswith("Round 1: the record gives Bob 95 chips, but")


def test_a_void_that_was_deleted_is_a_missing_event(store):
    last = len(honest().of(1))
    gone = f"DELETE FROM events WHERE game_id = 1 AND seq = {last}"
    for more in ([], [gone.replace("events", "leaves")]):
        assert places(store.forge(gone, *more).house.replay(1)) == [("game-incomplete", 1, last)]


def test_a_look_that_was_refused_cannot_be_logged_after_its_seat_has_bet_blind():
    table = MemoryTable("brag", "Ann", "Bob")
    table.deal()
    look = table.seats[0].request("act", action="look")
    table.run("1 bet")
    log, seq = log_of(table), len(table.events)
    log.insert_after(1, seq, "PlayerActed", player=1, cost=0, **look)
    assert places(verify(log.export())) == [("illegal-event", 1, seq + 1)]
    log.swap(1, seq, seq + 1)
    assert places(verify(log.export())) == [("illegal-event", 1, seq + 1)]


def test_a_move_need_not_have_seen_what_others_did_since_its_turn_began():
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    table.deal()
    bet, leaving = table.seats[0].request("act", action="bet"), table.seats[1].request("leave")
    table.run("3 look")
    table.send(table.seats[0], "act", bet)
    table.send(table.seats[1], "leave", leaving)
    assert verify(log_of(table).export()).findings == []


@pytest.mark.parametrize("y", [0, 1, P - 1, Q, P - Q, P, P + 1])
def test_no_key_of_small_order_signs_anything(y):
    """For each such key, some name's hash makes R = 1, S = 0 satisfy the bare equation."""
    log = honest(1)
    cut_after(log, 3)
    log.event(1, 3).texts = []
    for name in range(32):
        key = (y + name % 2 * 2**255).to_bytes(32, "little").hex()
        log.change(1, 3, key=key, name=f"{name:064x}", signature="01" + "00" * 63)
        assert places(verify(log.export())) == [("forged-move", 1, 3)]


def test_a_signature_has_one_spelling():
    log = honest(1)
    cut_after(log, 3)
    signature = bytes.fromhex(log.event(1, 3).data["signature"])
    alias = (int.from_bytes(signature[32:], "little") + GROUP_ORDER).to_bytes(32, "little")
    log.change(1, 3, signature=(signature[:32] + alias).hex())
    assert places(verify(log.export())) == [("forged-move", 1, 3)]


def test_a_hand_line_convicts_the_house_only_if_it_signed_other_cards_for_that_very_deal():
    log = honest()
    seeds = [it.data["seed"] for it in log.of(1) if it.type == "SeedRevealed"][:3]
    house_seed = log.event(1, seq_of(log, "DeckShuffled")).data["seed"]
    hands = dealt(shuffled(house_seed, *seeds), [1, 2, 3])
    started = hash_of(log, seq_of(log, "RoundStarted"))

    def checked(cards, key=log.key, deal=started, pinned=log.key.verifier):
        signature = key.private.sign(hand_message(log.origin, 1, 1, deal, 2, cards)).hex()
        line = {"game": 1, "round": 1, "player": 2, "cards": cards, "signature": signature}
        verdict = verify(log.receipt(1, [line]), key=pinned)
        return places(verdict), any("proved nothing" in each for each in verdict.caveats)

    assert checked(hands[2]) == ([], False)
    assert checked(hands[1]) == checked(hands[2][::-1]) == ([("wrong-hand", 1, None)], False)
    assert checked(hands[1], key=Key(log.origin, b"a sore loser")) == ([], True)
    assert checked(hands[1], deal=hash_of(log, 1)) == ([], True)
    assert checked(hands[1], pinned=None) == ([], True)


# For each table, a row of it, and a column's other values. SQLite takes any value in any column.
ROWS = {
    "event_texts": "game_id = 1 AND seq = 3",
    "game_plays": "game_id = 1",
    "seat_results": "game_id = 1 AND player = 1",
    "scores": "name = 'Ann'",
}
EDITS = {
    "event_texts": ["text = 'Eve'", "text = ''", "field = 'by'", "seq = 9", "seq = 0"],
    "game_plays": ["play = 'brag'", "seated = 9", "invite_only = 1"],
    "seat_results": ["key = ''", "bot = 1", "wins = 9", "ties = 9", "losses = 9", "chips = 9"],
    "scores": ["name = 'Eve'", "key = ''", "wins = 9", "losses = 9", "chips = 9999"],
}
ANY_VALUE = ["x'ff00'", "1.5", "-9223372036854775807", "CAST(x'ff' AS TEXT)", "char(27, 0)"]


def edits(store, table):
    changes = list(EDITS[table])
    if table != "scores":
        changes += ["game_id = 77", "game_id = 0"]
    if not is_postgres(store.db):
        columns = store.sql(
            f"SELECT name FROM pragma_table_info('{table}') WHERE name <> 'game_id'"
        )
        values = cycle(ANY_VALUE)
        for (column,) in columns:
            times = len(ANY_VALUE) if column == "text" else 2
            changes += (f"{column} = {value}" for value in islice(values, times))
    yield from (f"UPDATE {table} SET {change} WHERE {ROWS[table]}" for change in changes)
    # A name may be erased, but then it must be gone from the read models too.
    yield f"DELETE FROM {table} WHERE {ROWS[table]}"


@pytest.mark.parametrize("table", ROWS)
def test_an_edit_beside_the_log_is_a_finding_and_crashes_nothing(store, table):
    house, readers = store.house, [store.house.games, store.house.scoreboard]
    if table == "event_texts":
        readers = [partial(house.game, 1), partial(house.export, BytesIO()), house.rebuild]
    for edit in edits(store, table):
        assert not store.forge(edit).audit().ok, edit
        for read in readers:
            with suppress(CheckFailed):
                msgspec.json.encode(read())
    house.rebuild()
    assert store.audit().ok


def test_a_forged_name_is_reported_by_replay_and_not_shown(tmp_path):
    with closing(Tampered("store.db", tmp_path / "key.pem", honest(1))) as store:
        store.forge(
            "UPDATE event_texts SET text = 'Eve' WHERE seq = 3",
            "UPDATE event_texts SET text = x'ff00' WHERE seq = 4",
        )
        house = store.house
        house.rebuild()
        for shown in (house.replay(1).game, house.game(1), *house.games()):
            assert shown.names == ["Player 1", "Player 2", "Cy"]
    shown = run("replay", 1, "--db", "store.db", expect=1)
    assert "is not the one whose hash is in the log" in shown.stdout + shown.stderr
