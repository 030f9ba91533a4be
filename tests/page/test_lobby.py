"""The lobby, and links that lead nowhere."""

from playwright.sync_api import expect

from tests.support.tables import OPERATOR, Table, answer


def test_an_empty_lobby_says_how_to_begin_and_fills_as_people_play(serve, visit, tmp_path):
    server = serve(str(tmp_path / "store.db"))
    guest = visit(url=server.url)
    guest.sees("No games yet. Press “Play against bots”")

    Table(server.http, "Cy", players=3, rules="brag")
    hands = {"players": ["Ann", "Bob"], "deck": ["AS", "2C", "AH", "5D", "AD", "9H"]}
    answer(server.http.post("/api/games", json=hands, headers=OPERATOR), 201)
    expect(guest.region("Recent games")).to_contain_text("Game 2: Ann won")
    expect(guest.region("Scoreboard").locator("tbody tr")).to_have_text(["Ann100", "Bob001"])
    guest.region("Open tables").get_by_role("link", name="brag · 1 of 3 seats taken").click()
    guest.sees("Waiting for 2 more players.")


def test_games_are_found_by_player_or_by_number_page_by_page(site, visit):
    body = {"players": ["Searched & found", "Other"]}
    ids = [
        answer(site.http.post("/api/games", json=body, headers=OPERATOR), 201)["game"]
        for _ in range(12)
    ]
    guest = visit()
    titles = guest.region("Recent games").locator("li strong")

    def search(text):
        guest.type("Player or game number", text)
        guest.press("Search")

    search("No one")
    guest.sees("No game has the number or the player “No one”.")
    search("Searched & found")
    expect(titles).to_contain_text([f"Game {id}:" for id in reversed(ids[2:])])
    guest.region("Recent games").get_by_role("button", name="More").click()
    expect(titles).to_have_count(2)
    search(ids[5])
    expect(titles).to_have_count(1)
    titles.click()
    guest.sees(f"Replay of game {ids[5]}")


def test_the_form_explains_what_is_refused_and_opens_the_table_asked_for(site, visit):
    host = visit()
    host.type("Seats", 1)
    host.press("Open a table for friends")
    host.is_warned("Seats must be a whole number from 2 to 100.")
    host.type("Seats", 18)
    host.type("Rounds", 9000)
    host.press("Open a table for friends")
    host.is_warned("A game deals at most 60,000 cards")
    host.type("Rounds", 5)
    host.page.get_by_label("Rules").select_option("teen-patti")
    host.sees("Strongest first: three of a kind, straight flush,")
    host.press("Open a table for friends")
    host.sees("teen-patti rules · 18 seats · 5 rounds · 2 decks")
    host.sees("Waiting for 18 more players.")


def test_links_that_lead_nowhere_say_so(site, visit):
    guest = visit()
    missing = site.http.get("/api/games/999999").json()["detail"]
    for route, words in [
        ("table/999999", missing),
        ("table/9007199254740993", "This link leads to no table and no replay."),
        ("replay/999999", missing),
    ]:
        guest.go(route).is_warned(words)
