"""The replay of honest and of damaged games."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browsing import Visitor, spoken
from tests.support.forger import honest_log
from tests.support.plays import PlayTable
from tests.support.shared_servers import shared_server
from tests.support.tables import OPERATOR, answer
from tests.support.tampering import Tampered


def new_game(site, **settings):
    return answer(site.http.post("/api/games", json=settings, headers=OPERATOR), 201)


@pytest.fixture(scope="module")
def shared_reader(browser, site):
    reader = Visitor(browser, site.url)
    yield reader
    reader.context.close()


@pytest.fixture
def visit(shared_reader, site):
    """A replay stores nothing, so these tests can share a page and spare loading it."""

    def open_route(route="", url=site.url):
        if shared_reader.url != url:
            shared_reader.page.goto("about:blank")
        shared_reader.url = url
        if not shared_reader.page.url.endswith("#/nowhere"):
            shared_reader.go("nowhere").is_warned("This link leads to no table")
        return shared_reader.go(route)

    yield open_route
    shared_reader.page.unroute_all()
    shared_reader.go("nowhere").is_warned("This link leads to no table")  # Its polling stops.
    assert shared_reader.mishaps == []


@pytest.fixture(scope="module")
def forgery(tmp_path_factory):
    """A server, and the means to tamper with its store. Game 1 is a table of two rounds."""
    folder = tmp_path_factory.mktemp("forgery")
    store = Tampered(str(folder / "store.db"), folder / "key.pem", honest_log())
    with shared_server(folder) as server:
        yield server, store
    store.close()


def test_the_table_is_redrawn_at_each_step(site, visit):
    game = new_game(site, seed=7)
    reader = visit(f"replay/{game['game']}")
    reader.sees_round(game, 1)
    assert reader.page.locator(".report").text_content() == game["rounds"][0]["report"]
    expect(reader.region("Events").get_by_role("listitem")).to_have_count(10)

    reader.press("First")
    assert reader.hands() == [[], []]
    for _ in range(4):
        reader.press("Next")
    assert reader.hands() == [["6 of diamonds", "7 of hearts"], ["2 of spades"]]
    reader.press("Back")
    assert reader.hands() == [["6 of diamonds"], ["2 of spades"]]
    reader.page.wait_for_url(f"**/#/replay/{game['game']}/4")

    reader.page.get_by_role("button", name="Player 2 is dealt the queen of clubs").click()
    reader.page.keyboard.press("ArrowDown")
    reader.sees("Event 7 of 10")
    reader.press("Next")
    reader.press("Play")
    reader.sees("Event 10 of 10")
    expect(reader.button("Play")).to_be_visible()
    reader.sees_round(game, 1)


def test_a_chosen_seed_is_shuffled_again_and_called_chosen(site, visit):
    reader = visit(f"replay/{new_game(site, seed=str(2**200 + 1))['game']}")
    reader.has_checks("passed", "not run", "passed", "passed")
    reader.sees("Someone chose the seed")
    expect(reader.page.get_by_role("list", name="Taken from the server")).to_contain_text("claimed")
    reader.is_not_warned()


def test_a_link_opens_a_long_game_at_the_event_that_it_names(site, visit):
    game = new_game(site, rounds=300, reshuffle=True)
    reader = visit(f"replay/{game['game']}/{1 + 150 * 8}")
    reader.sees_round(game, 150)
    reader.has_checks("passed", "not run", "passed")
    expect(reader.page.locator("[aria-current=true]")).to_contain_text("Round 150 goes to")
    reader.type("Go to round", 299)
    reader.sees_round(game, 299)

    reader.page.get_by_role("slider").focus()
    field = reader.page.get_by_label("Go to round")
    field.clear()
    field.press_sequentially("350")
    reader.is_warned("This game has rounds 1 to 300.")
    reader.sees_round(game, 299)


@pytest.mark.parametrize("view", ["replay", "table"])
def test_a_slow_check_shows_its_progress_and_then_the_game(site, visit, view):
    game, reader = new_game(site, seed=7), visit("nowhere")
    with reader.checking_slowly() as shares:
        reader.go(f"{view}/{game['game']}").has_checks("passed", "not run", "passed", "passed")
    assert len(shares) > 5 and shares == sorted(shares)
    expect(reader.page.get_by_role("progressbar")).to_have_count(0)


def test_wilds_the_three_that_count_and_tied_names_are_in_words(site, visit):
    hands = ["JK 9S 2C 9H", "9C 4D 9D JK", "3C 5D 7H KS"]
    deck = [card for lap in zip(*map(str.split, hands), strict=True) for card in lap]
    game = new_game(site, players=["Ann", "Bob", "Cy"], deck=deck, hand_size=4, jokers=2)
    words = visit(f"replay/{game['game']}").region("This round")
    expect(words).to_contain_text("Ann and Bob share the round.")
    expect(words).to_contain_text("Ann: three 9s; JK 9S 9H count; a joker stands for a 9")


def test_a_round_against_the_dealer_is_told_wager_by_wager(site, visit):
    deck = "AS JC KS 3C QS 5D"
    game = new_game(site, play="three-card-poker", players=["Ann"], deck=deck)
    wagers = {step["action"]: step["cost"] for step in game["rounds"][0]["actions"]}
    words = visit(f"replay/{game['game']}").region("This round")
    expect(words).to_contain_text("the dealer has jack high, and needs queen high to qualify")
    ante = wagers["ante"]
    expect(words).to_contain_text(f": the ante wins {ante}, the play is returned")
    expect(words).to_contain_text(f"the bonus wins {5 * ante}")


def test_a_pot_game_shows_its_moves_and_its_hands_once_they_are_disclosed(site, visit):
    table = PlayTable(site.http, "brag", "Ann", "bob", rounds=2, boot=10)
    table.deal()
    raised = table.run("1 raise")["seq"]
    settled = table.run("2 look, 2 fold")["seq"] - 1
    reader = visit(f"replay/{table.id}")
    moves = ["Ann pays the boot of 10.", "bob pays the boot of 10.", "Ann raises, paying 20 blind."]
    listed = reader.page.get_by_role("list", name="Moves").get_by_role("listitem")
    expect(listed).to_have_text([*moves, "bob looks at the cards.", "bob folds."])
    reader.sees("The pot of 40 goes to Ann.")
    expect(reader.page.get_by_role("list", name="Hands")).to_have_text("Ann: sealedbob: sealed")
    assert reader.hands() == [[], []]
    expect(reader.seat(2)).to_contain_text("unsigned")
    expect(reader.seat(1)).not_to_contain_text("unsigned")

    table.host("close")
    reader = visit(f"replay/{table.id}/{settled}")
    expect(reader.page.locator(".seat .card")).to_have_count(6)
    assert reader.hands() == [list(map(spoken, it)) for it in table.game()["rounds"][0]["hands"]]
    reader.has_checks(*["passed"] * 8)
    reader.page.get_by_role("slider").fill(str(raised))
    expect(listed).to_have_text(moves)
    expect(reader.region("The outcome")).to_contain_text("Ann wins the game, 10 chips ahead")
    reader.is_accessible()


def test_nothing_of_a_crowded_round_is_hidden_on_a_phone(browser, site):
    game = new_game(site, play="teen-patti", players=7, seed=1)
    reader = Visitor(browser, site.url, viewport={"width": 360, "height": 640})
    reader.go(f"replay/{game['game']}").sees("Player 7 pays the boot")
    assert reader.page.locator(".account").evaluate("(it) => it.scrollHeight <= it.clientHeight")
    assert reader.fits_the_screen()
    reader.is_accessible()
    reader.context.close()


def test_a_long_void_arrives_live_and_leaves_the_table_in_view(site, visit):
    game, reason = new_game(site, seed=7)["game"], "Misdeal. " * 55 + "Sorry"
    reader = visit(f"replay/{game}")
    expect(reader.region("The outcome")).to_contain_text("Player 2 wins the game")
    void = {"by": "Floor", "reason": reason}
    answer(site.http.post(f"/api/games/{game}/void", json=void, headers=OPERATOR))
    expect(reader.region("The outcome")).to_contain_text(re.compile(f"^Voided.*{reason}"))
    expect(reader.seat(1)).to_be_in_viewport(ratio=1)


def test_every_card_has_its_name_its_pips_and_a_shape_for_its_suit(site, visit):
    ranks = [*map(str, range(2, 11)), "J", "Q", "K", "A"]
    deck = [rank + suit for suit in "CDHS" for rank in ranks] + ["JK"] * 2
    reader = visit(f"replay/{new_game(site, deck=deck, players=18, jokers=2)['game']}")
    expect(reader.page.locator(".card")).to_have_count(54)
    faces = reader.page.evaluate(
        """Object.fromEntries([...document.querySelectorAll(".card")].map((card) => [
            card.ariaLabel,
            [[...card.querySelectorAll(".pip")].map((pip) => pip.getAttribute("d")),
             card.querySelectorAll(".figure").length],
        ]))"""
    )
    shapes = set()
    for card in deck[:52]:
        (pips, figures), rank = faces[spoken(card)], card[:-1]
        in_the_middle = int(rank) if rank.isdigit() else 1 if rank == "A" else 2
        assert (len(pips), figures) == (in_the_middle + 2, 2 * (rank in "JQK")), card
        shapes |= {(card[-1], pip) for pip in pips}
    assert len(shapes) == len({pip for _, pip in shapes}) == 4
    assert faces["joker"][1] == 2


def test_the_memory_of_another_stores_game_accuses_no_one_and_can_be_cleared(site, visit):
    game, reader = new_game(site)["game"], visit()
    seen = {"seq": 3, "hash": "a" * 64, "firstHash": "b" * 64}
    remember = "([key, value]) => localStorage.setItem(key, JSON.stringify(value))"
    reader.page.evaluate(remember, [f"threecard/table/{game}/seen", seen])
    reader.go(f"replay/{game}").is_warned("a game of this number that the server no longer shows")
    expect(reader.page.locator(".alarm:not(:empty)")).to_have_count(0)
    reader.press("Forget my seat and what I saw")
    visit(f"replay/{game}").sees("Is it fair?")
    reader.is_not_warned()


def change(seq, data):
    return ("UPDATE events SET data = ? WHERE game_id = 1 AND seq = ?", data, seq)


@pytest.mark.parametrize(
    ("statement", "seq", "checks"),
    [
        (change(12, '{"card":"AS","player":1}'), 12, ("failed", "not run", "failed")),
        (change(12, '{"card":{"toString":1},"player":1}'), 12, ("failed", "not run", "failed")),
        (change(16, "<b>not JSON"), 16, ("failed", "not run", "not run")),
        (change(1, "null"), 1, ("failed", "not run", "not run")),
    ],
)
def test_a_tampered_game_is_marked_at_its_first_bad_event(forgery, visit, statement, seq, checks):
    server, store = forgery
    store.forge(statement)
    reader = visit("replay/1", url=server.url)
    reader.is_warned(re.compile(f"^This game is damaged.*Event {seq}"))
    reader.has_checks(*checks)
    marked = reader.page.get_by_role("button", name="First bad event")
    expect(marked.locator(".seq")).to_have_text(str(seq))
    expect(marked).to_have_attribute("aria-current", "true")
    reader.press("Last")
    reader.sees("Floor")
    reader.go("table/1").is_warned(re.compile("^(Do not trust this game|Game 1 is damaged)"))


@pytest.mark.parametrize(("game", "seq"), [(1, 3), (1, 12), (3, 10), (1, 31)])
def test_a_deleted_event_is_a_gap_and_no_other_is_blamed(forgery, visit, game, seq):
    server, store = forgery
    store.forge(("DELETE FROM events WHERE game_id = ? AND seq = ?", game, seq))
    reader = visit(f"replay/{game}", url=server.url)
    reader.is_warned(re.compile(f"^This game is damaged.*Event {seq} is missing"))
    expect(reader.page.locator(".events .bad")).to_have_text(
        f"{seq}Missing from the log✗ The gap is here"
    )
    expect(reader.region("The outcome")).to_have_count(0)


@pytest.mark.parametrize(
    ("seq", "data", "words"),
    [
        (23, {"card": "AS"}, "the ace of spades, but the deck gives the 4 of clubs."),
        (16, {"winners": [1]}, "Round 1: the record gives the win to Ann, but the cards give it"),
    ],
)
def test_a_forgery_is_caught_even_if_the_server_vouches_for_it(forgery, visit, seq, data, words):
    server, store = forgery
    store.rewrite(log := honest_log())
    vouched = answer(server.http.get("/api/games/1/replay"))
    assert vouched["ok"]
    log.change(1, seq, **data)
    store.rewrite(log)
    reader = visit(url=server.url)
    reader.page.route("**/replay", lambda route: route.fulfill(json=vouched))
    reader.go("replay/1").is_warned(words)
    expect(reader.page.get_by_role("button", name="First bad event")).to_contain_text(str(seq))


@pytest.mark.parametrize(
    ("game", "seq", "words", "marked"),
    [
        (1, 5, "Event 5 was rewritten", ["5"]),
        (4, 2, "Something in events 1 to 12 was rewritten", []),
    ],
)
def test_a_rehashed_name_is_placed_as_nearly_as_is_known(forgery, visit, game, seq, words, marked):
    server, store = forgery
    log = honest_log()
    log.change(game, seq, name="Eve")
    update = "UPDATE events SET data = ?, hash = ? WHERE game_id = ? AND seq = ?"
    store.forge(*((update, row[3], row[5], *row[:2]) for row in log.tables()["events"]))
    reader = visit(f"replay/{game}", url=server.url)
    reader.is_warned(f"This game is damaged.{words}")
    expect(reader.page.locator(".events .bad .seq")).to_have_text(marked)


def test_a_log_rewritten_with_its_tree_is_not_passed_off_as_sound(forgery, visit):
    server, store = forgery
    store.forge().house.checkpoint()
    log = honest_log()
    log.change(4, 2, name="Eve")
    store.rewrite(log)
    reader = visit("replay/4", url=server.url)
    reader.is_warned(re.compile("^The house will not sign for this game.*does not extend the log"))


def test_an_edited_listing_is_not_held_against_the_game(forgery, visit):
    server, store = forgery
    store.forge("UPDATE games SET winners = '1' WHERE game_id = 3")
    reader = visit("replay/3", url=server.url)
    reader.is_warned("The game is sound, but is listed wrongly.")
    expect(reader.region("The outcome")).to_contain_text("Player 2 wins the game")
    assert not re.search(r"\[\(|None|undefined|First bad", reader.page.locator("main").inner_text())


@pytest.mark.parametrize(("game", "headline"), [(1, "Voided"), (2, "Abandoned")])
def test_the_outcome_is_the_headline_at_every_step(forgery, visit, game, headline):
    server, store = forgery
    store.forge()
    reader = visit(f"replay/{game}/1", url=server.url)
    for place in range(1, len(honest_log().of(game)) + 1, 3):
        reader.page.get_by_role("slider").fill(str(place))
        expect(reader.region("The outcome").locator(".headline")).to_have_text(headline)
    expect(reader.region("The outcome")).to_contain_text("2026")
    reader.is_not_warned()


def test_a_game_whose_events_are_all_gone_is_damaged_and_gets_no_tick(forgery, visit):
    server, store = forgery
    store.forge("DELETE FROM events WHERE game_id = 3")
    reader = visit("replay/3", url=server.url)
    reader.is_warned("This game is damaged.")
    reader.has_checks("not run", "not run", "not run")


def test_rules_are_spelled_out_whatever_their_name(visit, site):
    game = new_game(
        site, rules={"name": "basic", "categories": ["flush", "high card"], "wild": [7]}
    )
    rules = visit(f"replay/{game['game']}").region("Rules")
    expect(rules).to_contain_text("flush > high card; wild: 7")
