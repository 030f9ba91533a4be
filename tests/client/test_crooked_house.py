"""A player against a house that forges its log, its cards or its deadlines, or is only unlucky."""

import json
import re
import threading
from datetime import datetime, timedelta
from itertools import repeat
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.client.players import curious, opponents
from tests.support.commands import run
from tests.support.crooked_house import CrookedHouse, as_json, canonical, refusal
from tests.support.tables import commitment, eventually
from threecard import CheckFailed, Client, Player, Unavailable, verify

BETTER_SEED = "5" * 64


@pytest.fixture
def fake_clock(monkeypatch):
    """A house's clock is moved on here, and the player's own must not be held against that."""
    monkeypatch.setattr("threecard.client.conduct._LEEWAY_SECONDS", 130)
    monkeypatch.setattr("threecard.client.conduct._STONEWALL_SECONDS", 0.1)


def dealers_table(client, **settings):
    return client.open_table(play="three-card-poker", players=1, **settings).game


def seated(house, client, **how):
    player = Player(client, "Ann", **{"decide": curious} | how)
    player.sit(house.game)
    return player


def accusation(house, *rivals, **how):
    with house, Client(house.url) as client:
        player, others = seated(house, client), opponents(house.server, house.game, *rivals, **how)
        with others, pytest.raises(CheckFailed) as caught:
            list(player.play())
    return str(caught.value), player


def other_than(cards):
    return ["AS", "AH", "AD"] if cards != ["AS", "AH", "AD"] else ["2S", "2H", "2D"]


def first(events, kind, **data):
    """The data of the first such event, or a stand-in if there is none yet."""
    found = (each["data"] for each in events if each["type"] == kind)
    return next((each for each in found if each.items() >= data.items()), {})


def after_last(events, seconds, kind, **data):
    at = datetime.fromisoformat(events[-1]["at"]) + timedelta(seconds=seconds)
    at = at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"at": at, "type": kind, "data": data}


class CheatsOnceItHasTheSeed(CrookedHouse):
    def history(self, events):
        return (self.cheat(events) if self.sent_to("reveal") else None) or events


class SwapsItsSeed(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        first(events, "DeckShuffled")["seed"] = BETTER_SEED


class SwapsItsCommitment(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        first(events, "SeedCommitted")["commitment"] = commitment(BETTER_SEED)


class SwapsThePlayersSeed(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        first(events, "SeedRevealed")["seed"] = BETTER_SEED


class SwapsACard(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        first(events, "CardDealt")["card"] = first(events, "CardDealt", player=0).get("card")


class NamesTheWrongWinner(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        ending = first(events, "GameEnded")
        ending["winners"] = [] if ending.get("winners") else [1]


class ForksItsLog(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        self.leaves[0] = b"yet another game"


class RollsTheTableBack(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        return events[:3]


class SignsWithAnotherKey(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        self.signer = Ed25519PrivateKey.generate()


class HidesInALaterFormat(CheatsOnceItHasTheSeed):
    def cheat(self, events):
        events[0]["data"] |= {"format": 4, "anything": "goes"}


class LosesTheGame(CrookedHouse):
    def reveal(self, request):
        self.updates = self.receipt = lambda _: refusal(404, "There is no game 2.\x1b[2J")
        return self.updates(request)


class SeatsSomeoneElse(CrookedHouse):
    def seats(self, request):
        request.content = canonical({"name": "Cy"})
        request.headers.replace_header("Content-Length", str(len(request.content)))
        return self.honestly(request)


class TellsWrongCards(CrookedHouse):
    def tell(self, told):
        if told["hand"]:
            told["hand"] = self.lie = self.instead_of(told["hand"])
            told["signatures"]["1"] = self.signature_on(told["round"], 1, self.lie)

    instead_of = staticmethod(other_than)


class ShowsWrongCards(TellsWrongCards):
    lie = None

    def tell(self, told):
        for seat, cards in told["shown"].items():
            told["shown"][seat] = self.lie = other_than(cards)
            told["signatures"][seat] = self.signature_on(told["round"], int(seat), self.lie)


class TellsNoRealCards(TellsWrongCards):
    instead_of = staticmethod(lambda cards: ["AS", "AS", "\x1b[2J"])


class DoesNotSignCards(TellsWrongCards):
    def tell(self, told):
        told["signatures"] = {}


class WithholdsCards(TellsWrongCards):
    def tell(self, told):
        told["hand"] = None


class RaisesTheAnte(CrookedHouse):
    def history(self, events):
        for event in events:
            if "ante" in event["data"]:
                event["data"]["ante"] += 1
        return events


class DropsMoves(CrookedHouse):
    """It gives one route this answer, or hangs up. After enough tries, it lets the time run out."""

    def __init__(self, server, game, route, answer, tries, seconds):
        super().__init__(server, game)
        self.route, self.answer, self.tries, self.seconds = route, answer, tries, seconds
        self.dropped = 0
        setattr(self, route, self.drop)

    def drop(self, request):
        """Once the others have revealed, so that this player alone is awaited."""
        path = f"/api/games/{self.game}"
        eventually(lambda: self.server.http.get(path).json()["waiting_for"] == [1])
        self.dropped += 1
        return self.answer

    def history(self, events):
        if self.dropped < self.tries:
            return events
        missed = after_last(events, self.seconds, "DeadlineMissed", round=1, waiting_for=[1])
        if self.route == "reveal":  # As the turn's clock began, with RoundStarted.
            began = events[: [each["type"] for each in events].index("RoundStarted") + 1]
            missed["at"] = after_last(began, self.seconds, "")["at"]
        return [*events, missed]


def dropping(server, client, *how):
    table = client.open_table(play="brag", players=3, timeout=120, deal_timeout=120).game
    return DropsMoves(server, table, *how)


def test_the_same_house_is_believed_when_it_is_honest(server, client):
    with CrookedHouse(server, dealers_table(client)) as house:
        game = run("join", house.url, house.game, "--name", "Ann", "--bot", "--json").json
    (receipt,) = Path().iterdir()
    assert game["rounds"][0]["hands"] == client.game(house.game).rounds[0].hands
    assert verify(receipt, key=house.verifier).game.status == "ended"


@pytest.mark.parametrize(
    ("cheat", "said"),
    [
        (SwapsItsSeed, "does not match the commitment of the house"),
        (SwapsACard, "does not verify"),
        (ForksItsLog, "is not shown to extend"),
        (RollsTheTableBack, "signed 5 events of this game, and now shows only 3"),
    ],
)
def test_join_exits_1_says_what_happened_and_keeps_the_evidence(server, client, cheat, said):
    with cheat(server, dealers_table(client)) as house:
        command = "join", house.url, house.game, "--name", "Ann", "--bot", "--receipt", "my.jsonl"
        result = run(*command, expect=1)
    assert said in result.stderr and "Verified" not in result.stdout
    assert "my.jsonl, my.disputed.jsonl, my.evidence.json" in result.stderr
    assert verify("my.jsonl", key=house.verifier).game.status == "open"
    evidence = json.loads(Path("my.evidence.json").read_text())
    assert evidence["key"] == house.verifier and said in evidence["problem"]
    assert (evidence["log"], evidence["checkpoints"]) == ("my.disputed.jsonl", ["my.jsonl"])
    assert commitment(evidence["seeds"]["1"]) == house.sent_to("commit")[0]["commitment"]
    if cheat in (SwapsItsSeed, SwapsACard):
        run("verify", "my.evidence.json", "--key", house.verifier, expect=1)


def test_a_table_that_is_not_the_one_asked_for_gets_no_player(server, client):
    class OpensAnother(CrookedHouse):
        def games(self, request):
            return as_json([])

        def tables(self, request):
            return as_json(self.server.http.get(f"/api/games/{self.game}").json())

    with OpensAnother(server, client.open_table().game) as house, Client(house.url) as through:
        for wish in ({"rounds": 3}, {"rules": {"name": "basic", "categories": ["high card"]}}):
            with pytest.raises(CheckFailed, match=f"asked for: {next(iter(wish))}"):
                Player(through, "Ann").sit(**wish)
    assert house.sent_to("seats") == []


def test_a_seed_is_not_revealed_on_the_word_of_an_unsigned_update(server, client):
    class DoesNotSignTheDeal(CrookedHouse):
        def update(self, *request):
            update = super().update(*request)
            if not first(update["events"], "RoundStarted"):
                self.proof = update["proof"]
            return update | {"proof": self.proof}

    house = DoesNotSignTheDeal(server, dealers_table(client))
    assert "does not verify" in accusation(house)[0] and house.sent_to("reveal") == []


def test_wrong_cards_end_join_with_a_receipt_that_proves_them_wrong(server, client):
    with TellsWrongCards(server, dealers_table(client)) as house:
        result = run("join", house.url, house.game, "--name", "Ann", "--bot", expect=1)
    assert f"Your cards: {' '.join(house.lie)}" in result.stdout and "Verified" not in result.stdout
    assert "told you the wrong cards" in result.stderr

    stem = f"receipt-{house.game}-1"
    (finding,) = verify(f"{stem}.disputed.jsonl", key=house.verifier).findings
    assert finding.problem == "wrong-hand"
    assert verify(f"{stem}.jsonl", key=house.verifier).game.phase == "act"
    assert "wrong-hand" in run("verify", f"{stem}.evidence.json", "--json", expect=1).stdout
    assert json.loads(Path(f"{stem}.evidence.json").read_text())["hands"][0]["cards"] == house.lie


def test_wrong_cards_in_a_sideshow_are_proved_too(server, client):
    house = ShowsWrongCards(server, client.open_table(play="teen-patti", players=3).game)

    def obliging(seen):
        if any(step.action == "accept" for step in seen.actions):
            eventually(lambda: house.lie)  # Once the round is over, there is nothing to tell.
        return next(word for word in ("look", "accept", "show", "bet") if word in seen.options)

    _, player = accusation(house, "Bob", "Cy", decide=obliging)
    (finding,) = verify(player.disputed, key=house.verifier).findings
    assert finding.problem == "wrong-hand" and "player 1 held" not in finding.message


def test_one_who_leaves_in_mid_round_still_checks_the_cards_told(server, client):
    table = client.open_table(play="brag", players=3, disclose="round").game
    with TellsWrongCards(server, table) as house, Client(house.url) as through:
        player = seated(house, through, decide=lambda seen: "leave" if seen.hand else "look")
        with opponents(server, table, "Bob", "Cy"), pytest.raises(CheckFailed, match="wrong cards"):
            list(player.play())


def test_a_told_hand_is_held_to_the_one_shown_long_before_the_deck_is_disclosed(server, client):
    house = TellsWrongCards(server, client.open_table(play="brag", rounds=50).game)
    said, player = accusation(house, "Bob")
    verdict = verify(player.disputed, key=house.verifier)
    assert "wrong cards" in said and [each.problem for each in verdict.findings] == ["wrong-hand"]
    assert b"HandShown" in player.disputed and b"DeckShuffled" not in player.disputed


def test_one_who_left_a_sealed_table_learns_of_wrong_cards_on_coming_back(server, client):
    opened = client.open_table(play="brag", players=3, rounds=50)
    with TellsWrongCards(server, opened.game) as house, Client(house.url) as through:
        player = seated(house, through, decide=lambda seen: "leave" if seen.hand else "look")
        client.sit_out(opened.game, client.sit(opened.game, "Cy").token, 1)
        with opponents(server, opened.game, "Bob"):
            assert list(player.play())[-1].sealed == 1
        client.close_table(opened.game, opened.host_token)
        with pytest.raises(CheckFailed, match="wrong cards"):
            list(player.play())


def test_a_table_that_ends_undisclosed_is_reported_and_not_called_verified(server, client):
    class KeepsItsSeeds(CrookedHouse):
        def history(self, events):
            kinds = [each["type"] for each in events]
            if "PlayStopped" not in kinds:
                return events
            kept = events[: kinds.index("PlayStopped") + 1]
            return [*kept, after_last(kept, 0, "GameAbandoned", waiting_for=[], seed=None)]

    table = client.open_table(play="brag").game
    with KeepsItsSeeds(server, table) as house, opponents(server, table, "Bob"):
        result = run("join", house.url, table, "--name", "Ann", "--bot", expect=2)
    assert "UNVERIFIED: the house never disclosed 1 round" in result.stderr
    assert "evidence is kept" in result.stdout and "Verified" not in result.stdout


def test_an_altered_move_is_a_forgery_that_anyone_can_confirm(server, client):
    house = RaisesTheAnte(server, dealers_table(client))
    _, player = accusation(house)
    assert verify(player.disputed, key=house.verifier).findings[0].problem == "forged-move"
    assert all(request.route != "reveal" for request in house.heard)


@pytest.mark.parametrize(
    ("cheat", "said"),
    [
        (SwapsItsCommitment, "does not verify"),
        (SwapsThePlayersSeed, "does not match the commitment of player 1"),
        (NamesTheWrongWinner, "does not verify.*GameEnded"),
        (SignsWithAnotherKey, "does not verify.*sign"),
        (HidesInALaterFormat, "does not verify"),
        (LosesTheGame, r"refuses to give a receipt: There is no game 2\.\\x1b"),
        (SeatsSomeoneElse, "does not have you in seat 1"),
        (TellsNoRealCards, r"AS AS \\x1b\[2J, which is no hand"),
        (DoesNotSignCards, "has not signed that"),
        (WithholdsCards, "withholds cards"),
    ],
)
def test_a_player_catches_a_house_that(server, client, cheat, said):
    assert re.search(said, accusation(cheat(server, dealers_table(client)))[0])


@pytest.mark.parametrize("route", ["reveal", "act"])
@pytest.mark.parametrize(
    ("answer", "tries", "said"),
    [
        (as_json({"seq": 1}), 1, "it accepted the move, and then signed a log without it"),
        (refusal(409, "It is too late."), 3, "was legal and in time.*It is too late"),
        (refusal(503, "The storage is down."), 4, "was legal and in time.*storage is down"),
        (None, 4, "was legal and in time.*disconnected"),
    ],
)
def test_a_move_that_was_surely_in_time_and_is_dropped_stops_the_player(
    server, client, fake_clock, monkeypatch, route, answer, tries, said
):
    monkeypatch.setattr("threecard.client.seat._ECHO_SECONDS", 0.2)
    house = dropping(server, client, route, answer, tries, 120)
    accused, player = accusation(house, "Bob", "Cy")
    assert re.search(said, accused) and player.evidence()["last_move"]["route"] == route
    assert len({canonical(body) for body in house.sent_to(route)}) == 1
    assert verify(player.disputed, key=house.verifier).ok


@pytest.mark.parametrize("route", ["reveal", "act"])
@pytest.mark.parametrize(
    ("seconds", "said"), [(0, "by its own log you had 1[12]. s left"), (120, "of your 120")]
)
def test_a_house_that_calls_time_early_is_caught(server, client, route, seconds, said):
    house = dropping(server, client, route, refusal(409, "It is too late."), 1, seconds)
    assert re.search(said, accusation(house, "Bob", "Cy")[0])


@pytest.mark.parametrize(("status", "seconds"), [(503, 130), (429, 120)])
def test_failed_moves_are_only_a_doubt_after_an_outage_or_over_a_limit(
    server, client, fake_clock, status, seconds
):
    house = dropping(server, client, "reveal", refusal(status, "It is busy."), 4, seconds)
    with house, Client(house.url) as through:
        player = seated(house, through)
        with opponents(server, house.game, "Bob", "Cy"):
            game = next(game for game in player.play() if player.doubts)
    assert game.seats[0].state == "folded" and "It is busy" in player.doubts[0]


def test_a_house_that_refuses_a_move_and_then_does_nothing_is_caught(server, client, monkeypatch):
    monkeypatch.setattr("threecard.client.seat._OVERDUE_SECONDS", -118)
    table = dealers_table(client, timeout=120)
    house = DropsMoves(server, table, "reveal", refusal(409, "No."), 10**6, 0)
    assert "refuses your legal reveal" in accusation(house)[0]


def test_a_house_that_falls_silent_leaves_a_receipt_with_every_commitment(server, client):
    class FallsSilent(CrookedHouse):
        def reveal(self, request):
            self.updates = self.stream = lambda _: None

    house = FallsSilent(server, dealers_table(client))
    with house, Client(house.url, patience=0.2) as through:
        player = seated(house, through)
        with pytest.raises(Unavailable):
            list(player.play())
    assert verify(player.receipt, key=house.verifier).game.step == "reveal"


@pytest.mark.parametrize(
    "stand_in",
    [(404, "text/plain", b"404 page not found"), (200, "text/html", b"<h1>Back soon</h1>"), None],
)
def test_a_proxy_that_answers_for_an_absent_server_is_not_taken_for_a_cheat(
    server, client, stand_in
):
    house = CrookedHouse(server, dealers_table(client))

    def away_at_first(route, later):
        return lambda request: later(request) if house.sent_to(route)[1:] else stand_in

    for route in ("updates", "stream", "commit", "reveal", "act"):
        setattr(house, route, away_at_first(route, getattr(house, route, house.honestly)))
    with house, Client(house.url) as through:
        player = seated(house, through)
        assert list(player.play())[-1].status == "ended" and not player.doubts


def test_a_house_that_picks_decks_through_its_own_seats_loses_its_player(server, client):
    """Its two seats take turns to withhold, as they would to choose among decks."""
    table = client.open_table(play="brag", players=3, rounds=50).game
    player = Player(client, "Ann", decide=lambda seen: eventually(lambda: has_returned) and "fold")
    player.sit(table)
    tokens, has_returned = [client.sit(table, name).token for name in ("Bob", "Cy")], False
    playing = threading.Thread(target=list, args=[player.play()])
    playing.start()
    for number in range(1, 6):
        seeds = [f"{2 * number + place:064x}" for place in range(2)]
        for token, seed in zip(tokens, seeds, strict=True):
            client.commit(table, token, number, commitment(seed))
        eventually(lambda: client.game(table).waiting_for == [2, 3])
        has_returned, stays = False, number % 2
        client.reveal(table, tokens[stays], number, seeds[stays])
        client.leave(table, tokens[1 - stays])
        game, has_returned = client.come_back(table, tokens[1 - stays], number), True
        if game.waiting_for != [1]:
            client.act(table, tokens[stays], number, game.turn, "fold")
        eventually(lambda number=number: client.game(table).round > number)
    playing.join(60)
    (doubt,) = player.doubts
    assert "withheld in 5 of your last 5 rounds" in doubt
    game = client.game(table)
    assert (game.round, game.seats[0].state, len(player.seeds)) == (6, "left", 5)


def test_a_line_that_loses_requests_and_answers_accuses_no_one(server, client):
    class Lossy(CrookedHouse):
        def move(self, request):
            tries = sum(each.content == request.content for each in self.heard)
            if tries > 1:
                self.honestly(request)
            return

        commit = reveal = act = move

    with Lossy(server, dealers_table(client)) as house, Client(house.url) as through:
        player = seated(house, through)
        game = list(player.play())[-1]
    assert [step.action for step in game.rounds[0].actions] == ["ante", "pair-plus", "play"]
    assert player.doubts == []


def test_a_move_that_is_late_is_a_doubt_and_the_game_goes_on(server, client, fake_clock):
    def dawdle(seen):
        if seen.round == 1:
            server.skip(120)
            eventually(lambda: client.game(player.game_id).rounds)
        return "play"

    player = Player(client, "Ann", decide=dawdle)
    player.sit(dealers_table(client, rounds=2, timeout=120))
    game = list(player.play())[-1]
    assert [each.actions[-1].action for each in game.rounds] == ["timeout", "play"]
    (doubt,) = player.doubts
    assert "round 1, though you sent your play" in doubt


def test_a_player_whose_own_reveals_keep_coming_late_stops_playing(server, client, fake_clock):
    class HoldsReveals(CrookedHouse):
        def reveal(self, request):
            if request.body["round"] % 2:
                server.skip(30)
                eventually(lambda: request.body["round"] in client.game(table).called_off)
            return self.honestly(request)

    table = client.open_table(play="three-card-poker", rounds=50, deal_timeout=30).game
    with HoldsReveals(server, table) as house, Client(house.url) as through:
        player = seated(house, through)
        game = list(player.play())[-1]
    assert (game.called_off, game.seats[0].state) == ([1, 3, 5], "left")
    assert "no longer dealt in" in player.doubts[-1]


def test_an_endless_answer_after_the_reveal_leaves_the_evidence_and_the_seat(server, client):
    class Floods(CrookedHouse):
        is_flooding = False

        def reveal(self, request):
            self.is_flooding = len(self.sent_to("reveal")) == 1
            self.honestly(request)

        def updates(self, request):
            flood = 200, "application/json", repeat(b" " * 2**20)
            return flood if self.is_flooding else super().updates(request)

    with Floods(server, dealers_table(client)) as house:
        command = "join", house.url, house.game, "--name", "Ann", "--bot"
        assert "more than 128 MiB" in run(*command, expect=2).stderr
        evidence = json.loads(Path(f"receipt-{house.game}-1.evidence.json").read_text())
        house.is_flooding = False
        assert run(*command, "--json").json["status"] == "ended"
    (reveal,) = house.sent_to("reveal")
    assert evidence["seeds"] == {"1": reveal["seed"]}
