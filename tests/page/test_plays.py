"""The games with decisions, played through the page in Chromium against a real server."""

import re
import sqlite3
from base64 import b64decode
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from playwright.sync_api import expect

from tests.support.betting_tables import BettingTable
from tests.support.browsing import PHONE, TOUCH, spoken
from tests.support.tables import RANKS, answer, commitment, shuffled


def replay_of(site, visitor):
    return answer(site.http.get(f"/api/games/{visitor.game_id}/replay"))


def cards_at(visitor, seat):
    return visitor.seat(seat).locator(".card")


def test_teen_patti_against_bots_is_two_taps_away_on_a_phone(site, visit):
    guest = visit(**TOUCH)
    expect(guest.button("Play against bots")).to_be_in_viewport(ratio=1)
    guest.button("Play against bots").tap()
    guest.button("Deal").tap()
    guest.sees("Pot 40")
    expect(guest.page.locator(".seat .back")).to_have_count(12)
    expect(guest.choices).to_have_text(["Look", "Fold", "Bet 10", "Raise 20"])
    expect(guest.page.get_by_role("timer")).to_contain_text("Then you fold and sit out.")

    guest.choose("Look")
    expect(guest.choices).to_have_text(["Fold", "Bet 20", "Raise 40"])
    expect(guest.page.locator(".advice")).to_contain_text(re.compile(r"beats about \d+% of hands"))
    told = guest.hands()
    guest.confirm("End the table")
    guest.page.evaluate("scrollTo(0, 0)")
    guest.play_out_the_round(guest.has_the_table_in_view)
    guest.sees("This browser has checked the round’s deck, and found no fault.")

    game = replay_of(site, guest)
    assert game["ok"] and game["play"] == "teen-patti"
    assert told == [list(map(spoken, game["rounds"][0]["hands"][0])), [], [], []]
    assert [seat["bot"] for seat in game["seats"]] == [False, True, True, True]
    assert [bool(seat["key"]) for seat in game["seats"]] == [True, False, False, False]
    for seat, chips in enumerate(game["chips"], 1):
        expect(guest.seat(seat).locator(".score")).to_have_text(f"{chips:,}")
    guest.has_checks(*["passed"] * 8)
    guest.is_not_warned()


@pytest.mark.parametrize(
    ("rules", "play"),
    [
        ("muflis", "brag"),
        (None, "three-card-poker"),
        ("flush", "showdown"),
    ],
)
def test_each_other_play_against_five_bots_fits_a_phone(site, visit, rules, play):
    guest = visit("nowhere", viewport=PHONE)
    table = BettingTable(site.http, play=play, players=6, **{"rules": rules} if rules else {})
    guest.host(table).sit("Ann")
    table.host("bots", count=5)
    if not rules:
        guest.type("Ante", 501)
        guest.press("Deal")
        guest.is_warned("The ante must be a whole number from 1 to 500.")
        guest.type("Ante", 25)
        guest.type("Pair Plus", 5)
    guest.press("Deal")
    guest.play_out_the_round(guest.has_the_table_in_view)
    guest.sees("The game is over.")
    guest.has_the_table_in_view()

    game = replay_of(site, guest)
    (result,) = game["rounds"]
    assert (game["ok"], game["play"], game["rules"]["name"]) == (True, play, rules or play)
    assert guest.hands() == [list(map(spoken, hand)) for hand in result["hands"]]
    if not rules:
        paid = [(step["action"], step["cost"]) for step in result["actions"] if step["player"] == 1]
        assert paid == [("ante", 25), ("pair-plus", 5), ("play", 25)]
        dealers = guest.page.get_by_role("group", name="Dealer").locator(".card")
        assert [card.get_attribute("aria-label") for card in dealers.all()] == [
            spoken(card) for card in result["dealer"]
        ]
    guest.is_not_warned()


def test_a_sideshow_shows_the_two_hands_to_those_two_alone(site, visit):
    table = BettingTable(site.http, players=3)
    ann = visit(f"table/{table.id}").sit("Ann")
    watcher = visit(f"table/{table.id}")
    table.seat("Bob")
    table.seat("Cy")
    table.deal(ann)
    ann.choose("Look")
    ann.choose("Bet 20")
    watcher.sees("Bob to play.")
    expect(watcher.seat(2)).to_contain_text("unsigned")
    table.act("Bob", "look")
    table.act("Cy", "look")
    table.act("Bob", "sideshow")

    ann.sees("Bob pays 20 to ask you for a sideshow. Your turn.")
    expect(ann.choices).to_have_text(["Refuse", "Accept"])
    expect(ann.page.get_by_role("timer")).to_contain_text("Then you refuse")
    ann.choose("Accept")
    expect(cards_at(ann, 2)).to_have_count(3)
    assert ann.hands()[1:] == [list(map(spoken, table.hand_of("Bob"))), []]
    expect(watcher.page.locator(".status")).to_have_text(re.compile("los.*Cy to play."))
    assert watcher.hands() == [[], [], []]


def test_a_short_stack_goes_all_in_and_plays_for_the_first_pot(site, visit):
    table = BettingTable(site.http, players=3, chips=25)
    ann = visit(f"table/{table.id}").sit("Ann")
    table.seat("Bob")
    table.seat("Cy")
    table.deal(ann)
    ann.choose("Look")
    ann.choose("Bet 15 all in")
    expect(ann.seat(1)).to_contain_text("all in")
    table.act("Bob", "bet")
    ann.sees("You are all in.")
    ann.sees("Pot 55")


def test_unshown_hands_stay_face_down_until_the_table_ends_and_a_greyed_show_says_why(betting):
    table, ann = betting
    ann.choose("Look")
    ann.sees("No show: Bob is blind.")
    expect(ann.button("Show")).to_be_disabled()
    ann.press("Sit out")
    ann.choose("Fold")
    ann.sees("Bob wins")
    expect(ann.seat(2).locator(".back")).to_have_count(3)
    expect(cards_at(ann, 1)).to_have_count(3)
    assert table.game()["rounds"][0]["hands"] == [None, None]

    table.host("close")
    ann.sees("This browser has checked the round’s deck, and found no fault.")
    assert ann.hands() == [list(map(spoken, hand)) for hand in table.game()["rounds"][0]["hands"]]
    ann.sees("They are the cards that the disclosed decks give, up to round 1.")


def house_seed(site, table):
    """A test has the store and the house's key, so it can unseal what no player can."""
    key = load_pem_private_key(Path(site.key_env["THREECARD_KEY"]).read_bytes(), None)
    derived = HKDF(SHA256(), 32, None, b"threecard house seeds").derive(key.private_bytes_raw())
    with closing(sqlite3.connect(site.db)) as store:
        [(kept,)] = store.execute("SELECT seed FROM house_seeds WHERE game_id = ?", [table.id])
    sealed = b64decode(kept.removeprefix("sealed:"))
    return AESGCM(derived).decrypt(sealed[:12], sealed[12:], None).hex()


def rig_the_deal(site, table, visitor, is_wanted):
    """Plant the seed that gives the lone player and the dealer the hands that are wanted."""
    house = house_seed(site, table)
    decks = ((seed, shuffled(house, seed)) for seed in map(commitment, map(str, count())))
    seed = next(seed for seed, deck in decks if is_wanted(deck[0:6:2], deck[1:6:2]))
    visitor.remember(f"table/{table.id}/seed/{table.game()['round']}/{commitment(seed)}", seed)


def kind_of(hand):
    low, middle, high = sorted(RANKS.index(card[:-1]) for card in hand)
    is_flush = len({card[-1] for card in hand}) == 1
    is_straight = (middle - low, high - middle) == (1, 1) or (low, middle, high) == (0, 1, 12)
    if is_flush or is_straight:
        return "straight flush" if is_flush and is_straight else "other"
    if low == high:
        return "three of a kind"
    return "below queen" if low < middle < high < RANKS.index("Q") else "other"


def test_pair_plus_pays_its_two_top_prizes_and_a_loss_is_told_by_wager(site, visit):
    table = BettingTable(site.http, play="three-card-poker", players=1, rounds=3)
    solo = visit(f"table/{table.id}", quick=False).sit("Solo")
    # The dealer never qualifies, so the ante of 10 wins and the play is returned.
    rounds = [
        ("straight flush", 5, 10 + 5 * 10 + 40 * 5, "Pair Plus wins 200"),
        ("three of a kind", 5, 10 + 4 * 10 + 30 * 5, "Pair Plus wins 150"),
        ("below queen", 500, 10 - 500, "Pair Plus loses 500"),
    ]
    chips = 1000
    for kind, pair_plus, gain, words in rounds:
        solo.type("Pair Plus", pair_plus)
        rig_the_deal(
            site,
            table,
            solo,
            lambda *hands, kind=kind: list(map(kind_of, hands)) == [kind, "below queen"],
        )
        solo.press("Deal")
        solo.choose("Play 10")
        chips += gain
        expect(solo.seat(1).locator(".score")).to_have_text(f"{chips:,}")
        expect(solo.page.locator(".caption")).to_contain_text(words)
    assert table.game()["chips"] == [chips] == [970]
    expect(solo.page.locator(".caption")).not_to_contain_text("wins the game")
    expect(solo.page.locator(".champion, .winner")).to_have_count(0)


WEIGH = """async ([presets, hands]) => {
    const { Strength } = await import("./static/play/strength.js");
    return hands.map(([name, hand]) => {
        const rules = presets.find((each) => each.name === name);
        const strength = new Strength({ hand_size: 3, decks: 1, jokers: 0 }, rules);
        return strength.shareBeaten(strength.judge(hand.split(" ")));
    });
}"""


def test_a_hand_is_weighed_under_the_tables_rules(site, visit):
    hands = [["teen-patti", "2C 2D 3H"], ["muflis", "AS KS JD"]]
    shares = visit("nowhere").page.evaluate(WEIGH, [answer(site.http.get("/api/rules")), hands])
    # Of 22,100 hands, 16,440 are high cards. The estimate's standard error is 0.007.
    assert shares == pytest.approx([0.744, 0.256], abs=0.05)
