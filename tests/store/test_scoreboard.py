"""A narrowed scoreboard says what the games themselves say."""

from collections import defaultdict
from itertools import product

import pytest
from click.testing import CliRunner

from tests.support.plays import MemoryTable, key_of, log_of, public
from tests.support.sql import sql
from tests.support.tables import answer, problem
from threecard import BadInput, CheckFailed, House, Score
from threecard.cli.main import threecard
from threecard.cli.output import short_keys
from threecard.games.commands import Expire
from threecard.house import clock
from threecard.store.boards import Filter, standings

DAY, JANUARY_31 = 86_400_000, 1_769_817_600_000
# Three rounds that give three seats two wins each: one shared by all, by two, and by no one.
UNCLEAR = "9H 9C 9S 4D 4H 4C 2D 2H 2C  KH KC 3S QS QD 5D 7D 7H 8C  3C 3D AS 5C 5S AH 6H 6C AD"


def tables():
    """Ann signs at one table, and at another someone borrows her name."""
    first = MemoryTable("teen-patti", "Ann", "bob", id=1, rounds=1)
    second = MemoryTable("brag", id=2, rounds=2)
    second.sit("Ann", key=None, salt=None, seen=None, signature=None).key = None
    second.sit("Bob")
    for table in (first, second):
        table.deal()
        table.run("1 bet, 2 fold")
    first.disclose()
    second.end()
    return log_of(first, second).export()


@pytest.fixture
def played(house, monkeypatch):
    assert house.import_log(tables()).ok
    games = [
        {"players": ["Ann", "bob", "Cy"], "deck": UNCLEAR, "rounds": 3},
        {"players": 3, "deck": UNCLEAR, "rounds": 3},
        {"players": ["Ann", "Zoë"], "deck": "9H 9C 4D 4H 2D 2H AS 3C AH 5D AD 7C", "rounds": 2},
        {"players": 3, "deck": UNCLEAR},
        {"players": ["Cy", "Ann", "Di", "Ed"], "rounds": 150},
        {"players": ["Ann", "Cy"], "play": "teen-patti", "rounds": 5},
        {"players": 3, "play": "showdown", "deck": UNCLEAR, "rounds": 3},
        {"players": ["Di", "Ann"], "play": "three-card-poker", "seed": 1, "rounds": 9},
        {"players": ["Voided", "Ann"]},
        {"players": ["Voided", "Ann"], "play": "brag"},
    ]
    for day, settings in enumerate(games):
        monkeypatch.setattr(clock, "now", lambda day=day: JANUARY_31 + day * DAY)
        game = house.new_game(**settings)
        if "Voided" in game.names:
            house.void(game.game, by="Floor", reason="Misdeal")
    return house


def counted_from(games, since, until, play, bots, chosen):
    """The board, from each round's winners."""
    totals = defaultdict(lambda: [0, 0, 0, 0])
    for game in games:
        is_wanted = (
            (since or "0") <= game.started[:10] <= (until or "9")
            and play in ("any", game.play or "none")
            and (chosen or game.deck in ("random", "table"))
        )
        for result in game.rounds if is_wanted and not game.void else ():
            for at in range(len(result.hands)):
                seat = game.seats[at] if game.seats else None
                if bots or not (seat and seat.bot):
                    name = game.names[at] if game.names else f"Player {at + 1}"
                    key = seat and seat.key
                    is_apart = game.deck == "table" and not key
                    total = totals[name, key, game.game if is_apart else None]
                    is_shared = len(result.winners) > 1 and not result.dealer
                    total[is_shared if at + 1 in result.winners else 2] += 1
                    total[3] += result.gains[at] if result.gains else 0
    scores = [Score(name, *total, key, game) for (name, key, game), total in totals.items()]
    return sorted(
        scores,
        key=lambda each: (-each.wins, -each.ties, each.player, each.key or "", each.game or 0),
    )


def test_every_narrowing_agrees_with_the_rounds(played):
    games = [played.game(number) for number in range(1, 13)]
    assert games[2].wins == [2, 2, 2]
    periods = [(None, None), ("2001-01-01", None), ("2026-02-01", "2026-02-05")]
    plays = ["any", "none", "teen-patti", "showdown"]
    for (since, until), play, bots, chosen in product(periods, plays, *[(True, False)] * 2):
        wanted = {"since": since, "until": until, "play": play, "bots": bots, "chosen": chosen}
        due = counted_from(games, **wanted)
        assert played.scoreboard(**wanted) == due, wanted
        assert played.scoreboard(**wanted, limit=2, offset=1) == due[1:3], wanted
    assert played.scoreboard(since="2001-01-01") == played.scoreboard()
    assert played.scoreboard(until="2001-01-01") == []


def test_the_command_shows_chips_and_tells_one_name_s_keys_apart():
    with House() as house:
        house.import_log(tables())
    ann, bob = (public(key_of(name)) for name in ("Ann", "Bob"))

    def printed(*flags):
        result = CliRunner().invoke(threecard, ["scoreboard", *flags])
        assert result.exit_code == 0, result.output
        return result.output.splitlines()

    assert [line.split() for line in printed()] == [
        ["player", "wins", "ties", "losses", "chips", "key", "game"],
        ["Ann", "1", "0", "0", "10", "unsigned", "2"],
        ["Ann", "1", "0", "0", "10", ann[:8]],
        ["Bob", "0", "0", "1", "-10", bob[:8]],
        ["bob", "0", "0", "1", "-10", "unsigned", "1"],
    ]
    assert printed("--csv", "--play", "brag", "--no-bots", "--no-chosen") == [
        "player,wins,ties,losses,chips,key",
        "Ann,1,0,0,10,",
        f"Bob,0,0,1,-10,{bob}",
    ]
    # They were played at 08:00 UTC on the 15th, which in Honolulu was the day before.
    assert len(printed("--until", "2027-01-14")) == 1
    assert len(printed("--until", "2027-01-14", "--tz", "Pacific/Honolulu")) == 5


def test_keys_made_to_begin_alike_are_shown_until_they_differ():
    keys = ["a" * 64, "a" * 10 + "b" * 54]
    assert [short_keys(keys)[key] for key in keys] == ["a" * 12, "a" * 10 + "bb"]


def test_the_route_narrows_and_names_a_bad_parameter(serve):
    with House("store.db") as house:
        house.import_log(tables())
        house.new_game(play="brag", players=["Robot", "Droid"], seed=1)
    http = serve("store.db").http

    def players(query):
        return {each["player"] for each in answer(http.get(f"/api/scoreboard?{query}"))}

    assert players("play=brag") == {"Ann", "Bob", "Robot", "Droid"}
    assert players("play=brag&bots=false") == players("play=brag&chosen=false") == {"Ann", "Bob"}
    assert players("since=2027-01-15&until=2027-01-15") == {"Ann", "Bob", "bob"}
    assert "bots=false" in http.get("/api/scoreboard?bots=false&limit=1").headers["Link"]
    for query in ("play=poker", "bots=maybe", "until=soon", "since=2027-02-01&until=2027-01-01"):
        assert (
            query.partition("=")[0] in problem(http.get(f"/api/scoreboard?{query}"), 422)["detail"]
        )


def test_no_filter_reads_an_event(played, db):
    boards = [played.scoreboard(since="2001-01-01"), played.scoreboard(chosen=False)]
    sql(db, "ALTER TABLE events RENAME TO elsewhere")
    assert [played.scoreboard(since="2001-01-01"), played.scoreboard(chosen=False)] == boards


def test_the_lobbys_board_costs_the_same_however_many_games_there_are():
    def steps():
        """Of SQLite's virtual machine, which a busy machine does not change."""
        taken = []
        with house._database.reading() as log:
            log.transaction._connection.set_progress_handler(lambda: taken.append(1), 10)
            assert list(standings(log.transaction, Filter(bots=False, invite_only=False), 10))
        return len(taken)

    with House() as house:
        costs = []
        for count in (20, 2000):
            house.new_games(count, players=["Ann", "Gone"], deck=UNCLEAR)
            house.new_games(count // 4, players=["Ann", "Gone"], play="showdown")
            house.forget("Gone")
            costs.append(steps())
    assert 0 < costs[1] <= 1.1 * costs[0]


def test_typing_a_name_changes_no_one_elses_row(house):
    borrowed = [MemoryTable("showdown", "ann", "bob", id=n, rounds=1) for n in (1, 2)]
    for table in borrowed:
        table.deal()
    house.import_log(log_of(*borrowed).export())
    house.new_game(players=["ann", "bob"])
    rows = [each for each in house.scoreboard() if each.player == "ann"]
    assert {each.game: each.wins + each.ties + each.losses for each in rows} == {
        1: 1,
        2: 1,
        None: 1,
    }


def test_a_table_that_hid_its_cards_leaves_the_board_and_is_listed_beside_it(house, db):
    hidden = MemoryTable("brag", "Ann", "Bob", rounds=1)
    hidden.deal()
    hidden.run("1 bet, 2 fold")
    hidden.ask(Expire(), lose_seed=True)
    house.import_log(log_of(hidden).export())
    assert house.scoreboard() == house.scoreboard(since="2001-01-01") == []
    claims = [(each.player, each.chips, each.game) for each in house.scoreboard(undisclosed=True)]
    assert claims == [("Ann", 10, 1), ("Bob", -10, 1)]
    house.new_game()
    assert [(each.game, each.results) for each in house.games(undisclosed=True)] == [(1, [10, -10])]
    printed = CliRunner().invoke(threecard, ["scoreboard", "--db", db]).output
    counted, _, claimed = printed.partition("never disclosed the cards: game 1.")
    assert "Ann" in claimed and "Ann" not in counted


def test_invite_only_tables_can_be_left_out_of_every_list(house):
    private = MemoryTable("showdown", "Ann", "bob", rounds=1, invite_only=True)
    private.deal()
    house.import_log(log_of(private).export())
    for include in (True, False):
        found = [
            *(house.scoreboard(invite_only=include, since=day) for day in (None, "2001-01-01")),
            *(house.games(invite_only=include, **each) for each in ({}, {"search": "an"})),
            list(house.hands(invite_only=include, player="Ann")),
        ]
        assert list(map(bool, found)) == [include] * 5


def test_open_tables_with_players_come_first_on_every_page(house):
    seated = [["Ann"], [], ["Bob"], [], []]
    tables = (MemoryTable("brag", *names, id=n) for n, names in enumerate(seated, 1))
    house.import_log(log_of(*tables).export())
    pages = [house.games(status="open", limit=2, before=last) for last in (None, 1, 4)]
    assert [[each.game for each in page] for page in pages] == [[3, 1], [5, 4], [2]]


def test_a_page_far_past_the_end_is_empty(played):
    assert played.scoreboard(limit=2**53 - 1, offset=2**53 - 1) == []


def test_rows_can_be_asked_for_by_key(played):
    [ann] = [each for each in played.scoreboard() if each.key == public(key_of("Ann"))]
    assert played.scoreboard(keys=[ann.key]) == [ann]
    assert played.scoreboard(keys=[ann.key], since="2001-01-01") == [ann]
    with pytest.raises(BadInput, match="64 digits"):
        played.scoreboard(keys=["ann"])


@pytest.mark.parametrize("damage", ["games SET wins = 'x'", "seat_results SET name = x'00'"])
def test_a_damaged_read_model_is_named(damage):
    with House() as house:
        house.new_game(seed=7)
        house.new_game(players=["Ann", "Bob"])
        sql("threecard.db", f"UPDATE {damage}")
        with pytest.raises(CheckFailed, match="db rebuild"):
            house.scoreboard(since="2001-01-01")
