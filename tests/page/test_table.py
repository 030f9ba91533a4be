"""What holds at any table, in Chromium against a real server."""

import re
from base64 import urlsafe_b64encode

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from playwright.sync_api import expect

from tests.support.betting_tables import BettingTable
from tests.support.browsing import FAR_HOST, LAPTOP, PHONE, TOUCH
from tests.support.tables import OPERATOR, answer

HOSTILE = "<img src=x onerror=alert(1)>&amp;\"'"


def showdown(site, *names, **settings):
    return BettingTable(site.http, *names, play="showdown", **settings)


def test_two_browsers_press_deal_once_and_play_three_rounds_through_a_reload(site, visit):
    table = showdown(site, "Cy", players=3, rounds=3)
    ann, asked = visit("nowhere"), []
    ann.page.on("request", lambda request: asked.append(request.url))
    ann.go(f"table/{table.id}").sit("Ann")
    link = ann.page.get_by_label("Link to share").input_value()
    bob = visit(link.removeprefix(f"{site.url}/#/")).sit("Bob")
    watcher = visit(f"table/{table.id}")
    ann.press("Deal")
    bob.press("Deal")

    for number in (1, 2, 3):
        watcher.sees("You are watching. Waiting for Cy to be dealt in.")
        expect(ann.page.get_by_role("timer")).to_contain_text(
            re.compile(r"0:[0-3]\d. Then the round starts without them")
        )
        assert ann.posts.count("reveal") == number - 1
        if number == 2:
            ann.page.reload()
            expect(ann.seat(2)).to_contain_text("you")
        table.deal()
        for visitor in (ann, bob, watcher):
            visitor.sees_round(table.game(), number)

    game = table.game()
    assert (game["status"], game["names"], watcher.posts) == ("ended", ["Cy", "Ann", "Bob"], [])
    assert not [url for url in asked if re.search("/(receipt|seat|events)$", url)]
    for visitor in (ann, bob, watcher):
        visitor.has_checks(*["passed"] * 5)
        visitor.sees("This browser has checked the decks of all 3 rounds")
        visitor.is_not_warned()
    for name, wins in zip(game["names"], game["wins"], strict=True):
        expect(ann.region("Score").get_by_role("row", name=name)).to_have_text(f"{name}{wins}")


def test_the_next_round_waits_until_the_result_has_been_read(site, visit):
    table = showdown(site, "Bob", rounds=2)
    ann = visit(f"table/{table.id}", quick=False).sit("Ann")
    ann.press("Deal")
    ann.sees("Waiting for Bob to be dealt in.")
    ann.stop_the_clock().page.reload()
    ann.sees("Waiting for Bob to be dealt in.")
    table.deal()
    ann.waits_for(lambda: ann.page.clock.run_for(10) or ann.page.locator(".felt.scored").count())
    ann.sees("Round 2 is dealt in a moment.")
    ann.page.clock.run_for(4000)
    assert ann.posts.count("commit") == 1
    ann.page.clock.run_for(1100)
    ann.waits_for(lambda: ann.posts.count("commit") == 2)


def test_seventeen_seats_fit_on_a_phone(site, visit):
    table = showdown(site, players=17)
    guest = visit("nowhere", viewport=PHONE).host(table).sit("W" * 40)
    guest.press("Fill the seats with bots")
    expect(guest.button("Deal")).to_be_in_viewport()
    guest.press("Deal")
    guest.sees("The game is over.")
    expect(guest.seat(1)).to_be_in_viewport(ratio=1)
    guest.sees_round(table.game(), 1)
    assert guest.fits_the_screen()
    guest.go(f"replay/{table.id}").sees_round(table.game(), 1)
    assert guest.fits_the_screen()


def test_a_game_is_played_by_keyboard_alone_and_announced(site, visit):
    table = showdown(site, "Bob")
    ann = visit(f"table/{table.id}", viewport=LAPTOP)
    keys = ann.page.keyboard
    expect(ann.button("Take a seat")).to_be_enabled()
    for _ in ("home", "lobby", "API", "name"):
        keys.press("Tab")
    keys.type("Ann\n")
    expect(ann.button("Deal")).to_be_focused()
    expect(ann.button("Deal")).to_be_enabled()
    keys.press("Enter")
    ann.sees("Waiting for Bob to be dealt in.")
    assert ann.page.evaluate("scrollY") == 0
    table.deal()
    ann.sees_round(table.game(), 1)
    announced = ann.region("The card table").locator("[aria-live=polite]")
    expect(announced).to_contain_text("You hold {}, {} and {}.".format(*ann.hands()[1]))


@pytest.mark.parametrize("gap", [120, 350])
def test_a_double_tap_is_one_move(site, visit, gap):
    table = BettingTable(site.http, rounds=3)
    ann = visit(f"table/{table.id}", **TOUCH).sit("Ann")
    table.host("bots", count=1)
    ann.tap_twice(ann.button("Deal"), gap)
    expect(ann.choices).to_have_text(["Look", "Fold", "Bet 10", "Raise 20", "Show 10"])
    assert ann.posts == ["seats", "commit", "reveal"]
    # The bot answers at once, and the same button is there again.
    ann.tap_twice(ann.button("Bet 10"), gap)
    ann.page.wait_for_timeout(200)
    assert ann.posts.count("act") == 1


SWAPPING_BUTTONS = """() => {
    const swap = (label) => {
        const button = Object.assign(document.createElement("button"), { textContent: label });
        button.onclick = () => swap(String(presses.push(label)));
        document.querySelector("main").replaceChildren(button);
    };
    window.presses = [];
    swap("0");
}"""


def test_anywhere_on_the_page_a_second_tap_misses_what_the_first_put_there(visit):
    guest = visit("nowhere", **TOUCH)
    guest.sees("Nothing to show")
    guest.stop_the_clock().page.evaluate(SWAPPING_BUTTONS)
    guest.tap_twice(guest.button("0"), 120)
    assert guest.page.evaluate("presses") == ["0"]
    guest.page.clock.run_for(600)
    guest.button("1").tap()
    assert guest.page.evaluate("presses") == ["0", "1"]


def test_a_button_that_changes_under_a_finger_does_not_act(betting):
    table, ann = betting
    ann.choose("Bet 10")
    ann.sees("Bob to play.")
    ann.button("Fold").hover(force=True)
    ann.page.mouse.down()
    table.act("Bob", "bet")
    expect(ann.button("Fold")).to_be_enabled()
    ann.page.mouse.up()
    ann.choose("Look")
    ann.sees("You hold")
    assert [move["action"] for move in table.data_of("PlayerActed")] == ["bet", "bet", "look"]


# After a drawing that seems to have taken minutes, the page rests from drawing.
DRAW_SLOWLY = """() => {
    let now = performance.now();
    performance.now = () => (now += 100_000);
    dispatchEvent(new Event("storage"));
    delete performance.now;
}"""


@pytest.mark.parametrize(("news", "taken"), [("close", ["fold"]), ("look", ["look", "bet"])])
def test_news_that_is_not_yet_drawn_stops_a_tap_only_if_it_is_of_the_round(betting, news, taken):
    table, ann = betting
    expect(ann.button("Fold")).to_be_enabled()
    ann.page.evaluate(DRAW_SLOWLY)
    game = table.host("close") if news == "close" else table.act("Bob", "look")
    seen = f"JSON.parse(localStorage['threecard/table/{table.id}/seen']).seq"
    ann.waits_for(lambda: ann.page.evaluate(seen) == game["seq"])
    ann.choose("Fold")
    if news == "look":
        ann.choose("Bet 10")
    ann.waits_for(lambda: [move["action"] for move in table.data_of("PlayerActed")] == taken)


COUNT_FLIGHTS = """
    window.flights = [];
    const animate = Element.prototype.animate;
    Element.prototype.animate = function (...how) {
        flights.push(document.querySelectorAll(".card").length);
        return animate.apply(this, how);
    };
    undefined
"""


def test_cards_fly_one_at_a_time_unless_motion_is_reduced(site, visit):
    table = showdown(site, "Ann", "Bob", rounds=2)
    watcher = visit(f"table/{table.id}", reduced_motion="reduce")
    watcher.sees("You are watching.")
    watcher.page.evaluate(COUNT_FLIGHTS)
    table.deal()
    watcher.sees_round(table.game(), 1)
    assert watcher.page.evaluate("flights") == []

    watcher.page.emulate_media(reduced_motion="no-preference")
    table.deal()
    watcher.sees_round(table.game(), 2)
    assert watcher.page.evaluate("flights") == [1, 2, 3, 4, 5, 6]


def test_a_watcher_is_given_time_for_each_round_of_a_quick_game(site, visit):
    table = showdown(site, "Ann", "Bob", rounds=3)
    watcher = visit("nowhere", quick=False).stop_the_clock().go(f"table/{table.id}")
    watcher.sees("You are watching.")
    for _ in range(3):
        table.deal()
    advice = watcher.page.locator(".status", has_text="Catching up")
    watcher.waits_for(lambda: watcher.page.clock.run_for(1) or advice.count())
    game = table.game()
    watcher.sees_round(game, 1)
    watcher.page.clock.run_for(2500)
    watcher.sees_round(game, 1)
    watcher.page.clock.run_for(1000)
    watcher.sees_round(game, 2)
    watcher.press("Skip to now")
    watcher.sees_round(game, 3)


def test_on_plain_http_a_key_from_an_earlier_release_signs_every_move(site, visit):
    key = Ed25519PrivateKey.generate()
    public = key.public_key().public_bytes_raw()
    x, d = (urlsafe_b64encode(it).decode().rstrip("=") for it in (public, key.private_bytes_raw()))
    stored = {"kty": "OKP", "crv": "Ed25519", "x": x, "d": d}
    table = BettingTable(site.http, "Bob")
    ann = visit(f"table/{table.id}", url=f"http://{FAR_HOST}:{site.port}")
    assert ann.page.evaluate("crypto.subtle") is None
    ann.remember("keys/Ann", stored)
    table.deal(ann.sit("Ann"))
    table.act("Bob", "bet")
    ann.choose("Look")
    ann.choose("Fold")
    ann.sees("The game is over.")
    game = answer(site.http.get(f"{table.path}/replay"))
    assert game["ok"] and game["seats"][1]["key"] == public.hex()
    expect(ann.seat(1)).to_contain_text("unsigned")
    expect(ann.seat(2)).not_to_contain_text("unsigned")
    ann.has_checks(*["passed"] * 5)
    ann.is_not_warned()
    ann.stop_the_clock().press("Copy")  # It says so only for a moment.
    ann.sees("Copied.")


def test_safari_16_has_all_that_the_page_uses_and_an_older_browser_is_told(site, visit):
    table = showdown(site, "Bob")
    ann = visit("nowhere")
    ann.context.add_init_script(
        """delete AbortSignal.any; delete URLSearchParams.prototype.size; delete Object.groupBy;
        delete Map.groupBy; delete Promise.withResolvers; delete Set.prototype.union;
        for (const name of ["map", "filter", "some", "find"]) delete Iterator.prototype[name];
        """
    )
    ann.page.reload()
    table.deal(ann.go(f"table/{table.id}").sit("Ann"))
    ann.sees_round(table.game(), 1)
    ann.go(f"replay/{table.id}").sees_round(table.game(), 1)
    ann.go("").sees("Ann")
    ann.is_not_warned()

    ann.context.add_init_script("delete Array.prototype.toSorted")
    ann.page.reload()
    expect(ann.page.locator("main")).to_have_text(re.compile("^This browser is too old.*Safari 16"))


def test_a_refused_name_is_explained_and_another_can_be_tried(site, visit):
    table = showdown(site, "Ann")
    guest = visit(f"table/{table.id}")
    refusals = {"x" * 41: "at most 40 characters", "\u200b": "can be seen", "Ann": '"Ann" is taken'}
    for name, reason in refusals.items():
        guest.type("Your name", name)
        guest.press("Take a seat")
        guest.is_warned(reason)
    guest.sit("Bob").is_not_warned()


def test_blank_and_right_to_left_names_work_and_a_lost_race_is_explained(site, visit):
    table = BettingTable(site.http, "Guest", "דוד!", players=4)
    guest, late = visit(f"table/{table.id}"), visit(f"table/{table.id}")
    guest.press("Take a seat")
    expect(guest.seat(3)).to_contain_text("Guest 2")
    guest.press("Deal")
    guest.sees("Waiting for Guest and \u2068דוד!\u2069 to be dealt in.")

    def lose_the_race(route):
        table.seat("Quick")
        route.continue_()

    late.page.route("**/seats", lose_the_race)
    late.type("Your name", "Late")
    late.press("Take a seat")
    late.is_warned(re.compile("seats? (is|are) taken|full"))
    expect(late.button("Take a seat")).to_be_hidden()


def test_a_browser_that_can_store_nothing_says_so_and_takes_no_seat(site, visit):
    guest = visit(f"table/{showdown(site).id}")
    guest.page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    guest.press("Take a seat")
    guest.is_warned("cannot keep a seat or a seed")
    assert guest.posts == []


def test_going_in_mid_round_is_warned_of_and_cleared_data_is_explained(betting):
    table, ann = betting
    asked = []
    ann.page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    ann.page.get_by_role("link", name="Lobby").click()
    assert "You are in round 1" in ann.waits_for(lambda: asked)[0]
    assert ann.game_id == table.id

    ann.choices.first.evaluate("(look) => { localStorage.clear(); look.click(); }")
    ann.is_warned("This site’s data was cleared")
    ann.sees("You are watching.")


def test_hostile_names_and_reasons_stay_text_in_every_view(site, visit):
    table = showdown(site)
    guest = visit(f"table/{table.id}").sit(HOSTILE)
    table.seat("<b>Bob</b>")
    guest.press("Deal")
    guest.sees("Waiting for <b>Bob</b> to be dealt in.")
    table.deal()
    guest.sees("The game is over.")
    void = {"by": "<b>Floor</b>", "reason": "<script>alert(2)</script>"}
    answer(site.http.post(f"{table.path}/void", json=void, headers=OPERATOR))
    expect(guest.page.locator(".caption .headline")).to_have_text("Voided")

    for route in ("", f"table/{table.id}", f"replay/{table.id}"):
        guest.go(route).sees(HOSTILE)
        if route:
            guest.sees("<b>Floor</b>")
            guest.sees("<script>alert(2)</script>")
        expect(guest.page.locator("main :is(img, b, script)")).to_have_count(0)


@pytest.mark.parametrize("viewport", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_each_screen_of_a_table_is_accessible(site, visit, viewport):
    table = BettingTable(site.http, "Bob")
    ann = visit("nowhere", viewport=viewport).host(table)
    expect(ann.button("Take a seat")).to_be_enabled()
    ann.is_accessible()
    table.deal(ann.sit("Ann"))
    table.act("Bob", "bet")
    ann.choose("Look")
    expect(ann.button("Fold")).to_be_enabled()
    ann.is_accessible()
    ann.choose("Fold")
    expect(ann.button("Rematch")).to_be_enabled()
    ann.is_accessible()


def test_a_game_that_was_dealt_away_from_a_table_is_shown_and_checked_too(site, visit):
    game = answer(site.http.post("/api/games", json={"seed": 7}, headers=OPERATOR), 201)
    watcher = visit(f"table/{game['game']}")
    watcher.sees_round(game, 1)
    watcher.has_checks("passed", "not run", "passed", "passed")
    expect(watcher.button("Rematch")).to_be_hidden()
    watcher.is_not_warned()
