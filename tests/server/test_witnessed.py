"""A server with witnesses, and what people hold checked against a server."""

import json
import os
import re
import signal
from contextlib import closing, suppress
from pathlib import Path
from threading import Event

import pytest

from tests.support.commands import run
from tests.support.forger import Key, as_file, honest_log, lines_of
from tests.support.outcomes import problems
from tests.support.plays import PlayTable
from tests.support.scripted_server import head, scripted_server
from tests.support.tables import OPERATOR, Table, answer, eventually, problem
from tests.support.tampering import Tampered
from tests.support.witness import Witness, policy_of
from threecard import BadInput, Client, Conflict, House, NotFound, Unavailable, verify


def once_witnessed(fetch, *arguments):
    def attempt():
        with suppress(Conflict):
            return fetch(*arguments, witnessed=True)

    return eventually(attempt)


def metric(server, name):
    found = re.search(rf"^{re.escape(name)} (\S+)$", server.http.get("/metrics").text, re.M)
    return float(found[1]) if found else 0


def replies(server, witness, outcome):
    labels = f'outcome="{outcome}",witness="{witness}"'
    return metric(server, f"threecard_witness_replies_total{{{labels}}}")


@pytest.fixture
def witnesses():
    with closing(Witness("a")) as a, closing(Witness("b", "ml-dsa")) as b:
        yield a, b


def test_two_workers_offer_what_one_gathers_and_play_goes_on_without_witnesses(serve, witnesses):
    a, b = witnesses
    with House("store.db") as house:
        house.new_game()
        key = house.key()
    Path("policy").write_text(f"log {key}\n{policy_of(witnesses)}")
    a.trust(key)
    server = serve("store.db", "--policy", "policy", "--witness-interval", 1, "--workers", 2)

    def fresh(path):
        """On a connection of its own, so that either worker may answer."""
        return server.http.get(path, params={"witnessed": True}, headers={"Connection": "close"})

    with Client(server.url) as client, Client(server.url, patience=0) as hasty:
        eventually(lambda: replies(server, "b", "refused") >= 2)
        assert "quorum yet" in problem(fresh("/api/checkpoint"), 409)["detail"]
        assert problems(hasty.verify(policy="policy")) == ["no-quorum"]
        assert server.output.count("The witness b did not cosign: it does not know this log") == 1

        b.trust(key)
        receipt = once_witnessed(client.receipt, 1)
        assert verify(receipt, policy="policy").signature_checked
        assert {fresh("/api/games/1/receipt").content for _ in range(10)} == {receipt}
        assert metric(server, "threecard_witnessed_leaves") == 1

        asked, go_on = Event(), Event()
        b.fault = lambda note: (asked.set(), go_on.wait(60), (503, "", {}))[-1]
        answer(server.http.post("/api/games", headers=OPERATOR), 201)
        assert asked.wait(60)
        table = Table(server.http, "Ann", "Bob")
        table.play_round(1)
        plain = client.receipt(3)
        assert "not witnessed yet" in problem(fresh("/api/games/3/receipt"), 409)["detail"]
        assert fresh("/api/games/1/receipt").content == receipt
        assert problems(client.verify(checkpoint=plain, policy="policy")) == ["no-quorum"]
        assert client.verify(checkpoint=receipt, policy="policy").ok

        b.fault = None
        go_on.set()
        once_witnessed(client.receipt, 3)
        assert client.verify(checkpoint=[receipt, plain], policy="policy").ok
    # Only one worker asks, so it is never told that the witness has moved on.
    assert {status for _, status in a.answered} == {200}


def test_a_restart_keeps_the_witnessed_checkpoint_unless_the_policy_rejects_it(serve, witnesses):
    a, b = witnesses
    with House("store.db") as house:
        house.new_game()
        a.trust(house.key())
    b.fault = lambda note: (b.closed.wait(), (503, "", {}))[-1]
    Path("policy").write_text(policy_of(witnesses, "any"))
    server = serve("store.db", "--policy", "policy")
    with Client(server.url) as client:
        witnessed = once_witnessed(client.checkpoint)
        a.close()
        os.kill(server.process.pid, signal.SIGTERM)
        assert server.process.wait(30) == 0
        server.start()
        assert client.checkpoint(witnessed=True) == witnessed
        eventually(lambda: replies(server, "a", "unreachable"))
        server.kill()
        Path("policy").write_text(policy_of(witnesses, "all"))
        server.start()
        with pytest.raises(Conflict, match="quorum yet"):
            client.checkpoint(witnessed=True)


def test_a_policy_that_cannot_be_used_stops_the_server_before_it_serves():
    Path("policy").write_text(f"log {Key('another').verifier}\nquorum none\n")
    refusal = run("serve", "--port", 0, "--policy", "policy", expect=2)
    assert "would reject this log" in refusal.stderr and not refusal.stdout


def test_a_server_with_another_key_than_the_logs_does_not_start(server):
    refusal = run("serve", "--port", 0, "--db", server.db, expect=2)
    assert "+".join(server.http.get("/api/key").text.split("+")[:2]) in refusal.stderr
    assert "key --change" in refusal.stderr and not refusal.stdout


def test_a_server_without_a_policy_says_so(sqlite_server):
    with Client(sqlite_server.url) as client:
        with pytest.raises(NotFound, match="no witnesses"):
            client.checkpoint(witnessed=True)
        with pytest.raises(BadInput, match="something that you hold"):
            client.verify()


def test_receipts_and_checkpoints_are_compared_by_a_servers_proofs(serve):
    log, fork, ahead = honest_log(), honest_log(), honest_log()
    fork.change(4, 2, name="Eve")
    for _ in range(30):
        ahead.add_game(log.of(3))
    with closing(Tampered("store.db", None, log)) as store:
        before = store.house.receipt(4)
        store.house.new_games(20)
        key = store.house.key()
    server = serve("store.db")
    with Client(server.url) as client:
        every_size = [log.checkpoint(size) for size in range(19)]
        assert client.verify(checkpoint=[*every_size, client.checkpoint()]).ok
        assert client.verify(checkpoint=before, key=key).signature_checked
        fork_at_the_end = ahead.checkpoint(38)
        log.origin = "threecard/" + "f" * 32
        for held, found in (
            (fork.receipt(4), "checkpoint-mismatch"),
            (fork_at_the_end, "checkpoint-mismatch"),
            (ahead.checkpoint(), "behind-checkpoint"),
            (log.checkpoint(), "wrong-origin"),
        ):
            assert problems(client.verify(checkpoint=[held, before])) == [found]
        pinned = fork.key.verifier
        assert problems(client.verify(checkpoint=every_size[5], key=pinned)) == ["bad-signature"]

    Path("before").write_bytes(before)
    Path("forked").write_bytes(fork.receipt(4))
    said = run("verify", server.url, "--checkpoint", "before", "--key", key).stdout
    assert said.startswith(f"OK: the log at {server.url}") and "none of its games" in said
    run("verify", server.url, "--checkpoint", "forked", "--checkpoint", "before", expect=1)


def test_a_policys_log_line_also_checks_the_hands_that_the_house_told(sqlite_server):
    http = sqlite_server.http
    table = PlayTable(http, "teen-patti", "Ann", "Bob", rounds=1)
    table.deal()
    table.run("1 look")
    seat = table.seen_by(table.seats[0])
    table.run("1 fold")
    *events, proof = lines_of(http.get(f"{table.path}/receipt").content)
    hand = {"cards": seat["hand"], "game": table.id, "player": 1, "round": 1}
    receipt = as_file([*events, hand | {"signature": seat["signatures"]["1"]}, proof])

    def proves_the_hand(policy):
        verdict = verify(receipt, policy=f"{policy}quorum none\n")
        assert not verdict.findings
        return not any("proved nothing" in each for each in verdict.caveats)

    assert proves_the_hand(f"log {http.get('/api/key').text}")
    assert not proves_the_hand("")


@pytest.mark.parametrize(
    "proof", [[], ["00" * 32], ["00" * 32] * 1000], ids=["none", "one", "many"]
)
def test_a_server_that_signs_a_fork_is_not_saved_by_the_proof_that_it_gives(proof):
    log, fork = honest_log(), honest_log()
    fork.change(1, 2, name="Eve")

    def script(request):
        is_proof = "consistency" in request.target
        body = json.dumps({"from": 16, "to": 18, "proof": proof}) if is_proof else fork.checkpoint()
        return head(), body.encode()

    with scripted_server(script) as server, Client(server.url) as client:
        verdict = client.verify(checkpoint=log.checkpoint(16), key=log.key.verifier)
    assert problems(verdict) == ["checkpoint-mismatch"]


def test_a_server_that_sends_no_checkpoint_is_not_accused():
    with (
        scripted_server(lambda _: (head(), b"hello\n")) as server,
        Client(server.url) as client,
        pytest.raises(Unavailable, match="sent no signed checkpoint"),
    ):
        client.verify(checkpoint=honest_log().checkpoint())
