"""The page's checker against Python's, and against the vectors that neither of them made."""

import json
from random import Random

import pytest

from tests.audit.forgery.test_rehashed import FORGERIES, LEGAL_REWRITES
from tests.support.forger import Key, Log, honest_log, lines_of
from tests.support.needs import VECTORS
from tests.support.outcomes import export_of
from tests.support.random_play import random_rules
from tests.support.second_opinion import receipt_of, second_opinion, with_a_change
from threecard import House, verify
from threecard.cards.rules import PRESETS

FIXTURES = VECTORS.parent / "fixtures"
BETTING = json.loads((VECTORS / "betting.json").read_text())
BETTING_3 = json.loads((VECTORS / "betting-3.json").read_text())


@pytest.fixture(scope="module")
def opinion(browser, site):
    with second_opinion(browser, site.url) as opinion:
        yield opinion


def preset(name, **changes):
    rules = PRESETS[name]
    keys = ("name", "categories", "ranks", "ace_low_straight", "top_triple", "wild")
    return {key: getattr(rules, key) for key in keys} | changes


def test_every_honest_fixture_passes(opinion):
    files = [*FIXTURES.glob("games/*"), *FIXTURES.glob("plays/*"), *VECTORS.glob("*.jsonl")]
    accounts = opinion.accounts(*(file.read_bytes() for file in files))
    assert len(accounts) > 20
    assert [account["fault"] for account in accounts] == [None] * len(accounts)


def test_every_forged_fixture_fails_where_python_says(opinion):
    for file in FIXTURES.glob("forged/*.jsonl"):
        [account] = opinion.accounts(file.read_bytes())
        assert account["fault"]["seq"] == verify(file).findings[0].seq, file.name


def test_the_released_receipt_passes_under_its_key(opinion):
    store = FIXTURES / "stores/threecard_0001"
    receipt, key = (store / "receipt.jsonl").read_bytes(), (store / "key.txt").read_text()
    assert opinion.faults([receipt], key) == [None]


def test_wild_cards_match_the_vectors(opinion):
    function = "(m, [rules, hands]) => hands.map((hand) => new m.Ranking(rules).judge(hand))"
    for vector in json.loads((VECTORS / "wilds.json").read_text()):
        hands = [vector["hand"].split(), vector["equals"].split()]
        rules = preset(vector["rules"], wild=vector["wild"])
        wild, _ = opinion.call("proof/ranking.js", function, [rules, hands])
        shown = [each["card"] for each in wild["counted"]]
        plain = [preset(vector["rules"]), [hands[1], shown]]
        equal, as_shown = opinion.call("proof/ranking.js", function, plain)
        assert wild["category"] == vector["category"]
        assert wild["strength"] == equal["strength"] == as_shown["strength"]


# The vectors start from unequal chips, which no first round can, so they meet a play directly.
ROUNDS = """async (m, vectors) => {
  const { Account } = await import("./static/proof/account.js");
  const { Ranking } = await import("./static/proof/ranking.js");
  return vectors.map(({ settings, chips, hands, wagers, actions, withheld = [] }) => {
    const account = Object.assign(new Account(), { settings });
    const ranking = new Ranking(settings.rules);
    const bySeat = (list, first) => new Map(list.map((each, at) => [at + first, each]));
    chips.forEach(() => account.addSeat(0));
    for (const seat of account.seats) seat.chips = chips[seat.player - 1];
    const judged = hands.map((hand) => ranking.judge(hand.split(" ")));
    const round = Object.assign(account.addRound(), {
      players: account.seats.map((seat) => seat.player),
      hands: bySeat(hands.map((hand, at) => ({ cards: hand.split(" "), ...judged[at] })), +!wagers),
      withheld,
    });
    const play = new (m.playOf(settings).Round)(account, round);
    play.begin(0, withheld, bySeat(wagers ?? [], 1));
    const costs = actions.map(([player, action]) => {
      const [cost, { asker }] = [play.options(player).get(action), play];
      play.act(0, player, action, cost);
      if (action !== "accept") return cost;
      const loser = play.strength(asker) > play.strength(player) ? player : asker;
      play.settleSideshow({ seq: 0, data: { loser } });
      return cost;
    });
    const [shown, result] = [play.toShow, play.settle(0)];
    play.payOut(result);
    return {
      costs, inTurn: play.inTurn, winners: result.winners, shown,
      pots: result.pots.map((pot) => pot.chips), chips_after: account.seats.map((it) => it.chips),
    };
  });
}"""


@pytest.mark.parametrize(("format", "vectors"), [(2, BETTING["pot"]), (3, BETTING_3)])
def test_pot_games_match_the_vectors(opinion, format, vectors):
    def settings(vector):
        play = vector["betting"]
        return vector | {"format": format, "play": play, "rules": preset(play)}

    given = [vector | {"settings": settings(vector)} for vector in vectors]
    keys = ["winners", "chips_after", "pots" if format == 2 else "shown"]
    for vector, result in zip(vectors, opinion.call("proof/plays.js", ROUNDS, given), strict=True):
        assert result["costs"] == [cost for _, _, cost in vector["actions"]], vector
        assert result["inTurn"] is None, vector
        assert [result[key] for key in keys] == [vector[key] for key in keys], vector


def test_games_against_the_dealer_match_the_vectors(opinion):
    pays = {
        "ante_bonus": {"straight": 1, "straight flush": 5, "three of a kind": 4},
        "pair_plus": {
            "flush": 4,
            "pair": 1,
            "straight": 6,
            "straight flush": 40,
            "three of a kind": 30,
        },
    }
    settings = {"play": "three-card-poker", "rules": preset("three-card-poker"), "pays": pays}
    for vector in BETTING["dealer"]:
        given = {"settings": settings, "chips": [1000], "wagers": [vector]}
        given |= {"hands": [vector["dealer"], vector["hand"]], "actions": [[1, vector["action"]]]}
        [result] = opinion.call("proof/plays.js", ROUNDS, [given])
        assert result["chips_after"] == [1000 + vector["gain"]]


def test_random_dealt_games_are_ranked_alike(opinion):
    random = Random(1)
    with House("store.db") as house:
        for _ in range(40):
            house.new_game(
                rules=random_rules(random),
                players=random.randint(2, 7),
                hand_size=random.choice([3, 3, 4, 7]),
                decks=random.choice([1, 2, 8]),
                jokers=random.choice([0, 2, 8]),
                rounds=8,
                reshuffle=random.random() < 0.5,
                seed=random.getrandbits(random.choice([8, 64, 255])),
            )
        accounts = opinion.accounts(export_of(house))
    assert [(each["fault"], len(each["rounds"])) for each in accounts] == [(None, 8)] * 40


def test_every_rehashed_forgery_fails_at_its_event(opinion):
    receipts = []
    for edit, _, game, _ in FORGERIES.values():
        edit(log := honest_log())
        receipts.append(log.receipt(game))
    faults = opinion.faults(receipts, log.key.verifier)
    found = {name: fault and fault["seq"] for name, fault in zip(FORGERIES, faults, strict=True)}
    assert found == {name: seq for name, (*_, seq) in FORGERIES.items()}


def test_a_legal_rewrite_fails_only_for_want_of_the_houses_key(opinion):
    pinned, receipts = honest_log().key.verifier, []
    for edit, _ in LEGAL_REWRITES.values():
        edit(log := honest_log())
        log.key = Key(log.origin, b"the forger's")
        receipts += map(log.receipt, (1, 3, 4))
    assert opinion.faults(receipts) == [None] * len(receipts)
    assert {fault["title"] for fault in opinion.faults(receipts, pinned)} == {
        "The house's signature"
    }


def test_a_proof_holds_for_every_leaf_of_every_size_of_tree(opinion):
    log, receipts = honest_log(), []
    game, log.events = log.of(3), []
    for size in range(1, 10):
        log.add_game(game)
        receipts += map(log.receipt, range(1, size + 1))
    assert opinion.faults(receipts, log.key.verifier) == [None] * 45


def test_no_byte_or_line_of_a_receipt_can_change_under_a_pinned_key(opinion):
    log = honest_log()
    receipt = log.receipt(2)
    changed = [
        receipt[:at] + bytes([byte ^ 1]) + receipt[at + 1 :] for at, byte in enumerate(receipt)
    ]
    lines = receipt.splitlines(keepends=True)
    for at, line in enumerate(lines):
        changed += (
            b"".join([*lines[:at], *copies, *lines[at + 1 :]]) for copies in ([], [line] * 2)
        )
    assert all(opinion.faults(changed, log.key.verifier))


@pytest.mark.parametrize(
    "spelling",
    [
        b'"player":1.0',
        b'"player":1e0',
        b'"player":true',
        b'"player":1,"player":1',
        b'"player":2,"pl\\u0061yer":1',
        b'"player":"\xff"',
        b'"player":' + b"9" * 5000,
        b'"player":' + b"[" * 9000 + b"]" * 9000,
        b'"player":1' + b" " * 2**20,
    ],
    ids=lambda spelling: repr(spelling[:28]),
)
def test_json_that_could_be_read_in_two_ways_fails(opinion, spelling):
    assert opinion.faults([honest_log().receipt(4).replace(b'"player":1', spelling, 1)])[0]


def test_a_receipt_reads_the_same_however_it_was_saved(opinion):
    log = honest_log()
    text = log.receipt(4).decode()
    respelt = "\n\n".join(json.dumps(dict(reversed(line.items()))) for line in lines_of(text))
    saved = [
        each.encode(encoding)
        for each in (text, text.replace("\n", "\r\n"), respelt, f"\ufeff{text}")
        for encoding in ("utf-8", "utf-16-le", "utf-16-be")
    ]
    assert opinion.faults(saved, log.key.verifier) == [None] * 12


def test_the_two_checkers_agree_on_random_changes_under_good_hashes(opinion):
    random, log = Random(2), honest_log()
    with House("store.db") as house:
        named = house.new_game(players=["Ann", "Bob"], rules="muflis", rounds=2).game
        house.void(named, by="Floor", reason="Misdeal")
        log.add_game(Log(export_of(house)).events)
    games = [log.of(random.choice([1, 2, 3, 4, 5, 6, 6])) for _ in range(200)]
    receipts = [receipt_of(log, with_a_change(game, random)) for game in games]
    assert opinion.assert_agreement(receipts, log.key.verifier) > 100
