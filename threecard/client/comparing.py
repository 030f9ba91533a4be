"""Holding a server's log to checkpoints and receipts, by its proofs and with no export."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from threecard.audit.anchors import Anchors, Held, check_reach, check_signatures
from threecard.audit.verdict import Problem, Verdict, finding
from threecard.errors import BadInput, Conflict, NotFound, Unavailable
from threecard.ledger.merkle import check_consistency
from threecard.ledger.notes import Checkpoint
from threecard.ledger.policy import await_quorum

if TYPE_CHECKING:
    from threecard.client.api import Client

_TREE_ONLY = (
    "Only the server's tree was compared: none of its games was fetched or replayed. "
    "Verify an export for that."
)


def check_server(client: "Client", anchors: Anchors) -> Verdict:
    """Checks 8 and 9. Checkpoints that one tree extends also agree with each other."""
    if not (anchors.given or anchors.key or anchors.policy):
        raise BadInput(
            "A server is checked against something that you hold. "
            "Pass --checkpoint, --key or --policy."
        )
    verdict, notes = Verdict(), list(anchors.given)
    if anchors.policy and anchors.policy.needs_witnesses:
        try:
            witnessed = await_quorum(lambda: _fetch(client, True), anchors.policy, client.patience)
            notes.append(Held(witnessed, "the server's witnessed checkpoint"))
        except (Conflict, NotFound) as refusal:
            verdict.caveats.append(
                f"The server gave no witnessed checkpoint. It said: {refusal}",
            )
    # Asked for last, so that an honest server's is the largest.
    try:
        latest = _fetch(client, witnessed=False)
    except Conflict as refusal:
        if not (lost := [held for held in anchors.given if _lacks(client, held)]):
            raise
        message = f"The server's log is behind {lost[0].name}, and it will not sign: {refusal}"
        verdict.report([finding(Problem.BEHIND_CHECKPOINT, message)])
        check_signatures(verdict, anchors.given, anchors)
        return verdict
    verdict.origin, verdict.size, verdict.root = latest.origin, latest.size, latest.root.hex()
    for held in notes:
        if check_reach(verdict, held):
            _check_proof(verdict, held, latest, client.consistency)
    to_witness = max((each.checkpoint.size for each in anchors.given), default=0)
    notes.append(Held(latest, "the server's latest checkpoint"))
    check_signatures(verdict, notes, anchors, to_witness)
    verdict.caveats.append(_TREE_ONLY)
    verdict.ok = not verdict.findings
    return verdict


def _lacks(client: "Client", held: Held) -> bool:
    """A restored server refuses to sign, but it also refuses a proof for a size that it lacks."""
    try:
        client.consistency(held.checkpoint.size, held.checkpoint.size)
    except BadInput as refusal:
        return refusal.field == "to"
    return False


def _fetch(client: "Client", witnessed: bool) -> Checkpoint:
    note = client.checkpoint(witnessed=witnessed)
    try:
        return Checkpoint.parse(note)
    except BadInput as error:
        raise Unavailable(f"{client.url} sent no signed checkpoint: {error}.") from None


def _check_proof(
    verdict: Verdict, held: Held, latest: Checkpoint, prove: Callable[[int, int], list[bytes]]
) -> None:
    old = held.checkpoint
    proof = prove(old.size, latest.size) if 0 < old.size < latest.size else []
    if not check_consistency(old.size, old.root, latest.size, latest.root, proof):
        message = (
            f"The server's log, of size {latest.size:,}, is not shown to extend {held.name}, of "
            f"size {old.size:,}: its proof does not lead from that root to its own."
        )
        verdict.report([finding(Problem.CHECKPOINT_MISMATCH, message)])
