"""The page's checker against Python's on games with a play: moves, signatures, texts and hands."""

from copy import deepcopy
from itertools import chain
from random import Random

import pytest

from tests.support import signed_forgeries
from tests.support.forger import as_file, lines_of
from tests.support.plays import ORIGIN, MemoryTable, hand_message, log_of
from tests.support.random_play import PLAYS, random_settings, random_table
from tests.support.second_opinion import (
    receipt_of,
    second_opinion,
    unsigned,
    with_a_change,
    with_a_stray_move,
)
from tests.support.signed_forgeries import hash_of, seq_of, sign_again
from threecard import House, verify
from threecard.games import commands

TABLES, FORGERIES = 8, 200  # Of each play, and of each way of forging.

AFTER_EACH_APPEND = """(m, games) => games.map((events) => {
    const checks = new m.Checks(events[0].game);
    return events.flatMap((event) => {
        checks.add(event);
        const { waiting, seats, settings, sealedRounds } = checks.account;
        if (!waiting) return [];
        const { play } = waiting;
        const options = Object.fromEntries(play?.options(waiting.seats[0]) ?? []);
        const chips = settings.chips ? seats.map((seat) => seat.chips) : [];
        const turn = play?.turn ?? null;
        return [[event.seq, waiting.seats, turn, options, chips, sealedRounds.length]];
    });
})"""


@pytest.fixture(scope="module")
def opinion(browser, site):
    with second_opinion(browser, site.url) as opinion:
        yield opinion


@pytest.fixture(scope="module", params=[2, 3])
def tables(request):
    plays = [play for play in PLAYS for _ in range(TABLES)]
    return [random_table(play, number, request.param) for number, play in enumerate(plays, 1)]


def test_bots_games_of_every_play_pass(opinion):
    random = Random(6)
    with House("store.db") as house:
        games = [
            house.new_game(play=play, seed=random.getrandbits(64), **random_settings(random, play))
            for play in PLAYS * 6
        ]
        games.append(house.new_game(play="brag"))
        games.append(house.new_game(play="three-card-poker", players=1, deck="AS 2C KS 3C QS 5D"))
        receipts = [house.receipt(game.game) for game in games]
        assert opinion.faults(receipts, house.key()) == [None] * len(games)


def test_random_tables_pass_and_stand_alike_after_every_append(opinion, tables):
    log = log_of()
    receipts = [receipt_of(log, table.events) for table in tables]
    assert opinion.faults(receipts, log.key.verifier) == [None] * len(tables)
    games = [[line for line in lines_of(receipt) if "data" in line] for receipt in receipts]
    keys = "seq", "waiting_for", "turn", "options", "chips", "sealed"
    found = opinion.call("proof/checks.js", AFTER_EACH_APPEND, games)
    for table, states in zip(tables, found, strict=True):
        views = (view for view in table.views if view["status"] == "open")
        assert states == [[view[key] for key in keys] for view in views]


def test_the_two_checkers_agree_on_random_changes_under_good_hashes(opinion, tables):
    random, log = Random(7), log_of()
    games = [form(table.events) for table in tables for form in (list, unsigned, unsigned)]
    changed = [with_a_change(random.choice(games), random) for _ in range(FORGERIES)]
    failed = opinion.assert_agreement([receipt_of(log, each) for each in changed], log.key.verifier)
    assert FORGERIES / 2 < failed < FORGERIES


def test_the_two_checkers_allow_the_same_moves_at_any_moment(opinion, tables):
    random, log = Random(8), log_of()
    games = [unsigned(table.events) for table in tables]
    everything = chain(unsigned(random_table("teen-patti", 4).events), *games)
    moves = [*{(it.type, it.data.get("reason")): it for it in everything}.values()]
    strayed = [with_a_stray_move(random.choice(games), moves, random) for _ in range(FORGERIES)]
    failed = opinion.assert_agreement([receipt_of(log, each) for each in strayed], log.key.verifier)
    assert FORGERIES / 2 < failed < FORGERIES


def test_every_forgery_of_a_signed_game_fails_where_python_says(opinion):
    receipts = []
    for forge in signed_forgeries.FORGERIES:
        forge(log := signed_forgeries.honest())
        receipts += map(log.receipt, sorted({event.game for event in log.events}))
    assert opinion.assert_agreement(receipts, log.key.verifier) >= len(signed_forgeries.FORGERIES)


@pytest.fixture(scope="module")
def sealed():
    """Ann asks Cy for a sideshow, and Bob then pays for a show. The table closes and discloses."""
    table = MemoryTable("teen-patti", "Ann", "Bob", "Cy")
    table.deal()
    table.run("2 look, 3 look, 1 look, 1 sideshow, 3 accept, 2 show")
    table.end()
    return log_of(table)


@pytest.fixture
def log(sealed):
    return deepcopy(sealed)


def up_to(log, seq):
    return receipt_of(log, log.events[:seq])


def test_a_move_that_its_player_did_not_sign_fails(opinion, log):
    seq = seq_of(log, "PlayerActed", action="sideshow")
    log.change(1, seq, action="bet")  # It is legal, and costs the same.
    [fault] = opinion.faults([up_to(log, seq)])
    assert fault["detail"] == f"Event {seq}: player 1 did not sign this move."
    assert fault["plain"].startswith('Round 1: the record says "Ann ')


@pytest.mark.parametrize(("back", "fails"), [(1, False), (2, True), (10, True)])
def test_a_move_must_have_seen_its_seats_last(opinion, log, back, fails):
    """The turn began three looks ago. Ann's own look was the last."""
    seq = seq_of(log, "PlayerActed", action="sideshow")
    log.change(1, seq, seen=hash_of(log, seq - back))
    sign_again(log, seq, "Ann")
    assert opinion.assert_agreement([up_to(log, seq)], log.key.verifier) == fails


def test_a_move_signed_before_its_turn_began_fails(opinion, log):
    seq = seq_of(log, "PlayerActed", action="accept")
    log.change(1, seq, seen=hash_of(log, seq - 2))
    sign_again(log, seq, "Cy")
    [fault] = opinion.faults([up_to(log, seq + 1)])
    assert fault["detail"].startswith(f"Event {seq}: the player signed it too early")


def test_a_false_sideshow_shows_once_the_deck_is_disclosed(opinion):
    table = MemoryTable("teen-patti", "ann", "bob", "cy", disclose="round")
    table.deal()
    table.run("2 look, 3 look, 1 look, 1 sideshow, 3 accept, 2 fold")
    log = log_of(table)
    seq = seq_of(log, "SideshowSettled")
    log.change(1, seq, loser=4 - log.event(1, seq).data["loser"])
    before, after = opinion.faults([up_to(log, seq), log.receipt(1)])
    assert (before, after["seq"]) == (None, seq)


def test_a_false_shown_hand_shows_once_the_deck_is_disclosed(opinion, log):
    seq = seq_of(log, "HandShown")
    log.event(1, seq).data["cards"].reverse()  # It is as strong, so the settlement stands.
    before, after = opinion.faults([up_to(log, seq_of(log, "PlayStopped")), log.receipt(1)])
    assert (before, after["seq"]) == (None, seq)


def test_a_text_may_be_missing_but_not_changed_repeated_or_misplaced(opinion):
    with House("store.db") as house:
        game = house.new_game(play="brag", players=["Ann", "Bob", "Cy"]).game
        house.void(game, by="Floor", reason="Misdeal")
        (header, *lines), key = lines_of(house.receipt(game)), house.key()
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
    faults = opinion.faults(map(as_file, sound + unsound), key)
    assert list(map(bool, faults)) == [False] * 2 + [True] * 6


def with_hand(log, player, cards, signature=None):
    """The log's receipt, with a line in which the house told a seat these cards."""
    deal = hash_of(log, seq_of(log, "RoundStarted"))
    signature = signature or log.key.private.sign(hand_message(ORIGIN, 1, 1, deal, player, cards))
    hand = {"game": 1, "round": 1, "player": player, "cards": cards, "signature": signature.hex()}
    return log.receipt(1, [hand])


def test_the_hands_that_the_house_told_are_the_ones_dealt(opinion, log):
    receipt = with_hand(log, 2, log.event(1, seq_of(log, "HandShown", player=2)).data["cards"])
    function = """async (m, [text, keyText]) => {
        const { verifierKey } = await import("./static/proof/checkpoints.js");
        const bytes = new TextEncoder().encode(text);
        return (await m.Receipt.checked(bytes, verifierKey(keyText))).outcomes.at(-1);
    }"""
    outcome = opinion.call("proof/receipt.js", function, [receipt.decode(), log.key.verifier])
    assert outcome["detail"] == "The key signed 1 hand, and the deals agree."


def test_other_cards_accuse_the_house_only_if_it_signed_them(opinion, log):
    receipts = [with_hand(log, 1, ["AS"] * 3, signature) for signature in (None, b"\xab" * 64)]
    lie, slander = opinion.faults(receipts, log.key.verifier)
    assert lie["detail"].startswith("The house lied: it signed that Ann held AS AS AS")
    assert [slander, *opinion.faults(receipts)] == [None] * 3


def test_while_a_round_is_sealed_only_a_shown_hand_can_be_held_against_the_house(opinion, log):
    log.events = log.events[: seq_of(log, "RoundSettled") + 1]
    loser = log.event(1, seq_of(log, "SideshowSettled")).data["loser"]
    receipts = [with_hand(log, player, ["AS"] * 3) for player in (2, loser)]
    shown, unshown = opinion.faults(receipts, log.key.verifier)
    assert "it signed that Bob held AS AS AS in round 1, but showed" in shown["detail"]
    assert unshown is None


def signed_hands(table, key, hands):
    deal = next(row.hash.hex() for row in table.rows if row.type == "RoundStarted")
    return [
        {"game": 1, "round": 1, "player": player, "cards": cards.split()}
        | {"signature": key.sign(hand_message(ORIGIN, 1, 1, deal, player, cards.split())).hex()}
        for player, cards in hands.items()
    ]


@pytest.mark.parametrize("rest", ["", "2 fold", "abandon"])
def test_a_false_sideshow_shows_by_the_signed_hands_with_no_deck(opinion, rest):
    table = MemoryTable("teen-patti", "Ann", "Bob", "Cy")
    table.deal()
    table.run("1 look, 2 look, 3 look, 1 sideshow, 3 accept")
    if rest == "abandon":
        table.ask(commands.Expire(), lose_seed=True)
    elif rest:
        table.run(rest)
    log, [settled] = log_of(table), table.data_of("SideshowSettled")
    loser, winner = settled["loser"], 4 - settled["loser"]
    pair, jack_high = "7S 5H 5S", "7D 3D JS"
    receipts = [
        log.receipt(1, signed_hands(table, log.key.private, hands))
        for hands in ({loser: pair, winner: jack_high}, {loser: jack_high, winner: pair})
    ]
    lie, truth = opinion.faults(receipts, log.key.verifier)
    assert "lost a sideshow in round 1" in lie["detail"] and truth is None
    lie, truth = (verify(receipt, key=log.key.verifier) for receipt in receipts)
    assert [found.problem for found in lie.findings] == ["wrong-hand"] and truth.ok


def test_a_seat_that_was_not_in_a_sealed_round_had_no_hand(opinion):
    table = MemoryTable("teen-patti", "Ann", "Bob")
    table.deal()
    table.run("1 fold")
    log = log_of(table)
    receipt = log.receipt(1, signed_hands(table, log.key.private, {3: "AS AH AD"}))
    assert "held AS AH AD" in opinion.faults([receipt], log.key.verifier)[0]["detail"]
    assert not verify(receipt, key=log.key.verifier)


def test_getting_ones_own_odd_chip_back_from_a_tie_is_no_win(opinion):
    wild = {"categories": ["three of a kind", "pair", "high card"], "wild": [*"AKQJ", "10"]}
    settings = {"boot": 1, "chips": 3, "pot_limit": 4, "rules": wild}
    table = MemoryTable("teen-patti", "A", "B", "C", luck=67, **settings)
    for _ in range(2):
        table.deal()
        table.run(f"{table.run('3 leave, 3 return')['waiting_for'][0]} fold")
    table.run(f"{table.deal()['waiting_for'][0]} bet")
    table.end()
    # Seat 3 is all in on the boot, with the best hand. The others tie for the one chip beyond.
    scored = table.data_of("RoundScored")[-1]
    assert "Pot 2: 1 (" in scored["report"] and scored["winners"] == [3]
    log = log_of(table)
    assert opinion.faults([log.receipt(1)], log.key.verifier) == [None]
