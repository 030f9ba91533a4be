from itertools import combinations

import pytest

from tests.support.forger import Key
from tests.support.witness import Cosigner
from threecard import BadInput
from threecard.ledger.notes import VerifierKey
from threecard.ledger.policy import Policy

LOG = Key("example.org/log")
A, B, C = Cosigner("a").vkey, Cosigner("b", "ml-dsa").vkey, Cosigner("c").vkey
TWO = f"witness a {A}\nwitness b {B}\n"


def renamed(vkey):
    key = VerifierKey.parse(vkey, (1, 4))
    return VerifierKey("another", key.public, key.type)


def test_nested_groups_are_met_by_just_the_sets_that_the_rule_names():
    names = ["X1", "X2", "X3", "Y1", "Y2", "Y3", "spare"]
    policy = Policy.parse(
        "".join(f"witness {name} {Cosigner(name).vkey}\n" for name in names)
        + "group X 2 X1 X2 X3\ngroup Y any Y1 Y2 Y3\ngroup both all X Y\nquorum both\n"
    )
    for count in range(len(names) + 1):
        for chosen in combinations(names, count):
            initials = [name[0] for name in chosen]
            assert policy.is_quorum(chosen) == (initials.count("X") >= 2 and "Y" in initials)
    assert policy.needed() == "2 of (2 of (X1, X2 and X3) and 1 of (Y1, Y2 and Y3))"


def test_a_quorum_may_be_one_witness_or_none():
    assert Policy.parse("quorum none\n").is_quorum([])
    policy = Policy.parse(f"{TWO}quorum b\n")
    assert policy.is_quorum(["b"]) and not policy.is_quorum(["a"])


def test_only_spaces_and_tabs_separate_and_a_comment_begins_with_a_word():
    policy = Policy.parse(
        f"\t # quorum none\n\n \tlog  {LOG.verifier}\thttps://example.org/ \n"
        f"witness K {A} https://example.org/#top\nwitness \u212a {B}\nwitness 1#\u00a0x {C}\n"
        "quorum \u212a  # for now"
    )
    assert list(map(str, policy.logs)) == [LOG.verifier]
    assert [(each.name, str(each.key), each.url) for each in policy.witnesses] == [
        ("K", A, "https://example.org/#top"),
        ("\u212a", B, None),
        ("1#\u00a0x", C, None),
    ]
    assert not policy.is_quorum(["K"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no quorum line"),
        (TWO, "no quorum line"),
        ("quorum none\nquorum none", "line 2: .* only one quorum"),
        (f"quorum a\n{TWO}", 'line 1: no witness or group on an earlier line is named "a"'),
        ("quorum none for now", "line 1: .* form `quorum NAME`"),
        ("Quorum none", 'begins with "Quorum", not log, witness, group or quorum'),
        ("# \x1b[2J\nquorum none", r"line 1: .* control character \\x1b"),
        ("quorum none\x7f", "control character"),
        (f"witness {A}", "form `witness NAME VKEY"),
        (f"witness a {A} url more", "form `witness NAME VKEY"),
        (f"log {LOG.verifier} url more", "form `log VKEY"),
        (f"witness none {A}", '"none" is taken'),
        (f"{TWO}witness a {C}", 'line 3: the name "a" is taken'),
        (f"{TWO}group b any a", '"b" is taken'),
        (f"{TWO}witness c {renamed(A)}", "an earlier witness has the same public key"),
        (f"log {LOG.verifier}\nlog {renamed(LOG.verifier)}", "an earlier log has the same"),
        (f"witness a {LOG.verifier}", "its type is 0x01, where 0x04 or 0x06 is needed"),
        (f"log {A}", "its type is 0x04"),
        (f"witness b {B[:-8]}", "do not make an ML-DSA-44 key"),
        (f"witness a x{A}", "do not make an Ed25519 key"),
        (f"{TWO}group g any", "form `group NAME"),
        (f"{TWO}group g any none", 'named "none"'),
        (f"{TWO}group g any g", 'named "g"'),
        (f"{TWO}group g 2 a a", '"a" is already a member'),
        (f"{TWO}group g any a\ngroup h any a b", 'line 4: "a" is already a member'),
        *((f"{TWO}group g {k} a b", "from 1 to 2") for k in ("0", "3", "+1", "２", "9" * 5000)),
    ],
    ids=lambda value: "",  # The texts hold random keys, and each worker must name a test alike.
)
def test_a_faulty_policy_is_refused_with_its_line_and_cause(text, words):
    with pytest.raises(BadInput, match=words):
        Policy.parse(text)


def test_a_policy_holds_sixty_four_of_each_kind_and_no_more():
    logs = [f"log {Key('log', bytes([n])).verifier}\n" for n in range(65)]
    witnesses = [f"witness w{n} {Cosigner(n).vkey}\n" for n in range(65)]
    groups = ["group g0 any w0\n", *(f"group g{n + 1} any g{n}\n" for n in range(64))]
    most = "".join(logs[:64] + witnesses[:64] + groups[:64])
    policy = Policy.parse(f"{most}quorum g63\n")
    assert policy.is_quorum(["w0"]) and len(policy.needed()) < 500
    for one_more in (logs[64], witnesses[64], groups[64]):
        with pytest.raises(BadInput, match="line 193: the limit is 64"):
            Policy.parse(most + one_more)
