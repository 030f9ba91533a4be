"""The page's own hashing, shuffling and checks, run in Chromium against the format's vectors."""

import json
from hashlib import sha256, sha512
from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.browsing import FAR_HOST, rehashed
from tests.support.forger import lines_of
from tests.support.needs import VECTORS
from tests.support.rfc6962 import consistency_proof, tree_hash
from tests.support.second_opinion import second_opinion
from tests.support.tables import commitment, shuffled
from threecard import House

FORMAT = json.loads((VECTORS / "format-1.json").read_text())
PASSED, NOT_RUN = "passed", "not run"


@pytest.fixture(scope="module")
def call(browser, site):
    with second_opinion(browser, site.url) as opinion:
        yield opinion.call


@pytest.fixture
def check(call):
    """For the chain, commitments, shuffle and rules: the event at fault, else the state."""
    function = """(m, [id, events]) => {
        const checks = new m.Checks(id);
        for (const event of events) checks.add(event);
        return checks.outcomes.map((outcome) => outcome.seq ?? outcome.state);
    }"""
    return lambda events, id=None: call(
        "proof/checks.js", function, [id or events[0]["game"], events]
    )


def fresh_deck(call, settings):
    return call("proof/format.js", "(m, x) => m.freshDeck(x)", settings)


def events_of(name, game):
    lines = lines_of((VECTORS / f"{name}.jsonl").read_bytes())
    return [line for line in lines if "data" in line and line["game"] == game]


@pytest.fixture
def table():
    """Round 1: commitments at 2, 4 and 6, reveals at 7 and 8, the shuffle at 9, cards to 15."""
    return events_of("tables", 1)


def test_sha256_agrees_with_hashlib_at_every_length_of_padding(call):
    texts = ["x" * length for length in range(200)] + ["Zoë 🂡 李" * 999]
    digests = call("proof/sha256.js", "(m, x) => x.map((text) => m.hex(m.sha256(text)))", texts)
    assert digests == [sha256(text.encode()).hexdigest() for text in texts]


@pytest.mark.parametrize("vector", FORMAT["commitment"])
def test_commitments_match_the_vectors(call, vector):
    made = call("proof/format.js", "(m, x) => m.commitmentTo(x.seed)", vector)
    assert made == vector["commitment"]


@pytest.mark.parametrize("vector", FORMAT["sha256-v1"])
def test_shuffles_match_the_vectors(call, vector):
    function = "(m, x) => m.sha256Shuffle(x.fresh, x.seeds)"
    deck = call("proof/shuffles.js", function, vector | {"fresh": fresh_deck(call, vector)})
    assert deck == vector["deck"].split()


@pytest.mark.parametrize("vector", FORMAT["mt19937"])
def test_chosen_shuffles_match_the_vectors(call, vector):
    function = "(m, x) => m.mt19937Shuffle(x.fresh, BigInt(x.seed))"
    deck = call("proof/shuffles.js", function, vector | {"fresh": fresh_deck(call, vector)})
    assert deck == vector["deck"].split()


def test_chosen_shuffles_agree_with_pythons_past_the_generators_first_624_words(call):
    seeds = [0, *(2**bits + change for bits in range(32, 256, 32) for change in (-1, 0))]
    function = "(m, x) => x.map((seed) => m.mt19937Shuffle(Array(700).keys(), BigInt(seed)))"
    for seed, deck in zip(
        seeds, call("proof/shuffles.js", function, [*map(str, seeds)]), strict=True
    ):
        expected = list(range(700))
        Random(seed).shuffle(expected)
        assert deck == expected


def test_shuffles_agree_with_the_format_on_enough_seeds_to_reject_some_words(call):
    seeds = [commitment(str(number)) for number in range(500)]
    function = "(m, [fresh, seeds]) => seeds.map((s) => m.sha256Shuffle(fresh, [s]).join())"
    decks = call(
        "proof/shuffles.js", function, [fresh_deck(call, {"decks": 1, "jokers": 0}), seeds]
    )
    assert decks == [",".join(shuffled(seed)) for seed in seeds]


@pytest.mark.parametrize(
    ("name", "game", "outcomes"),
    [
        ("tables", 1, [PASSED, PASSED, PASSED, PASSED]),
        ("tables", 2, [PASSED, PASSED, NOT_RUN, PASSED]),  # Abandoned before any deal.
        ("three-games", 1, [PASSED, NOT_RUN, PASSED, PASSED]),  # mt19937
        ("three-games", 2, [PASSED, NOT_RUN, PASSED, PASSED]),  # Stacked.
        ("three-games", 3, [PASSED, NOT_RUN, PASSED, PASSED]),
    ],
)
def test_an_honest_game_passes_just_the_checks_that_can_be_run(check, name, game, outcomes):
    assert check(events_of(name, game)) == outcomes


@pytest.mark.parametrize(
    "settings",
    [
        {"rounds": 20},
        {"rounds": 3, "reshuffle": True},
        {"rounds": 7, "players": 9, "hand_size": 5, "decks": 2, "jokers": 3},
        {"players": ['Zoë "🂡" \\ </a>', "李\u2028\u202eli"]},
    ],
)
def test_no_honest_game_is_accused_whatever_its_settings(check, settings, tmp_path):
    with House(str(tmp_path / "store.db")) as house:
        house.new_game(**settings)
        house.export(tmp_path / "log.jsonl")
    events = [line for line in lines_of((tmp_path / "log.jsonl").read_bytes()) if "data" in line]
    assert check(events) == [PASSED, NOT_RUN, PASSED, PASSED]


def test_an_honest_table_is_not_accused_at_any_moment(check, table):
    for length in range(1, len(table)):
        assert set(check(table[:length])) <= {PASSED, NOT_RUN}


def test_a_change_to_any_event_breaks_the_chain_there(check, table):
    for seq, event in enumerate(table, 1):
        moved = event | {"at": "2027-01-01T00:00:00.000Z"}
        assert check([*table[: seq - 1], moved, *table[seq:]])[0] == seq


def test_the_chain_breaks_at_a_missing_event_and_for_another_games_events(check, table):
    assert check(table[:2] + table[3:])[0] == 3
    assert check(table, id=2)[0] == 1


@pytest.mark.parametrize("data", ["not json", None, [1], 7])
def test_unreadable_data_earns_no_tick_even_under_good_hashes(check, table, data):
    table[9]["data"] = data
    assert check(rehashed(table)) == [10, NOT_RUN, NOT_RUN, NOT_RUN]


def test_a_number_that_javascript_would_round_earns_no_tick(check, table):
    table[2]["data"]["player"] = 2**53
    forged = rehashed(table)
    forged[2]["data"]["player"] += 1
    assert check(forged)[0] == 3


@pytest.mark.parametrize(
    ("seq", "change", "outcomes"),
    [
        (12, {"card": "AS"}, [PASSED, NOT_RUN, 12, NOT_RUN]),
        (12, {"player": 2}, [PASSED, NOT_RUN, 12, NOT_RUN]),
        (7, {"seed": "0" * 64}, [PASSED, 7, NOT_RUN, NOT_RUN]),
        (9, {"seed": "0" * 64}, [PASSED, 9, NOT_RUN, NOT_RUN]),
        (9, {"algorithm": "mt19937"}, [PASSED, NOT_RUN, 9, NOT_RUN]),
        (6, {"player": 1}, [PASSED, 6, NOT_RUN, NOT_RUN]),
        (6, {"player": 3}, [PASSED, 6, NOT_RUN, NOT_RUN]),
        (16, {"winners": [1]}, [PASSED, NOT_RUN, NOT_RUN, 16]),
        (1, {"format": 4}, [PASSED, NOT_RUN, NOT_RUN, NOT_RUN]),
        (1, {"players": 10**9}, [PASSED, NOT_RUN, NOT_RUN, 1]),
    ],
)
def test_a_forgery_with_good_hashes_is_caught_or_gets_no_tick(check, table, seq, change, outcomes):
    table[seq - 1]["data"] |= change
    assert check(rehashed(table)) == outcomes


def test_a_reveal_before_the_last_commitment_is_a_fault(check, table):
    table[5], table[7] = table[7], table[5]
    assert check(rehashed(table))[1] == 6


def test_a_shuffle_without_every_players_seed_is_a_fault(check, table):
    del table[7]
    assert 8 in check(rehashed(table))


def test_a_round_with_a_card_too_few_or_too_many_is_a_fault(check, table):
    assert check(rehashed(table[:14] + table[15:]))[2] == 15
    assert check(rehashed(table[:15] + table[14:]))[3] == 16


def test_a_second_shuffle_of_an_unused_deck_is_a_fault(check):
    events = events_of("three-games", 3)
    assert check(rehashed(events[:2] + events[1:]))[2] == 3


def test_an_abandoned_tables_seed_must_be_the_one_committed(check):
    events = events_of("tables", 2)
    events[-1]["data"]["seed"] = "0" * 64
    assert check(rehashed(events))[1] == 4


def test_sha512_agrees_with_hashlib_at_every_length_of_padding(call):
    messages = [[length % 256] * length for length in range(260)]
    digests = call("proof/ed25519.js", "(m, x) => x.map((each) => [...m.sha512(each)])", messages)
    assert digests == [list(sha512(bytes(message)).digest()) for message in messages]


def signature_cases():
    """(key, signature, text, whether it holds). Any text fits the last signatures but for the
    format's refusal of weak points."""
    order = 2**252 + 27742317777372353535851937790883648493
    random, cases = Random(3), []
    for number in range(24):
        private, text = Ed25519PrivateKey.from_private_bytes(random.randbytes(32)), "é" * 9 * number
        key, signature = private.public_key().public_bytes_raw(), private.sign(text.encode())
        wrapped = (int.from_bytes(signature[32:], "little") + order).to_bytes(32, "little")
        cases += [
            (key, signature, text, True),
            (key, signature, f"{text}!", False),
            (key, signature[:32] + wrapped, text, False),
            (key, random.randbytes(32) + signature[32:], text, False),
            (random.randbytes(32), signature, text, False),
        ]
    base, one = bytes([0x58] + [0x66] * 31), (1).to_bytes(32, "little")
    identities = one, (2**255 - 18).to_bytes(32, "little")
    return cases + [(identity, base + one, "anything", False) for identity in identities]


@pytest.mark.parametrize("host", ["127.0.0.1", FAR_HOST])
def test_signatures_are_judged_alike_with_and_without_webcrypto(browser, site, host):
    cases = signature_cases()
    function = """(m, cases) => Promise.all(cases.map(([key, signature, text]) =>
        m.isSignedBy(Uint8Array.from(key), Uint8Array.from(signature), text)))"""
    with second_opinion(browser, site.url.replace("127.0.0.1", host)) as opinion:
        assert opinion.page.evaluate("Boolean(crypto.subtle)") == (host != FAR_HOST)
        given = [[list(key), list(signature), text] for key, signature, text, _ in cases]
        assert opinion.call("proof/ed25519.js", function, given) == [case[3] for case in cases]


# RFC 8032, section 7.1, tests 1 and 2: private key, text, public key, signature.
RFC_8032 = [
    (
        "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60",
        "",
        "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a",
        "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155"
        "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
    ),
    (
        "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb",
        "r",
        "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c",
        "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da"
        "085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00",
    ),
]


def test_keys_and_signatures_made_without_webcrypto_are_the_rfcs_and_openssls(browser, site):
    random, cases = Random(5), list(RFC_8032)
    for number in range(60):
        secret, text = random.randbytes(32), "é" * 5 * number
        private = Ed25519PrivateKey.from_private_bytes(secret)
        public, signature = private.public_key().public_bytes_raw(), private.sign(text.encode())
        cases.append((secret.hex(), text, public.hex(), signature.hex()))
    function = """async (m, cases) => {
        const { bytesOf, hex } = await import("./static/proof/sha256.js");
        return cases.map(([key, text]) =>
            [m.publicKeyOf(bytesOf(key)), m.sign(bytesOf(key), text)].map(hex));
    }"""
    with second_opinion(browser, site.url.replace("127.0.0.1", FAR_HOST)) as opinion:
        assert not opinion.page.evaluate("Boolean(crypto.subtle)")
        made = opinion.call("proof/ed25519.js", function, cases)
        fresh = opinion.call("proof/ed25519.js", "(m) => [0, 0].map(m.newPrivateKey)", None)
    assert made == [list(case[2:]) for case in cases]
    assert fresh[0] != fresh[1] and len(fresh[0]) == 32


def test_a_consistency_proof_holds_just_for_the_trees_that_it_is_of(call):
    leaves, cases = tuple(bytes([number]) for number in range(17)), []
    other = sha256(b"other").digest()
    for new in range(1, 18):
        for old in range(1, new + 1):
            first, second = tree_hash(leaves[:old]), tree_hash(leaves[:new])
            path = consistency_proof(old, leaves[:new])
            cases += [
                (old, first, new, second, path, True),
                (old, other, new, second, path, False),
                (old, first, new, other, path, False),
                (old, first, new, second, [*path, other], False),
                (old, first, new, second, path[:-1], old == new),
                (old, first, new, second, [], old == new),
                (new, second, old, first, path, old == new),
            ]
    function = """(m, cases) => cases.map(([old, first, size, second, path]) => m.isConsistent(
        { size: BigInt(old), root: Uint8Array.from(first) },
        { size: BigInt(size), root: Uint8Array.from(second) },
        path.map((each) => Uint8Array.from(each))))"""
    given = json.loads(json.dumps(cases, default=list))
    assert call("proof/checkpoints.js", function, given) == [case[-1] for case in cases]
