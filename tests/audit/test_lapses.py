"""`stats` on games with decisions: who dropped out of rounds, and what it could not read."""

from math import comb
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner

from tests.support.forger import as_file, lines_of, vector
from tests.support.plays import MemoryTable, key_of, log_of, public
from tests.support.sql import sql
from threecard import BadInput, House, hand_key, matchups, stats, verify
from threecard.cli.main import threecard
from threecard.games.commands import Expire, VoidGame

ANN = public(key_of("Ann"))


def stats_of(*tables):
    return stats(log_of(*tables).export())


def printed(*arguments, **options):
    result = CliRunner().invoke(threecard, ["stats", *arguments], **options)
    assert result.exit_code == 0, result.output
    return result.output


def counts(found):
    return {
        (each.player, each.key, each.seat, *each.games): (
            *(each.timeouts.times, each.timeouts.hands),
            *(each.leavings.times, each.leavings.hands, each.called_off),
        )
        for each in found.lapses
    }


def eventful_tables():
    tables = [MemoryTable("teen-patti", "Ann", "bob", "cy", id=n, luck=n, format=2) for n in (1, 2)]
    for table in tables:
        table.deal()
        table.wait_out()
        table.run("2 leave")
    table.run("1 commit, 3 commit, 1 reveal")
    table.wait_out()
    return tables


def test_lapses_are_counted_by_key_and_else_by_seat():
    tables = eventful_tables()
    found = stats_of(*tables)
    assert counts(found) == {
        ("Ann", ANN, None, 1, 2): (2, 2, 0, 0, 0),
        ("bob", None, 2, 1): (0, 0, 1, 1, 0),
        ("bob", None, 2, 2): (0, 0, 1, 1, 0),
        ("cy", None, 3, 2): (0, 0, 0, 0, 1),
    }
    # An opponent's hands leave out these three cards, so this comes only near the whole pack's.
    odds = [matchups(table.state.hand_of(1, 1), "teen-patti") for table in tables]
    beaten = sum((each.win + each.tie / 2) / comb(49, 3) for each in odds) / 2
    assert found.lapses[0].timeouts.strength == pytest.approx(beaten, abs=0.03)
    assert [(t.subject, t.key) for t in found.tests[-3:]] == [
        ("Ann", ANN),
        ("bob", None),
        ("cy", None),
    ]


def test_a_borrowed_name_is_tested_apart():
    own, other = MemoryTable("showdown", "Ann", "bob"), MemoryTable("showdown", id=2, luck=2)
    other.sit("Ann", key=None, salt=None, seen=None, signature=None).key = None
    other.sit("bob")
    own.deal()
    other.deal()
    tests = [t for t in stats_of(own, other).tests if t.test == "table wins"]
    assert [(t.subject, t.key, t.samples) for t in tests] == [
        ("Ann", None, 1),
        ("Ann", ANN, 1),
        ("bob", None, 2),
    ]


def test_a_timeout_that_only_refused_a_sideshow_threw_nothing_away():
    table = MemoryTable("teen-patti", "ann", "bob", "cy")
    table.deal()
    table.run("1 look, 2 look, 3 look, 1 bet, 2 sideshow")
    table.wait_out()
    table.run("3 fold, 1 fold")
    assert counts(stats_of(table)) == {("ann", None, 1, 1): (1, 0, 0, 0, 0)}


def test_a_seat_that_is_removed_did_not_leave():
    table = MemoryTable("three-card-poker", "ann")
    for _ in range(3):
        table.deal()
        table.wait_out()
    assert table.data_of("PlayerRemoved")
    assert counts(stats_of(table)) == {("ann", None, 1, 1): (3, 3, 0, 0, 0)}


@pytest.mark.parametrize("is_crooked", [True, False])
def test_a_house_that_ignores_moves_only_when_the_hand_is_good_is_flagged(is_crooked):
    table = MemoryTable("three-card-poker", "ann", rounds=120)
    for number in range(120):
        table.deal()
        hand = table.state.seat_view(1, table.house_seed(number + 1)).hand
        is_good = hand_key(hand, "three-card-poker").label != "high card"
        is_ignored = (is_good if is_crooked else number % 4 == 0) and number % 3
        table.wait_out() if is_ignored else table.run("1 play")
    [ann] = stats_of(table).lapses
    assert ann.suspicious == is_crooked == (ann.timeouts.strength > 0.74)
    said = printed("-", input=log_of(table).export())
    assert ("Suspicious timeouts" in said) == is_crooked and "ann, seat 1" in said


def test_larger_hands_are_ranked_among_their_like():
    table = MemoryTable("brag", "ann", "bob", hand_size=6, rounds=60, disclose="round")
    for number in range(60):
        table.deal()
        table.run("2 bet, 1 fold") if number % 2 else table.wait_out()
    [ann] = stats_of(table).lapses
    assert 0.35 < ann.timeouts.strength < 0.65 and not ann.suspicious


def test_a_lost_seed_is_counted_once_and_its_sideshow_is_called_unchecked():
    tables = [MemoryTable("teen-patti", "ann", "bob", "cy", id=n) for n in (1, 2, 3)]
    for table in tables:
        table.deal()
    for table in tables[1:]:
        table.run("1 look, 2 look, 3 look, 1 bet, 2 sideshow, 1 accept")
    for table in tables[:2]:
        table.ask(Expire(), lose_seed=True)
    tables[1].ask(VoidGame(by="Floor", reason="Lost"))
    export = log_of(*tables).export()
    with House() as house:
        house.import_log(export)
        for verdict in (house.audit(), verify(export)):
            assert (verdict.ok, verdict.lost_seeds, verdict.unchecked_claims) == (True, 2, 2)
            assert "lost its seed at 2 tables" in verdict.caveats[-2]
            assert "sideshow" in verdict.caveats[-1]
        assert "unchecked" in house.replay(2).caveats[-1]
        assert "unchecked" not in house.replay(1).caveats[-1]
        assert house.stats().lost_seeds == 2
        Path("checkpoint").write_text(house.checkpoint())
        anchors = ["--checkpoint", "checkpoint", "--key", house.key()]
    assert "lost its seed at 2 tables" in printed()
    for flags in [], anchors, ["--verbose"]:
        said = CliRunner().invoke(threecard, ["audit", *flags]).stdout
        assert said.startswith("OK") and said.count("lost its seed at 2 tables") == 1


def rounded(found):
    text = msgspec.json.encode(found)
    return msgspec.json.Decoder(float_hook=lambda digits: round(float(digits), 6)).decode(text)


def test_an_export_gives_what_its_store_gives(house):
    log = log_of(*eventful_tables())
    # The first table opens, and is played only after the second.
    log.events[2:] = [*log.of(2), *log.of(1)[2:]]
    assert house.import_log(log.export()).ok
    for play in (None, "showdown", "teen-patti", "three-card-poker"):
        house.new_games(40, play=play, players=3, rounds=2)
    house.new_game(seed=1)
    house.void(3, by="Floor", reason="Misdeal")
    house.export("log.jsonl")
    found = stats("log.jsonl")
    assert (found.games, found.chosen_decks_left_out, found.damaged) == (162, 1, 0)
    assert [test.samples for test in found.tests if test.test == "cards"] == [18 + 80 * (27 + 12)]
    assert rounded(found) == rounded(house.stats())


def test_games_that_cannot_be_read_are_counted_and_it_does_not_say_fair():
    with House() as house:
        house.new_games(150)
        sql("threecard.db", "DROP TRIGGER events_guard_update")
        sql("threecard.db", "DROP TRIGGER events_guard_delete")
        later = """replace(data, '"format":3', '"format":9')"""
        sql("threecard.db", f"UPDATE events SET data = {later} WHERE game_id = 1")
        sql("threecard.db", "UPDATE events SET data = '{}' WHERE game_id = 2 AND seq = 4")
        house.export("log.jsonl")
        sql("threecard.db", "DELETE FROM events WHERE game_id = 3 OR (game_id = 4 AND seq = 10)")
        found = house.stats()
    assert (found.games, found.later_format, found.damaged) == (146, 1, 3)
    assert found.verdict in ("incomplete", "looks unfair") and not found.ok
    said = CliRunner().invoke(threecard, ["stats", "log.jsonl"]).output
    assert "read 1 game of a later format" in said and "read 1 damaged or missing game" in said
    assert "looks fair" not in said


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[3]["data"].update(card="JK"),
        lambda lines: lines[3].update(at="2001-01-01T00:00:00.000Z"),
        lambda lines: lines.pop(3),
        lambda lines: lines.insert(3, "a stray line"),
        lambda lines: lines[-2].update(leaf=9),
        lambda lines: lines.__delitem__(slice(-12, -1)),
    ],
)
def test_a_damaged_export_never_exits_0(damage):
    lines = lines_of(vector("three-games.jsonl").export())
    damage(lines)
    said = CliRunner().invoke(threecard, ["stats", "-"], input=as_file(lines))
    assert said.exit_code == 1 and "damaged" in said.output


def test_only_a_whole_export_will_do():
    log = log_of(*eventful_tables())
    for file, words in [
        (log.receipt(1), "a receipt"),
        (log.export()[:-200], "incomplete"),
        (b"name,wins\n", "not a threecard export"),
    ]:
        with pytest.raises(BadInput, match=words):
            stats(file)
    assert "not both" in CliRunner().invoke(threecard, ["stats", "x", "--db", "y"]).output
