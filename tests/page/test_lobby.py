"""The lobby, its form, and links that lead nowhere."""

import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.betting_tables import BettingTable
from tests.support.browsing import TOUCH
from tests.support.password_proxy import PASSWORD, password_proxy
from tests.support.tables import OPERATOR, Table, answer, eventually, problem

INVITE_ONLY = "Only people with my link may sit"


def new_game(server, **body):
    return answer(server.http.post("/api/games", json=body, headers=OPERATOR), 201)["game"]


def search(guest, text):
    guest.type("Player or game number", text)
    guest.press("Search")


def shows(visitor, **values):
    for label, value in values.items():
        expect(visitor.page.get_by_label(label, exact=True)).to_have_value(str(value))


def opened_by(host, site, button="Open a table for friends"):
    host.press(button)
    return site.http.get(f"/api/games/{host.game_id}/events").json()[0]["data"]


def test_an_empty_lobby_says_how_to_begin_and_fills_as_people_play(serve, visit, tmp_path):
    (tmp_path / "ours.toml").write_text('name = "ours"\ncategories = ["flush", "high card"]\n')
    server = serve(str(tmp_path / "store.db"), "--rules", tmp_path / "ours.toml", "--max-page", 5)
    refused = server.http.post("/api/tables", json={"rules": "theirs"})
    assert problem(refused, 422)["detail"].endswith("This server also has ours.")
    guest = visit(url=server.url)
    guest.sees("No games yet. Press “Play against bots”")
    guest.sees("No round has been scored yet.")
    expect(guest.region("Yours")).to_have_count(0)

    new_game(server, play="three-card-poker", players=["Solo"], deck="QS AS 9D AH 7C 2C")
    Table(server.http, "Cy", players=3, rules="brag")
    empty = BettingTable(server.http, players=2)
    expect(guest.region("Recent games")).to_contain_text("No one has sat down")
    expect(guest.region("Recent games")).to_contain_text(
        re.compile(r"Game 1: Solo finishes \d+ chips behind")
    )
    tables = guest.region("Open tables").get_by_role("link")
    expect(tables).to_contain_text(["(brag)JoinCy1 of 3 seats", "0 of 2 seats"])
    guest.sees("Only bots have played so far.")
    guest.page.get_by_label("Include bots").check()
    expect(guest.region("Scoreboard")).to_contain_text("Solo")

    new_game(server, players=["Ann", "Bob"], deck=["AS", "2C", "AH", "5D", "AD", "9H"])
    empty.seat("Di")
    empty.seat("Ed")
    empty.deal()
    empty.act("Di", "fold")
    expect(guest.region("Recent games")).to_contain_text("Game 4: Ann wins the game")
    for row in ("Ann unsigned 1 0 0 0", "Di .* 0 0 1 −10", r"Ed .* 1 0 0 \+10"):
        expect(guest.region("Scoreboard").get_by_role("row", name=re.compile(row))).to_be_visible()
    guest.is_accessible()
    guest.page.get_by_label("Rules").select_option("ours")
    guest.press("Open a table for friends")
    guest.sees("Teen Patti (ours)")


@pytest.fixture(scope="module")
def searched(site):
    return [new_game(site, players=["Searched & found", "Other"]) for _ in range(23)]


def test_games_are_found_by_player_or_by_number_page_by_page(visit, searched):
    guest = visit(**TOUCH)
    titles = guest.region("Recent games").locator("li strong")
    search(guest, "No one")
    guest.sees("No game has the number or the player “No one”.")
    search(guest, "searched &")
    expect(titles).to_contain_text([f"Game {id}:" for id in searched[:-11:-1]])
    expect(guest.page.locator("mark").first).to_have_text("Searched & found")

    more = guest.region("Recent games").get_by_role("button", name="More")
    for page in (searched[12:2:-1], searched[2::-1]):  # After the last, the button moves.
        guest.tap_twice(more, 200)
        expect(more).not_to_have_attribute("aria-busy", "true")
        expect(titles).to_contain_text([f"Game {id}:" for id in page])

    titles.last.click(trial=True)
    place = guest.page.evaluate("scrollY")
    titles.last.click()
    guest.sees(f"Replay of game {searched[0]}")
    guest.page.go_back()
    expect(guest.page.locator("a:focus")).to_contain_text(f"Game {searched[0]}:")
    assert guest.page.evaluate("scrollY") == place > 500
    expect(guest.page.get_by_label("Player or game number")).to_have_value("searched &")
    search(guest, f"Game {searched[5]}")
    expect(titles).to_contain_text([f"Game {searched[5]}:"])
    assert guest.fits_the_screen()


def test_a_search_marks_what_the_server_matched_however_it_is_spelt(site, visit):
    names = {
        "jose": "José",
        "STRASSE": "Straße",
        "o'neil": "O’Neil",
        "isik": "Işık",
        "wide": "Ｗｉｄｅ",
    }
    new_game(site, players=[*"ABCDEFG", *names.values()])
    guest = visit()
    for typed, name in names.items():
        search(guest, typed)
        expect(guest.page.locator("mark")).to_have_text([name])


def test_the_form_has_the_servers_true_limits_and_is_remembered(site, visit):
    host = visit()
    host.page.get_by_role("radio", name="Showdown").check()
    host.type("Seats", 1)
    host.press("Open a table for friends")
    host.is_warned("Seats must be a whole number from 2 to 100.")
    for label, value in [("Seats", 10), ("Cards in a hand", 7), ("Jokers", 2), ("Rounds", 29)]:
        host.type(label, value)
    host.sees("1 to 28")  # The server deals at most 2,000 cards at a table that is open to all.
    host.press("Open a table for friends")
    host.is_warned("Rounds must be a whole number from 1 to 28.")
    host.type("Rounds", 28)
    host.page.get_by_label("Rules").select_option("ak47")
    host.sees("wild: 4 7 K A")
    opened = opened_by(host, site)
    wanted = {"players": 10, "rounds": 28, "hand_size": 7, "decks": 2, "jokers": 2}
    assert wanted.items() <= opened.items() and opened["rules"]["name"] == "ak47"
    host.page.go_back()
    shows(host, Jokers=2, Rules="ak47")
    host.press("Use the usual settings")
    shows(host, Jokers=0, Rules="basic", Seats=2, Decks=1, Rounds="")


def test_nothing_that_a_person_set_is_changed_for_them(site, visit):
    host = visit(**TOUCH)
    host.page.get_by_role("radio", name="Showdown").check()
    for seats, decks in [(200, 1), (40, 3), (5, 1)]:  # Untouched, it follows the seats both ways.
        host.type("Seats", seats)
        shows(host, Seats=seats, Decks=decks)
    host.type("Decks", 1)
    host.type("Seats", 20)
    host.page.get_by_label("Seats").press("Enter")
    host.is_not_warned()
    host.press("Open a table for friends")
    host.is_warned("Decks, to deal 60 cards a round, must be a whole number from 2 to 8.")
    expect(host.page.get_by_role("alert").filter(has_text="Decks")).to_be_in_viewport(ratio=0.9)
    expect(host.page.get_by_label("Decks")).to_be_in_viewport()
    shows(host, Decks=1)

    host.page.get_by_label(INVITE_ONLY).check()
    host.type("Rounds", 7)
    host.page.get_by_role("radio", name="Brag").check()
    shows(host, Seats=20, Rounds=7, Rules="brag")
    host.press("Open a table for friends")
    host.is_warned("Seats must be a whole number from 2 to 10.")
    host.type("Seats", 6)
    host.type("Seconds to deal", 9)
    host.page.get_by_label("Players may buy in again").uncheck()
    host.page.get_by_label("stay secret until the table ends").uncheck()
    wanted = {"play": "brag", "players": 6, "rounds": 7, "invite_only": True, "deal_timeout": 9}
    wanted |= {"rebuys": False, "disclose": "round"}
    assert wanted.items() <= opened_by(host, site).items()


def test_a_friends_table_is_sealed_and_has_no_end_but_practice_has_one(site, visit):
    host = visit()
    host.page.get_by_label(INVITE_ONLY).check()
    host.sees("stay in the public feed, with players' keys but no names")
    host.type("Seats", 10)
    wanted = {"rounds": 10_000, "disclose": "end", "rebuys": True}
    assert wanted.items() <= opened_by(host, site).items()
    expect(host.button("Pause")).to_be_visible()  # Only its host is offered this.
    table = host.game_id
    host.page.go_back()
    expect(host.region("Yours")).to_contain_text(f"Table {table}: Teen Patti")
    host.press("Use the usual settings")
    assert opened_by(host, site, "Play against bots")["rounds"] == 10
    host.sees("Bot 3")


def test_a_name_that_cannot_sit_leaves_no_table_behind(visit):
    host = visit()
    for name, why in [("\u200b\u3164", "something that can be seen"), ("x" * 41, "at most 40")]:
        host.type("Your name", name)
        host.press("Play against bots")
        host.is_warned(why)
    assert host.posts == []


def test_someone_who_comes_back_finds_their_tables_games_and_standing_first(site, visit):
    played = BettingTable(site.http, "Rival", rounds=1)
    ann = visit(f"table/{played.id}", **TOUCH).sit("Returning Ann")
    played.deal(ann)
    played.act("Rival", "fold")
    ann.sees("The game is over.")  # Until then the page asks before it leaves the round.
    waiting = BettingTable(site.http, "Other", players=3)
    ann.go(f"table/{waiting.id}").sit("Returning Ann")
    for number in range(11):
        new_game(site, players=[f"Better {number}", f"Worse {number}"], rounds=9)
    BettingTable(site.http, "Later")

    ann.go("")
    yours = ann.region("Yours")
    expect(yours.get_by_role("link")).to_contain_text(
        [f"Table {waiting.id}:", f"Game {played.id}: Returning Ann wins the game, 10 chips ahead"]
    )
    expect(yours).to_contain_text("Returning Ann: 1 round won, 0 tied and 0 lost; +10 in chips.")
    expect(yours).to_be_in_viewport(ratio=1)
    first = ann.region("Open tables").get_by_role("link").first
    expect(first).to_contain_text(f"Table {waiting.id}: Teen Patti yoursReturn")
    expect(ann.region("Scoreboard").get_by_role("row").nth(1)).to_have_text(
        re.compile("Returning Ann .* you")
    )
    ann.is_accessible()
    assert ann.fits_the_screen()

    first.click()
    ann.confirm("Leave the table")
    ann.waits_for(lambda: waiting.data_of("PlayerLeft"))
    ann.go("")
    search(ann, str(waiting.id))
    found = ann.region("Recent games").get_by_role("link").first
    expect(found).to_contain_text("yoursJoin")
    expect(found).to_have_attribute("href", f"#/table/{waiting.id}")


def test_a_table_that_ended_undisclosed_is_listed_beside_the_standings(serve, visit, tmp_path):
    server = serve(str(tmp_path / "store.db"))
    table = BettingTable(server.http, "Di", "Ed", rounds=2)
    table.deal()
    table.act("Di", "fold")
    with closing(sqlite3.connect(tmp_path / "store.db")) as store, store:
        store.execute("DELETE FROM sealed_seeds")
    table.host("close")
    eventually(lambda: server.skip(86_400) or table.game()["ending"] == "undisclosed")
    guest = visit(url=server.url)
    expect(guest.region("Not in the standings")).to_contain_text("Di −10 and Ed +10")
    expect(guest.region("Scoreboard")).to_contain_text("No round has been scored yet.")


def test_the_page_plays_under_a_path_prefix_and_behind_a_password(site, visit):
    with password_proxy(site.url, "/cards") as url:
        guest = visit(url=url, http_credentials=PASSWORD)
        guest.type("Seats", 2)
        guest.press("Play against bots")
        guest.press("Deal")
        guest.play_out_the_round()
        expect(guest.page.get_by_label("Link to share")).to_have_value(guest.page.url)
        guest.is_not_warned()
        guest.page.close()


def test_the_script_is_one_file_that_a_browser_need_not_fetch_again(site):
    first = site.http.get("/static/main.js")
    assert "class Checks" in first.text and "\nimport " not in first.text
    for tag, status in [(first.headers["etag"], 304), ('"older"', 200)]:
        again = site.http.get("/static/main.js", headers={"If-None-Match": tag})
        assert again.status_code == status


def test_links_that_lead_nowhere_say_so(site, visit):
    guest = visit()
    missing = site.http.get("/api/games/999999").json()["detail"]
    for route, words in [
        ("table/999999", missing),
        ("table/9007199254740993", "This link leads to no table and no replay."),
        ("replay/999999", missing),
    ]:
        guest.go(route).is_warned(words)
