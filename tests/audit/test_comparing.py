"""What people hold, checked against stores and exports: checkpoints, receipts and policies."""

from itertools import permutations
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.forger import Key, honest_log, places
from tests.support.outcomes import problems
from tests.support.witness import Cosigner, policy_of
from threecard import BadInput, CheckFailed, House, verify
from threecard.audit.verify import read_anchors
from threecard.ledger.notes import Checkpoint

A, B, C = Cosigner("a"), Cosigner("b", "ml-dsa"), Cosigner("c")
TWO_OF_THREE = policy_of([A, B, C], 2)

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


def cosigned(note, *cosigners):
    return note + "".join(each.cosign(note) for each in cosigners)


@pytest.fixture
def fork():
    """The same log and key, with game 4 rewritten."""
    other = honest_log()
    other.change(4, 2, name="Eve")
    return other


@pytest.fixture(params=["verify", "audit", "import"])
def check(request, log):
    """Checks `log` as it then is, in each way that takes checkpoints."""

    def run_check(**anchors):
        if request.param == "verify":
            return verify(log.export(), **anchors)
        with House(f"{len(list(Path().glob('*.db')))}.db") as house:
            if request.param == "import":
                return house.import_log(log.export(), **anchors)
            house.import_log(log.export())
            return house.audit(jobs=1, **anchors)

    return run_check


def test_every_checkpoint_is_checked_wherever_it_comes(check, log, fork):
    good = [log.checkpoint(3), log.checkpoint()]
    assert sum(each.startswith("8.") for each in check(checkpoint=good * 2).checked) == 4
    for given in permutations([*good, fork.checkpoint()]):
        [finding] = check(checkpoint=given).findings
        assert finding.problem == "checkpoint-mismatch"
        assert f"checkpoint {given.index(fork.checkpoint()) + 1}:" in finding.message


def test_every_checkpoint_must_have_the_signature(check, log):
    signed, key = log.checkpoint(), log.key.verifier
    log.key = Key(log.origin, b"another")
    for given in permutations([signed, log.checkpoint(3)]):
        assert problems(check(checkpoint=given, key=key)) == ["bad-signature"]


def test_a_receipt_is_held_against_any_later_log(check, log, fork):
    receipt = log.receipt(4)
    log.add_game(log.of(3))
    verdict = check(checkpoint=receipt, key=log.key.verifier)
    assert verdict.ok and verdict.signature_checked
    assert "8. checkpoint: the log extends the checkpoint in game 4's receipt, of size 18" in (
        verdict.checked
    )
    assert problems(check(checkpoint=fork.receipt(4))) == ["checkpoint-mismatch"]
    log.drop_game(6)
    log.drop_game(5)
    assert problems(check(checkpoint=receipt)) == ["behind-checkpoint"]


def test_a_receipt_that_its_holder_changed_neither_passes_nor_accuses_the_log(log):
    changed = log.receipt(4).replace("Zoë".encode(), b"Eve")
    without_proof = b"".join(log.receipt(4).splitlines(keepends=True)[:-1])
    for receipt in (changed, without_proof):
        with pytest.raises(BadInput, match="not a sound receipt"):
            verify(log.export(), checkpoint=receipt)
    with pytest.raises(BadInput, match="It is an export"):
        verify(log.export(), checkpoint=log.export())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_receipt_and_a_policy_survive_an_editor(log, encoding):
    note = cosigned(log.checkpoint(), A, B)
    for name, text in (("receipt", log.receipt(4).decode()), ("policy", TWO_OF_THREE)):
        Path(name).write_bytes(f"\n{text}".replace("\n", "\r\n").encode(encoding))
    assert verify(log.export(), checkpoint=["receipt", note], policy="policy").ok


def test_a_policys_names_and_comments_need_not_be_utf_8(log):
    Path("policy").write_bytes(f"# Café\nwitness é {A.vkey}\nquorum é\n".encode("latin-1"))
    assert verify(log.export(), checkpoint=cosigned(log.checkpoint(), A), policy=Path("policy")).ok


def test_a_receipt_may_be_larger_than_a_checkpoint_may():
    with House() as house:
        house.new_game(rounds=800, reshuffle=True)
        assert Path("receipt").write_bytes(house.receipt(1)) > 2**20
        assert house.audit(checkpoint="receipt").ok


@pytest.mark.parametrize("anchor", ["checkpoint", "key", "policy"])
def test_an_endless_file_is_refused_at_the_limit(log, anchor):
    with pytest.raises(BadInput, match="limit of 1 MB"):
        verify(log.export(), **{anchor: "/dev/zero"})


def test_a_quorum_is_needed_and_no_witness_counts_twice(check, log):
    note = log.checkpoint()
    for cosigners in ([A, B], [B, C], [C, A, B]):
        assert check(checkpoint=cosigned(note, *cosigners), policy=TWO_OF_THREE).ok
    for cosigners in ([], [B], [A, A], [A, Cosigner("b", "ml-dsa")]):
        verdict = check(checkpoint=cosigned(note, *cosigners), policy=TWO_OF_THREE)
        assert problems(verdict) == ["no-quorum"]
    assert "2 of (a, b and c), but the given checkpoint is cosigned by a." in (
        verdict.findings[0].message
    )


def test_cosignatures_cannot_be_moved_to_another_history(log, fork):
    borrowed = fork.checkpoint() + A.cosign(log.checkpoint()) + B.cosign(log.checkpoint())
    verdict = verify(fork.export(), checkpoint=borrowed, policy=TWO_OF_THREE)
    assert problems(verdict) == ["bad-signature"]
    witnessed = cosigned(log.checkpoint(), A, B)
    verdict = verify(fork.export(), checkpoint=[witnessed, fork.receipt(4)], policy=TWO_OF_THREE)
    assert problems(verdict) == ["checkpoint-mismatch"]


def test_a_witnessed_checkpoint_vouches_for_earlier_ones_but_not_for_later(log):
    def judged(witnessed, plain):
        given = [cosigned(log.checkpoint(witnessed), A, B), log.checkpoint(plain)]
        return verify(log.export(), checkpoint=given, policy=TWO_OF_THREE, key=log.key.verifier)

    assert judged(18, 10).ok and judged(18, 10).caveats == []
    assert judged(10, 10).ok and "the last 8 leaves" in judged(10, 10).caveats[0]
    assert problems(judged(10, 11)) == ["no-quorum"]


def test_a_receipt_needs_a_quorum_on_its_own_tree(log, fork):
    receipt = log.receipt(3)
    assert problems(verify(receipt, policy=TWO_OF_THREE)) == ["no-quorum"]
    assert verify(receipt, policy=TWO_OF_THREE, checkpoint=cosigned(log.checkpoint(), A, C)).ok
    assert not verify(receipt, policy=TWO_OF_THREE, checkpoint=cosigned(fork.checkpoint(), A, C)).ok


def test_a_policys_log_lines_stand_in_for_the_key_and_do_not_override_it(log):
    old, new, elsewhere = log.key, Key(log.origin, b"new"), Key("example.org/log", b"other")

    def judged(*keys, **more):
        policy = "".join(f"log {key.verifier}\n" for key in keys) + "quorum none\n"
        verdict = verify(log.receipt(3), policy=policy, **more)
        return verdict.signature_checked, problems(verdict)

    assert judged(old) == judged(elsewhere, new, old) == (True, [])
    assert judged() == (False, [])
    refused = True, ["bad-signature"]
    assert judged(new) == judged(elsewhere) == refused
    assert judged(old, key=new.verifier) == judged(new, key=old.verifier) == refused


def test_a_policy_with_nothing_to_judge_is_refused_and_not_ignored(check):
    with pytest.raises(BadInput, match="needs --checkpoint"):
        check(policy=TWO_OF_THREE)


def test_a_lone_checkpoint_is_trusted_only_with_the_key_and_the_quorum(log):
    note = log.checkpoint()
    witnessed = Checkpoint.parse(cosigned(note, A, B))
    anchors = read_anchors(key=log.key.verifier, policy=TWO_OF_THREE)
    anchors.require_trusted(witnessed)
    with pytest.raises(CheckFailed, match="quorum"):
        anchors.require_trusted(Checkpoint.parse(cosigned(note, A)))
    with pytest.raises(CheckFailed, match="no valid signature"):
        read_anchors(key=Key(log.origin, b"another").verifier).require_trusted(witnessed)
    with pytest.raises(BadInput, match="--key"):
        read_anchors(policy=TWO_OF_THREE).require_trusted(witnessed)


@on_sqlite
def test_the_commands_take_several_checkpoints_and_receipts(store, log, fork):
    Path("log").write_bytes(log.export())
    Path("forked").write_bytes(fork.receipt(4))
    Path("good").write_text(log.checkpoint(), encoding="utf-8")
    given = "--checkpoint", "forked", "--checkpoint", "good"
    for command in (["verify", "log"], ["audit", "--db", store.db], ["import", "log"]):
        [finding] = run(*command, *given, "--json", expect=1).json["findings"]
        assert "game 4's receipt" in finding["message"]
    assert places(store.audit(checkpoint=Path("good"))) == []
