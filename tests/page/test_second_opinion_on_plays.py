"""The page's checker against Python's on format 2: every play, signatures, texts and hands."""

from copy import deepcopy
from random import Random

import pytest

from tests.support.forger import Log, as_file, canonical, lines_of
from tests.support.outcomes import export_of
from tests.support.random_tables import PLAYS, RandomTable, random_settings
from tests.support.second_opinion import forged_receipt, second_opinion
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import SeeSeat

AWAITED = """(m, games) => games.map((events) => {
    const checks = new m.Checks(events[0].game);
    return events.flatMap((event) => {
        checks.add(event);
        const { seats, play } = checks.account.waiting ?? {};
        const options = Object.fromEntries(play?.options(seats[0]) ?? []);
        return seats ? [[event.seq, seats, play?.turn ?? null, options]] : [];
    });
})"""


@pytest.fixture(scope="module")
def opinion(browser, site):
    with second_opinion(browser, site.url) as opinion:
        yield opinion


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plays")
    with LiveHouse(str(folder / "store.db"), key_file=folder / "key.pem") as house:
        yield house


@pytest.fixture(scope="module")
def tables(house):
    random = Random(4)
    return [
        RandomTable(
            house, random, mishaps, signers, rounds=4, **random_settings(random, play)
        ).play(80)
        for play in PLAYS
        for mishaps, signers in [(0.1, 0), (0.1, 0.7), (0.6, 0)]
    ]


@pytest.fixture(scope="module")
def sideshow(house):
    """Three signed seats. Seat 1 asks seat 3 for a sideshow, and seat 2 then misses deadlines until
    it is removed."""
    table = RandomTable(house, Random(5), play="teen-patti", players=3, rounds=3)
    for name in ("Ann", "Bob", "Cy"):
        table.join(name)
    for move in (table.commit, table.reveal, table.look):
        for player in (2, 3, 1):
            move(player)
    table.act(1, "sideshow")
    table.act(3, "accept")
    table.told = house.signed_seat(*house.transact([SeeSeat(table.view.game, 1)]))
    table.dawdle()
    for _ in range(2):
        for player in (2, 1, 3):
            table.commit(player)
        table.reveal(1)
        table.reveal(3)
        table.dawdle()
    assert (table.view.ending, table.view.seats[1].state) == ("rounds", "removed")
    house.void(table.view.game, by="Floor", reason="Misdeal")
    return table


@pytest.fixture
def log(house, sideshow):
    log = Log(export_of(house))
    log.events = log.of(sideshow.view.game)
    return log


def test_bots_games_of_every_play_pass(opinion, house):
    random = Random(6)
    games = [
        house.new_game(rounds=5, seed=random.getrandbits(64), **random_settings(random, play))
        for play in PLAYS * 6
    ]
    games.append(house.new_game(play="brag"))
    games.append(house.new_game(play="three-card-poker", players=1, deck="AS 2C KS 3C QS 5D"))
    receipts = [house.receipt(game.game) for game in games]
    assert opinion.faults(receipts, house.key()) == [None] * len(games)


def test_random_tables_pass_and_await_the_same_moves_after_every_append(
    opinion, house, tables, sideshow
):
    everyone = [*tables, sideshow]
    receipts = [house.receipt(table.view.game) for table in everyone]
    assert opinion.faults(receipts, house.key()) == [None] * len(everyone)
    games = [[line for line in lines_of(receipt) if "data" in line] for receipt in receipts]
    assert opinion.call("proof/checks.js", AWAITED, games) == [
        [
            [view.seq, list(view.waiting_for), view.turn, view.options]
            for view in table.views
            if view.status == "open"
        ]
        for table in everyone
    ]


def test_the_two_checkers_agree_on_random_changes_under_good_hashes(
    opinion, house, tables, sideshow
):
    random, log = Random(7), Log(export_of(house))
    games = [table.view.game for table in [*tables, sideshow]]
    receipts = [forged_receipt(log, random.choice(games), random) for _ in range(200)]
    assert opinion.assert_agreement(receipts) > 100


def seq_of(log, kind, **data):
    events = enumerate(log.events, 1)
    return next(
        seq for seq, each in events if each.type == kind and data.items() <= each.data.items()
    )


def ending_at(log, seq):
    log = deepcopy(log)
    log.events = log.events[:seq]
    return log


def test_a_move_that_its_player_did_not_sign_fails(opinion, log, sideshow):
    game, seq = sideshow.view.game, seq_of(log, "PlayerActed", action="sideshow")
    log = ending_at(log, seq)
    log.change(game, seq, action="bet")  # It is legal, and costs the same.
    [fault] = opinion.faults([log.receipt(game)])
    assert fault["detail"] == f"Event {seq}: player 1 did not sign this move."


@pytest.mark.parametrize(("back", "fails"), [(0, False), (1, True), (9, True)])
def test_a_move_must_have_seen_its_seats_last(opinion, log, sideshow, back, fails):
    """The turn began three looks ago. Seat 1's own look was the last."""
    game, seq = sideshow.view.game, seq_of(log, "PlayerActed", action="sideshow")
    log = ending_at(log, seq)
    hashes = [line["hash"] for line in log.body() if "data" in line]
    data = {key: log.events[-1].data[key] for key in ("player", "round", "turn", "action", "cost")}
    log.change(
        game, seq, **sideshow.signed(sideshow.keys[1], "PlayerActed", hashes[-2 - back], **data)
    )
    assert opinion.assert_agreement([log.receipt(game)]) == fails


def test_a_move_signed_before_its_turn_began_fails(opinion, log, sideshow):
    game, seq = sideshow.view.game, seq_of(log, "PlayerActed", action="accept")
    log = ending_at(log, seq + 1)
    before_it_was_asked = [line["hash"] for line in log.body() if "data" in line][seq - 3]
    data = {"player": 3, "round": 1, "turn": 2, "action": "accept", "cost": 0}
    signed = sideshow.signed(sideshow.keys[3], "PlayerActed", before_it_was_asked, **data)
    log.change(game, seq, **signed)
    [fault] = opinion.faults([log.receipt(game)])
    assert fault["detail"].startswith(f"Event {seq}: the player signed it too early")


def test_a_false_sideshow_shows_once_the_deck_is_disclosed(opinion, log, sideshow):
    game, seq = sideshow.view.game, seq_of(log, "SideshowSettled")
    log.change(game, seq, loser=4 - log.event(game, seq).data["loser"])
    scored = seq_of(log, "RoundScored") + 1
    before, after = opinion.faults([ending_at(log, end).receipt(game) for end in (seq, scored)])
    assert (before, after["seq"]) == (None, seq)


def test_a_text_may_be_missing_but_not_changed_repeated_or_misplaced(opinion, house, sideshow):
    header, *lines = lines_of(house.receipt(sideshow.view.game))
    texts = [line for line in lines if "text" in line]
    assert [line["text"] for line in texts] == ["Ann", "Bob", "Cy", "Floor", "Misdeal"]
    *events, proof = (line for line in lines if "text" not in line)
    sound = [[header, *events, proof], [header, *events, *texts, proof]]
    unsound = [
        [header, *events, texts[0] | {"text": "Eve"}, proof],
        [header, *events, texts[0] | {"seq": texts[1]["seq"]}, proof],
        [header, *events, texts[3] | {"field": "reason"}, proof],
        [header, *events, texts[0], texts[0], proof],
        [header, texts[0], *events, proof],
        [header | {"version": 1}, *events, texts[0], proof],
    ]
    faults = opinion.faults(map(as_file, sound + unsound), house.key())
    assert list(map(bool, faults)) == [False] * 2 + [True] * 6


def with_hand(receipt, hand):
    header, *lines, proof = lines_of(receipt)
    return as_file([header | {"version": 2}, *lines, hand, proof])


def test_the_hands_that_the_house_told_are_the_ones_dealt(opinion, house, sideshow):
    told = sideshow.told
    hand = {"game": sideshow.view.game, "round": 1, "player": 3, "cards": list(told.shown[3])}
    receipt = with_hand(house.receipt(hand["game"]), hand | {"signature": told.signatures[3]})
    function = """async (m, [text, keyText]) => {
        const { verifierKey } = await import("./static/proof/checkpoints.js");
        const bytes = new TextEncoder().encode(text);
        return (await m.Receipt.checked(bytes, verifierKey(keyText))).outcomes.at(-1);
    }"""
    outcome = opinion.call("proof/receipt.js", function, [receipt.decode(), house.key()])
    assert outcome["detail"] == "The key signed 1 hand, and the deals agree."


def test_other_cards_accuse_the_house_only_if_it_signed_them(opinion, log, sideshow):
    game = sideshow.view.game
    deal = next(line["hash"] for line in log.body() if line.get("type") == "RoundStarted")
    hand = {"game": game, "round": 1, "player": 1, "cards": ["AS", "AS", "AS"]}
    message = f"threecard-hand-v2\n{canonical(hand | {'deal': deal, 'origin': log.origin})}"
    signatures = [log.key.private.sign(message.encode()).hex(), "ab" * 64]
    receipts = [with_hand(log.receipt(game), hand | {"signature": each}) for each in signatures]
    lie, slander = opinion.faults(receipts, log.key.verifier)
    assert lie["detail"].startswith("The house lied: it signed that player 1 held AS AS AS")
    assert [slander, *opinion.faults(receipts)] == [None] * 3
