"""A seated browser against a house that lies. The lies are told on the way from a real server."""

import json
import shutil
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from playwright.sync_api import expect

from tests.support.betting_tables import BettingTable
from tests.support.browsing import rehashed
from tests.support.commands import run
from tests.support.forger import canonical
from tests.support.tables import OPERATOR, answer, commitment

OTHER = commitment("another seed")
HAS_FATE = """([route, fate]) => Object.entries(localStorage).some(
    ([key, value]) => key.includes(route) && value.includes(fate))"""
FORGET_CHECKPOINTS = """Object.keys(localStorage).filter((key) => key.includes("/checkpoint/"))
    .forEach((key) => localStorage.removeItem(key))"""


class Liar:
    """It holds the house's key, and signs for any story as a log of one append."""

    def __init__(self, site):
        self.key = load_pem_private_key(Path(site.key_env["THREECARD_KEY"]).read_bytes(), None)
        self.verifier_key = site.http.get("/api/key").text.strip()
        self.origin, self.key_id, _ = self.verifier_key.split("+", 2)

    def checkpoint(self, last):
        leaf = sha256(f"\0{last['game']} {last['seq']} {last['hash']}".encode()).digest()
        body = f"{self.origin}\n1\n{b64encode(leaf).decode()}\n"
        signature = b64encode(bytes.fromhex(self.key_id) + self.key.sign(body.encode())).decode()
        return f"{body}\n— {self.origin} {signature}\n"

    def tell(self, visitor, events, signed=None, **more):
        """Load the page again, with these as the game's events. `signed` are those in the log."""
        events = rehashed(events)
        checkpoint = self.checkpoint(rehashed(signed or events)[-1])
        proof = f"c2sp.org/tlog-proof@v1\nindex 0\n\n{checkpoint}"
        update = {"events": events, "texts": [], "proof": proof, "consistency": {"proof": []}}
        page = visitor.page
        address = page.url
        page.goto(f"{visitor.url}/healthz")
        page.evaluate(FORGET_CHECKPOINTS)
        page.route("**/checkpoint", lambda route: route.fulfill(body=checkpoint))
        page.route("**/updates**", lambda route: None)
        page.route("**/updates/stream*", lambda route: None)
        page.route("**/updates?after=0&*", lambda route: route.fulfill(json=update | more))
        page.goto(address)


@pytest.fixture
def liar(site):
    return Liar(site)


@pytest.fixture
def table(site):
    return BettingTable(site.http, "Bob", play="showdown", rounds=2)


@pytest.fixture
def ann(table, visit):
    """In seat 2. Her commitment is event 5, and Bob has yet to make his."""
    visitor = visit(f"table/{table.id}").sit("Ann")
    visitor.press("Deal")
    visitor.sees("Waiting for Bob to be dealt in.")
    visitor.page.on("dialog", lambda dialog: dialog.accept())
    return visitor


def following(events, kind, **data):
    return [*events, events[-1] | {"type": kind, "data": data}]


def committed(events, player):
    return following(events, "SeedCommitted", player=player, round=1, commitment=OTHER)


def started(events):
    return following(committed(events, 1), "RoundStarted", round=1, players=[1, 2])


def saved_evidence(visitor, path):
    with visitor.page.expect_download() as download:
        visitor.press("Save the evidence")
    download.value.save_as(path)
    return json.loads(path.read_text())


def test_a_true_story_told_the_same_way_does_get_the_reveal(liar, table, ann):
    with ann.page.expect_request("**/reveal"):
        liar.tell(ann, started(table.events()))
    expect(ann.page.locator(".alarm")).to_be_empty()


@pytest.mark.parametrize("flaw", ["other events", "another key"])
def test_commitments_that_the_house_has_not_signed_for_get_no_reveal(liar, table, ann, flaw):
    if flaw == "another key":
        liar.key = Ed25519PrivateKey.generate()
    liar.tell(ann, started(table.events()), signed=flaw == "other events" and table.events())
    ann.is_warned("events that the house has not signed for")
    assert "reveal" not in ann.posts


@pytest.mark.parametrize("seq", [2, 5], ids=["the house's", "her own"])
def test_a_commitment_that_changes_is_warned_of_and_gets_no_reveal(liar, table, ann, seq):
    events = table.events()
    events[seq - 1]["data"]["commitment"] = OTHER
    liar.tell(ann, started(events))
    ann.is_warned("The server has changed history.")
    ann.sees("This browser will make no more moves here.")
    assert "reveal" not in ann.posts


def test_a_history_that_was_once_shorter_is_warned_of_for_good(liar, table, ann):
    liar.tell(ann, table.events()[:-1])
    ann.is_warned("later only 4 were shown")
    expect(ann.button("Deal")).to_be_hidden()
    ann.is_accessible()
    ann.page.unroute_all(behavior="ignoreErrors")
    ann.go(f"replay/{table.id}").sees("Event 5 of 5")
    ann.is_warned("The server has changed history.")


def test_a_second_commitment_by_the_house_gets_no_reveal(liar, table, ann):
    liar.tell(ann, started(committed(table.events(), 0)))
    ann.is_warned("Do not trust this game.")
    ann.sees("Event 6")
    assert "reveal" not in ann.posts


def test_a_commitment_made_in_the_players_name_is_warned_of(liar, table, visit):
    ann = visit(f"table/{table.id}").sit("Ann")
    ann.sees("Press Deal")
    events = committed(table.events(), 2)
    events[-1]["data"] |= {"seen": events[-2]["hash"], "signature": events[-2]["data"]["signature"]}
    liar.tell(ann, started(events))
    ann.is_warned("Do not trust this game.")
    ann.sees("did not sign this move")
    assert ann.posts == ["seats"]


def test_a_tab_that_is_behind_another_accuses_no_one(table, ann):
    ann.page.route("**/updates/stream*", lambda route: None)
    ann.page.reload()
    ann.sees("Waiting for Bob to be dealt in.")
    table.commit_all()
    first, *_, last = table.events()
    seen = {"seq": last["seq"], "hash": last["hash"], "firstHash": first["hash"]}
    ann.remember(f"table/{table.id}/seen", seen)
    expect(ann.page.locator(".alarm")).to_be_empty()
    ann.sees("Waiting for Bob to reveal.")
    ann.is_not_warned()


def test_another_tabs_move_in_a_later_round_is_not_missed_in_this_one(betting):
    table, ann = betting
    ann.choose("Bet")
    ann.sees("Bob to play.")
    data = {"player": 1, "round": 2, "turn": 1, "action": "fold", "cost": 0}
    move = {"type": "PlayerActed", "data": data, "fate": "accepted"}
    ann.remember(f"table/{table.id}/move/1/act/2/1/fold///", move)
    table.act("Bob", "bet")
    ann.sees("Your turn.")
    ann.is_not_warned()


def test_a_game_that_vanishes_is_noted_without_accusation_until_the_seat_is_forgotten(ann):
    ann.page.route("**/updates?*", lambda route: route.fulfill(status=404, json={"detail": "No."}))
    ann.page.reload()
    ann.is_warned("a game of this number that the server no longer shows")
    expect(ann.page.locator(".alarm")).to_be_empty()
    ann.page.unroute("**/updates?*")
    ann.press("Forget my seat and what I saw")
    ann.sees("You are watching.")
    ann.is_not_warned()


@pytest.mark.parametrize(
    ("reply", "fate", "kind", "words"),
    [
        ({"json": {"seq": 9}}, "accepted", "alarm", "accepted a reveal for Ann in round 1, and"),
        ({"status": 409, "json": {}}, "refused", "alarm", "well before the deadline"),
        (None, "sent", "doubt", "Your reveal in round 1 got no answer before the deadline"),
    ],
)
def test_a_reveal_that_is_logged_as_withheld(site, table, ann, reply, fate, kind, words):
    ann.page.route("**/reveal", lambda route: reply and route.fulfill(**reply))
    table.commit_all()
    ann.page.wait_for_function(HAS_FATE, arg=["/reveal/", fate])
    table.reveal_all()
    site.skip(31)
    expect(ann.page.locator(f".{kind}").filter(has_text=words)).to_be_visible()
    expect(ann.page.locator(".alarm:not(:empty)")).to_have_count(int(kind == "alarm"))
    assert ann.posts.count("commit") == 1


def test_seats_that_keep_withholding_stop_the_dealing(site, visit):
    table = BettingTable(site.http, "Bob", "Cy", play="showdown", players=3, rounds=20)
    ann = visit(f"table/{table.id}").sit("Ann")
    ann.press("Deal")
    for quitter, other in [("Bob", "Cy"), ("Cy", "Bob")] * 2 + [("Bob", "Cy")]:
        ann.is_not_warned()
        table.commit_all()
        ann.waits_for(lambda: table.game()["phase"] == "reveal")
        table.move(other, "reveal", seed=table.seeds[other])
        table.move(quitter, "leave")
        ann.waits_for(lambda: table.game()["phase"] == "commit")
        table.move(quitter, "return")
    ann.is_warned("held back their part of the shuffle far more often")
    ann.sees("You are sitting out.")
    assert ann.posts.count("commit") == 5
    ann.press("Dismiss")
    ann.press("Deal me in")
    ann.sees("Waiting for Bob and Cy to be dealt in.")


def test_false_cards_are_caught_at_disclosure_and_proved(site, liar, betting, tmp_path):
    table, ann = betting
    deal = next(event["hash"] for event in table.events() if event["type"] == "RoundStarted")

    def lie(route):
        update = route.fetch().json()
        if held := update["seat"]["hand"]:
            cards = [card for card in ("AS", "AH", "AD", "AC", "KS", "KH") if card not in held][:3]
            hand = {"cards": cards, "deal": deal, "game": table.id, "player": 1, "round": 1}
            message = "threecard-hand-v2\n" + canonical(hand | {"origin": liar.origin})
            signatures = {"1": liar.key.sign(message.encode()).hex()}
            update["seat"] |= {"hand": cards, "signatures": signatures}
        route.fulfill(json=update)

    # With no stream to be had, the page polls, and a poll can be rewritten.
    ann.page.route("**/updates/stream*", lambda route: route.fulfill(status=429, json={}))
    ann.page.route("**/updates?*", lie)
    with ann.page.expect_request("**/updates?*"):
        ann.page.evaluate("dispatchEvent(new Event('online'))")
    ann.choose("Look")
    ann.sees("You hold")
    ann.press("Sit out")
    ann.choose("Fold")
    ann.sees("Bob wins")
    ann.is_not_warned()
    table.host("close")
    ann.is_warned("In round 1 the house said that Ann held")
    ann.page.unroute_all(behavior="ignoreErrors")
    ann.page.reload()
    saved_evidence(ann, tmp_path / "a.evidence.json")
    verdict = run("verify", "a.evidence.json", "--key", liar.verifier_key, "--json", expect=1).json
    assert len(verdict["findings"]) == 1 and "hand" in verdict["findings"][0]["problem"]


def test_a_move_that_is_accepted_and_left_out_is_caught_and_kept(betting, tmp_path):
    table, ann = betting
    ann.page.route("**/act", lambda route: route.fulfill(json={"seq": 99}))
    ann.choose("Bet")
    ann.page.wait_for_function(HAS_FATE, arg=["/act/", "accepted"])
    ann.is_not_warned()
    table.move("Bob", "leave")
    ann.is_warned("The server accepted a move “bet” for Ann in round 1, and then left it out")
    evidence = saved_evidence(ann, tmp_path / "a.evidence.json")
    (bet,) = (move for move in evidence["moves"] if move["type"] == "PlayerActed")
    assert (bet["fate"], bet["data"]["cost"]) == ("accepted", 10)
    assert "PlayerLeft" in evidence["log"]


def test_a_false_payout_is_never_shown_and_undisclosed_decks_are_reported(site, liar, betting):
    table, ann = betting
    ann.press("Sit out")
    ann.choose("Fold")
    ann.sees("Bob wins")
    true = table.events()
    events = json.loads(json.dumps(true))
    next(event for event in events if event["type"] == "RoundSettled")["data"]["gains"] = [10, -10]
    ann.page.goto(f"{site.url}/healthz")
    ann.page.evaluate("localStorage.clear()")
    liar.tell(ann.go(f"table/{table.id}"), events)
    ann.is_warned("Do not trust this game.")
    expect(ann.page.locator(".winner")).to_have_count(0)
    liar.tell(ann, true[: [event["type"] for event in true].index("RoundSettled")])
    ann.is_warned("is missing")
    liar.tell(ann, following(true, "GameAbandoned", waiting_for=[2], seed=None))
    ann.sees("The house never disclosed the decks of 1 round")


def test_a_house_that_goes_back_or_changes_its_key_is_not_played_at(serve, visit, tmp_path):
    folder = tmp_path / "house"
    folder.mkdir()
    env = {"XDG_DATA_HOME": str(folder), "THREECARD_KEY": str(folder / "key.pem")}
    server = serve(str(folder / "store.db"), env=env)

    def restarted(change):
        ann.page.goto("about:blank")
        server.kill()
        change()
        server.start()

    def put_back():
        shutil.rmtree(folder)
        shutil.copytree(tmp_path / "backup", folder)

    def key_at_a_new_table():
        table = BettingTable(server.http)
        ann.go(f"table/{table.id}").sit("Ann")
        return table.game()["seats"][0]["key"]

    ann = visit("nowhere", url=server.url)
    first_key = key_at_a_new_table()
    restarted(lambda: shutil.copytree(folder, tmp_path / "backup"))
    answer(server.http.post("/api/games", headers=OPERATOR), 201)
    assert key_at_a_new_table() == first_key
    ann.is_not_warned()

    # The house's own memory of its log goes back with it, so only its players can tell.
    restarted(put_back)
    ann.go("table/1").is_warned("This house has gone back on its word.")
    ann.sees("To play here, first clear the notice above.")
    evidence = saved_evidence(ann, tmp_path / "house.evidence.json")
    assert [note.split("\n")[1] for note in evidence["checkpoints"]] == ["5", "2"]
    ann.press("Trust this house from now on")
    ann.sees("Waiting for 1 more player.")

    restarted(lambda: (shutil.rmtree(folder), folder.mkdir()))
    ann.go("").is_warned("it signs with another key")
    ann.sees("Three cards, dealt fairly")
    ann.is_accessible()
    ann.press("Trust this house from now on")
    BettingTable(server.http)
    assert key_at_a_new_table() != first_key
