"""Gathering cosignatures from witnesses that behave, refuse, stall or talk nonsense."""

import asyncio
import gzip
import re
from contextlib import ExitStack, closing
from itertools import repeat
from pathlib import Path
from threading import Barrier

import pytest
from click.testing import CliRunner

from tests.support.commands import run
from tests.support.forger import Key, places
from tests.support.needs import ROOT
from tests.support.witness import Cosigner, Witness, policy_of
from threecard import BadInput, CheckFailed, House, Unavailable, verify
from threecard.cli.main import threecard
from threecard.house.signing import witnesses

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


@pytest.fixture
def pair(store):
    """Two witnesses that know the log, one for each algorithm."""
    with closing(Witness("a")) as a, closing(Witness("b", "ml-dsa")) as b:
        for each in (a, b):
            each.trust(store.house.key())
        yield a, b


def test_witnesses_follow_a_growing_log_from_the_size_that_they_name(store, pair):
    house, policy = store.house, policy_of(pair)
    for games in (0, 0, 1, 13, 40):
        if games:
            house.new_games(games)
        note = house.checkpoint(policy=policy)
        assert note.startswith(house.checkpoint()) and note.count("— witness.example/") == 2
        assert house.audit(checkpoint=note, policy=policy, key=house.key()).caveats == []
    for witness in pair:
        assert [old for old, status in witness.answered if status == 200] == [0, 18, 18, 19, 32]
        assert {status for _, status in witness.answered} == {200, 409}


@on_sqlite
def test_witnesses_are_asked_at_once_even_from_inside_an_event_loop(store, pair):
    together = Barrier(2, timeout=8)
    for witness in pair:
        witness.fault = lambda note, own=witness: (together.wait(), (200, own.cosign(note), {}))[1]

    async def gather():
        return store.house.checkpoint(policy=policy_of(pair))

    assert asyncio.run(gather()).count("— witness.example/") == 2


@on_sqlite
@pytest.mark.parametrize(
    ("games_after", "words"),
    [
        (-1, "at size 19, but this store has only 18"),
        (0, "another history"),
        (5, "another history"),
    ],
)
def test_a_house_cannot_have_a_second_history_witnessed(store, log, pair, games_after, words):
    store.house.new_game()
    store.house.checkpoint(policy=policy_of(pair))
    log.change(4, 2, name="Eve")
    for _ in range(games_after + 1):
        log.add_game(log.of(3))
    with pytest.raises(CheckFailed, match=f"(?s)witness a .*{words}.*witness b .*{words}"):
        store.rewrite(log).house.checkpoint(start_over=True, policy=policy_of(pair))


@on_sqlite
@pytest.mark.parametrize("body", ["18\n", "", "root mismatch\n"])
def test_a_conflict_at_the_witnesss_own_size_is_another_history(store, pair, body):
    a, _ = pair
    answers = iter(["18\n", body])
    a.fault = lambda note: (409, next(answers), {})
    with pytest.raises(CheckFailed, match="another history"):
        store.house.checkpoint(policy=policy_of([a]))


@on_sqlite
def test_a_signer_that_is_overtaken_by_another_signs_again(store, pair):
    a, _ = pair

    def let_another_in_first(_):
        a.fault = None
        with House(store.db) as other:
            other.new_game()
            other.checkpoint(policy=policy_of([a]))
        return 409, "19\n", {}

    a.fault = let_another_in_first
    assert store.house.checkpoint(policy=policy_of([a])).split("\n")[1] == "19"


def drip(witness):
    while not witness.closed.wait(0.02):
        yield b"."


def sizes_for_ever(sizes):
    return lambda note: (409, f"{next(sizes)}\n", {})


FAULTS = {
    "calls the request malformed (400": lambda w: lambda note: (400, "", {}),
    "too often (429": lambda w: lambda note: (429, "", {}),
    r'an error (500, "\x1b[2Jdown")': lambda w: lambda note: (500, "\x1b[2Jdown\n", {}),
    "redirects to /moved": lambda w: lambda note: (307, "", {"Location": "/moved"}),
    '409 with "-1", no size': lambda w: lambda note: (409, "-1", {}),
    "another size 4 times": lambda w: sizes_for_ever(iter(range(1, 9))),
    "not a list of signature lines": lambda w: lambda note: (200, "<html>", {}),
    "did not use the policy's key": lambda w: lambda note: (200, Cosigner("a").cosign(note), {}),
    "does not verify": lambda w: lambda note: (200, w.cosign(note.replace("\n18\n", "\n7\n")), {}),
    "has no time": lambda w: lambda note: (200, w.cosign(note, 0), {}),
    "over 128 KB": lambda w: lambda note: (200, repeat(b"x" * 4096), {}),
    'answered "\\x1f': lambda w: (
        lambda note: (200, [gzip.compress(bytes(10**6))], {"Content-Encoding": "gzip"})
    ),
}


@on_sqlite
def test_each_refusal_and_each_senseless_answer_is_named(store):
    with ExitStack() as stack:
        faulty = {
            words: stack.enter_context(closing(Witness(f"w{number}")))
            for number, words in enumerate([*FAULTS, "not know this log", "not trust this log's"])
        }
        for words, fault in FAULTS.items():
            faulty[words].fault = fault(faulty[words])
        faulty["not trust this log's"].trust(Key(store.house.key().split("+")[0]).verifier)
        faulty["is not available"] = Witness("gone")
        faulty["is not available"].close()
        with pytest.raises(
            Unavailable, match="lacks the policy's quorum, which is 1 of"
        ) as failure:
            store.house.checkpoint(policy=policy_of(faulty.values(), "any"))
    said = {line.split()[2]: line for line in str(failure.value).splitlines()[1:]}
    for words, witness in faulty.items():
        assert words in said[witness.short_name]


@on_sqlite
def test_a_witness_that_stalls_or_drips_is_given_up_on(store, pair, monkeypatch):
    monkeypatch.setattr(witnesses, "PATIENCE", 0.3)
    a, b = pair
    a.fault = lambda note: (a.closed.wait(), (200, "", {}))[1]
    b.fault = lambda note: (200, drip(b), {})
    with pytest.raises(Unavailable) as failure:
        store.house.checkpoint(policy=policy_of(pair))
    assert str(failure.value).count("no whole answer in 0.3 seconds") == 2


@on_sqlite
def test_a_proxy_is_used_unless_the_witness_is_exempt(store, pair, monkeypatch):
    a, b = pair
    monkeypatch.setenv("http_proxy", b.url)  # It knows no such path, and says so.
    monkeypatch.setenv("no_proxy", "[::1],fd00::/8")
    with pytest.raises(Unavailable, match="no such path"):
        store.house.checkpoint(policy=policy_of([a]))
    assert not a.answered
    monkeypatch.setenv("no_proxy", "[::1],127.0.0.0/8")
    assert a.name in store.house.checkpoint(policy=policy_of([a]))


@on_sqlite
def test_only_the_policys_own_key_is_taken_from_an_answer(store, pair):
    a, b = pair
    a.fault = lambda note: (200, b.cosign(note) + a.cosign(note) * 2, {})
    assert store.house.checkpoint(policy=policy_of([a])).count("— witness.example/") == 1


@on_sqlite
@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("witness a {vkey}\nquorum a\n", "gives no URL for a"),
        ("witness a {vkey} ftp://127.0.0.1/\nquorum a\n", "URL of the witness a must look like"),
        ("witness a {vkey} http://127.0.0.1:99999\nquorum a\n", "must look like"),
        (f"log {Key('another').verifier}\nquorum none\n", "would reject this log"),
    ],
    ids=["no URL", "scheme", "port", "log"],
)
def test_a_policy_that_could_never_be_met_is_refused_before_anyone_is_asked(store, policy, words):
    with pytest.raises(BadInput, match=words):
        store.house.checkpoint(policy=policy.format(vkey=Cosigner("a").vkey))


@on_sqlite
def test_the_commands_gather_a_quorum_name_who_is_missing_and_write_nothing_without(store, pair):
    (_, b), db = pair, ("--db", store.db)
    b.logs.clear()
    Path("any").write_text(f"log {store.house.key()}\n{policy_of(pair, 'any')}")
    Path("all").write_text(policy_of(pair))
    refusal = run("checkpoint", *db, "--policy", "all", "-o", "both", expect=2).stderr
    assert "The witness b did not cosign" in refusal and not Path("both").exists()
    assert (
        "The witness b did not cosign"
        in run("checkpoint", *db, "--policy", "any", "-o", "one").stderr
    )
    assert "cosigned by a," in run("audit", *db, "--checkpoint", "one", "--policy", "any").stdout
    run("receipt", 3, *db, "--policy", "any", "-o", "receipt")
    assert verify("receipt", policy="any").signature_checked
    assert places(verify("receipt", policy="all")) == [("no-quorum", None, None)]


@on_sqlite
def test_the_policy_and_the_commands_in_the_manual_work(store, pair):
    page = (ROOT / "docs" / "witnesses.md").read_text(encoding="utf-8")
    [policy] = re.findall(r"^```text\n(.*?)^```", page, re.M | re.S)
    with closing(Witness("unaware")) as unaware:
        for name, witness in zip(["NORTH", "SOUTH", "WEST"], [*pair, unaware], strict=True):
            policy = policy.replace(f"{name}_KEY {name}_URL", f"{witness.vkey} {witness.url}")
        Path("club.policy").write_text(policy.replace("LOG_KEY", store.house.key()))
        commands = re.findall(r"^threecard (.* --.*)", page, re.M)
        results = [CliRunner().invoke(threecard, ["--db", store.db, *c.split()]) for c in commands]
    assert [each.exit_code for each in results] == [0] * 4
    assert "cosigned by north and south, which is a quorum" in results[-1].output
    assert all(f"`{outcome}`" in page for outcome in witnesses.Answered)
