"""Keeping a copy of a log: in steps, through outages, and under a key and a policy."""

import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.betting_tables import BettingTable
from tests.support.commands import THREECARD, run
from tests.support.forger import Key, lines_of, places
from tests.support.needs import ROOT
from tests.support.outcomes import export_of, problems
from tests.support.scripted_server import head
from tests.support.shown_log import json_answer
from tests.support.sql import sql
from tests.support.tables import Table, eventually
from tests.support.witness import Cosigner, policy_of
from threecard import BadInput, Client, Conflict, House, verify
from threecard.cli.main import threecard
from threecard.games import projector


@pytest.mark.parametrize(
    ("db", "step"), [("sqlite", 1), ("sqlite", 18), ("postgres", 4)], indirect=["db"]
)
def test_a_copy_made_in_steps_is_the_log_and_passes_an_audit_at_each(db, shown, step):
    for shown.size in [*range(0, 18, step), 18]:
        with House(db) as copy:
            assert shown.mirror(copy).size == shown.size
            if shown.size:
                audit = copy.audit(key=shown.log.key.verifier)
                assert audit.ok and audit.signature_checked, audit.findings
    with House(db) as copy:
        assert export_of(copy) == shown.log.export()
        assert copy.checkpoint() == shown.log.checkpoint()
        assert copy.key() == shown.log.key.verifier
        assert verify(copy.receipt(3), key=shown.log.key.verifier).ok
        assert copy.stats().games and copy.replay(1).ok and len(copy.games()) == 5
    assert not Path(os.environ["THREECARD_KEY"]).exists()


def test_a_pass_asks_only_for_what_is_new_and_reads_an_open_table_once(shown, copy, monkeypatch):
    shown.size = 2
    shown.mirror(copy)
    monkeypatch.setattr(projector, "load", None)
    for shown.size in (4, 7):
        shown.heard.clear()
        assert shown.mirror(copy).ok
    # The client fetches a page ahead, so a later leaf may be asked for too, and at any moment.
    assert min(map(int, re.findall(r"feed\?from=(\d+)", str(shown.heard)))) == 4
    shown.heard.clear()
    assert shown.mirror(copy).events == 0
    assert [it.target for it in shown.heard if "from=9" not in it.target] == ["/api/checkpoint"]


def test_a_private_house_is_mirrored_by_an_auditors_link_that_is_never_shown(serve):
    run("new-game", "--db", "club.db")
    server = serve("club.db", "--private")
    [secret] = re.findall(r"#/auditor/(\S+)", run("members", "links", "--db", "club.db").stdout)
    flags = "--key", server.http.get("/api/key").text.strip(), "--db", "copy.db"
    assert "link" in run("mirror", server.url, *flags, expect=2).stderr
    done = run("mirror", f"{server.url}/#/auditor/{secret}", *flags)
    assert "1 new game" in done.stdout and secret not in done.stdout + done.stderr


def test_a_busy_honest_server_is_never_accused_even_by_two_mirrors_of_one_copy(server, db):
    def play():
        with House(server.db) as house:
            for _ in range(3):
                table, plain = BettingTable(server.http, "Ann", "Bob"), Table(server.http, "A", "B")
                table.deal()
                house.new_games(20)
                table.act("Ann", "fold")
                plain.play_round()
                house.void(plain.id, by="Ann", reason="A test")
        return table.id

    def keep_up():
        with House(db) as copy, Client(server.url) as client:
            while True:
                is_last = playing.done()
                verdict = copy.mirror(client, key=client.key())
                assert verdict.ok, verdict.findings
                if is_last:
                    return

    with ThreadPoolExecutor(3) as pool:
        playing = pool.submit(play)
        for each in [pool.submit(keep_up), pool.submit(keep_up)]:
            each.result()
    with House(db) as copy, House(server.db) as original:
        assert copy.audit().ok
        assert list(copy.feed()) == list(original.feed())
        assert copy.game(playing.result()).names == ["Player 1", "Player 2"]


def test_a_server_that_is_away_is_exit_2_even_for_a_follower(shown):
    shown.routes["checkpoint"] = lambda _: []
    flags = ["--key", shown.log.key.verifier, "--db", "copy.db", "--follow"]
    assert "not available" in run("mirror", shown.url, *flags, expect=2).stderr


def test_a_game_of_a_later_format_is_neither_stored_nor_called_forged(shown):
    shown.log.change(5, 1, format=4)
    done = run("mirror", shown.url, "--key", shown.log.key.verifier, "--db", "copy.db", expect=2)
    assert "UNSUPPORTED" in done.stdout and not list(Path().iterdir())


def test_the_key_and_the_policys_quorum_are_required(shown, copy):
    log, witness, honest = shown.log, Cosigner("a"), shown.routes["checkpoint"]
    policy = policy_of([witness])
    with Client(shown.url) as client:
        with pytest.raises(BadInput, match="--key"):
            copy.mirror(client)
        verdict = copy.mirror(client, key=Key(log.origin, b"another").verifier)
    assert places(verdict) == [("bad-signature", None, None)]
    assert problems(shown.mirror(copy, policy=policy)) == ["no-quorum"]
    assert not Path("copy.db").exists()

    note = log.checkpoint(9) + witness.cosign(log.checkpoint(9))
    shown.routes["checkpoint"] = lambda query: [head(), note.encode()] if query else honest(query)
    verdict = shown.mirror(copy, policy=policy)
    assert verdict.size == 9 and "quorum: 9 leaves more" in verdict.caveats[-1]
    assert copy.audit(key=log.key.verifier, policy=policy).ok
    assert shown.mirror(copy).size == 18
    assert shown.mirror(copy, policy=policy).ok  # Witnesses that lag are no rollback.


def test_a_cosignature_that_is_still_on_its_way_is_waited_for(shown, copy):
    a, b, note = Cosigner("a"), Cosigner("b"), shown.log.checkpoint()
    trust = {"key": shown.log.key.verifier, "policy": policy_of([a, b])}
    answers = []
    shown.routes["checkpoint"] = lambda query: answers.pop() if query else [head(), note.encode()]
    with Client(shown.url) as client:
        for check in (client.verify, lambda **trust: copy.mirror(client, **trust)):
            answers += [
                [head(), (note + a.cosign(note) + b.cosign(note)).encode()],
                [head(), (note + a.cosign(note)).encode()],
                json_answer({"detail": "No quorum yet."}, 409),
            ]
            assert check(**trust).ok and not answers


def test_a_store_with_its_own_games_or_another_logs_is_refused(shown, house, copy):
    house.new_game()
    with pytest.raises(Conflict, match="has games of its own"):
        shown.mirror(house)
    shown.mirror(copy)
    ours = shown.log.key
    shown.log.key = Key("threecard/" + "e" * 32)
    with pytest.raises(Conflict, match="is a copy of another log"):
        shown.mirror(copy)
    shown.log.key = ours
    copy.new_game()
    with pytest.raises(Conflict, match="changed since it was mirrored"):
        shown.mirror(copy)


_KILLED_WHILE_STORING = """
import os, sys
from threecard import Client, House
from threecard.store.writer import Writer
Writer.commit = lambda writer: (writer.transaction.flush(), os.kill(os.getpid(), 9))
House(sys.argv[1]).mirror(Client(sys.argv[2]), key=sys.argv[3])
"""


def test_a_pass_killed_while_storing_leaves_the_copy_as_it_was(db, house, shown):
    shown.size = 5
    shown.mirror(house)
    before, shown.size = export_of(house), None
    command = [sys.executable, "-c", _KILLED_WHILE_STORING, db, shown.url, shown.log.key.verifier]
    assert subprocess.run(command, timeout=120).returncode == -9
    assert export_of(house) == before and house.audit().ok
    assert shown.mirror(house).size == 18 and house.audit().ok


def test_following_outlasts_an_outage_and_stops_at_a_rollback(shown):
    shown.size, honest = 3, shown.routes["checkpoint"]
    flags = ["--key", shown.log.key.verifier, "--db", "copy.db", "--follow", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([THREECARD, "mirror", shown.url, *flags], **pipes) as follower:
        try:
            assert lines_of(follower.stdout.readline())[0]["size"] == 3
            shown.routes["checkpoint"] = lambda _: [head(), b"Down for repairs"]
            assert b"will try again" in follower.stderr.readline()
            shown.size, shown.routes["checkpoint"] = 18, honest
            assert lines_of(follower.stdout.readline())[0]["size"] == 18
            shown.size = 17
            eventually(lambda: follower.poll() == 1)
            assert b"behind-checkpoint" in follower.stdout.read()
        finally:
            follower.kill()


def test_the_manuals_commands_run(shown):
    [lines] = re.findall("```sh\n(.*?)```", (ROOT / "docs/following.md").read_text(), re.S)
    Path("house.key").write_text(shown.log.key.verifier)
    for line in lines.replace("$URL", shown.url).splitlines():
        result = CliRunner().invoke(threecard, shlex.split(line)[1:])
        assert result.exit_code == 0, (line, result.output)


def test_a_planted_checkpoint_does_not_stand_in_for_the_signer_on_its_own_machine(db, house):
    house.new_game()
    key, note = house.key(), house.checkpoint()
    forger = Key(origin := note.partition("\n")[0])
    planted = forger.sign(note.partition("\n\n")[0] + "\n")
    sql(db, "INSERT INTO mirror_checkpoints VALUES (?, ?, ?)", origin, planted, forger.verifier)
    assert (house.key(), house.checkpoint()) == (key, note)
