"""Checks 8 and 9: the log against checkpoints kept outside it, and their signatures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from threecard.audit.verdict import Problem, Verdict, finding
from threecard.errors import BadInput, CheckFailed
from threecard.ledger.merkle import EMPTY_ROOT, Edge, Node
from threecard.ledger.notes import Checkpoint, KeyType, VerifierKey
from threecard.ledger.policy import Policy
from threecard.text import counted, excerpt, listed

_NO_CHECKPOINT = (
    "No checkpoint was used, so a wholesale rewrite of the log, or the loss of its last games, "
    "would not show. To guard against that, keep the output of `threecard checkpoint` where the "
    "log's owner cannot change it, and pass it as --checkpoint."
)
_ONLY_REMEMBERED = (
    "The checkpoint that was used is kept beside the signing key, so it proves nothing against "
    "whoever holds the key. Pass one kept elsewhere as --checkpoint."
)
_NO_KEY = "The signature was not checked. Pass the signer's verifier key as --key."
_MAYBE_RESTORED = (
    "An older copy or a restored backup looks like this; --allow-behind audits it anyway."
)


class Held(NamedTuple):
    """A checkpoint, and what a verdict calls it."""

    checkpoint: Checkpoint
    name: str


@dataclass(frozen=True, kw_only=True)
class Anchors:
    """What a verdict can rest on besides the log itself."""

    given: Sequence[Held] = ()
    remembered: Checkpoint | None = None  # The last one that the signer here signed.
    key: VerifierKey | None = None
    policy: Policy | None = None
    allow_behind: bool = False

    @property
    def signers(self) -> list[list[VerifierKey]]:
        """A checkpoint needs a signature by one key of each list."""
        lists = [self.key] if self.key else [], self.policy.logs if self.policy else []
        return [keys for keys in lists if keys]

    def keys_of(self, origin: str) -> list[VerifierKey]:
        """The keys that speak for this log: the given one, or else the policy's."""
        keys = self.signers[0] if self.signers else []
        return [key for key in keys if key.name == origin and key.type is KeyType.ED25519]

    def require_something_signed(self) -> None:
        if self.policy and not self.given:
            raise BadInput(
                "--policy checks a checkpoint's cosignatures, so it needs --checkpoint.", "policy"
            )
        if self.key and not (self.given or self.remembered):
            raise BadInput(
                "--key checks a checkpoint's signature, so it needs --checkpoint.", "key"
            )

    def require_trusted(self, checkpoint: Checkpoint) -> None:
        """Raise CheckFailed unless the log's key has signed it, and it has the policy's quorum."""
        if not self.signers:
            raise BadInput(
                "Pass the log's verifier key as --key, or in a policy's log line.", "key"
            )
        verdict = Verdict(size=checkpoint.size)
        check_signatures(verdict, [Held(checkpoint, "the checkpoint")], self)
        if verdict.findings:
            raise CheckFailed(verdict.findings[0].message)


class Tree:
    """The tree recomputed from the leaves, which notes its root at each checkpoint's size."""

    def __init__(self, anchors: Anchors) -> None:
        self.edge = Edge()
        self.roots = {0: EMPTY_ROOT}
        checkpoints = (*(each.checkpoint for each in anchors.given), anchors.remembered)
        self._sizes = sorted(each.size for each in checkpoints if each)

    def extend(self, leaves: list[bytes]) -> list[Node]:
        nodes = []
        for size in self._sizes:
            if 0 < (missing := size - self.edge.size) <= len(leaves):
                nodes += self.edge.extend(leaves[:missing])
                self.roots[size] = self.edge.root()
                leaves = leaves[missing:]
        return nodes + self.edge.extend(leaves)


def check_anchors(verdict: Verdict, tree: Tree, anchors: Anchors) -> None:
    """Checks 8 and 9 on a whole log."""
    verdict.size, verdict.root = tree.edge.size, tree.edge.root().hex()
    for held in anchors.given:
        if check_reach(verdict, held):
            _check_root(verdict, held, tree.roots.get(held.checkpoint.size))
    rested_on = anchors.given
    if last := anchors.remembered:
        held = Held(last, "the last checkpoint signed here")
        if anchors.allow_behind and last.size > verdict.size:
            verdict.caveats.append(f"{_behind(verdict, held)} It was not compared with it.")
        else:
            if check_reach(verdict, held, _MAYBE_RESTORED):
                _check_root(verdict, held, tree.roots.get(last.size))
            rested_on = rested_on or [held]

    if not (rested_on or verdict.findings):
        verdict.caveats.append(_NO_CHECKPOINT)
    elif not (anchors.given or verdict.findings):
        verdict.caveats.append(_ONLY_REMEMBERED)
    check_signatures(verdict, rested_on, anchors)


def check_receipt_anchors(
    verdict: Verdict, own: Checkpoint, roots: Mapping[int, bytes], anchors: Anchors
) -> None:
    """Checks 8 and 9 on a receipt, which shows the tree's `roots` at two sizes at most."""
    other_sizes = []
    for held in anchors.given:
        if held.checkpoint.origin == own.origin and held.checkpoint.size not in roots:
            other_sizes.append(held)
        elif check_reach(verdict, held):
            _check_root(verdict, held, roots[held.checkpoint.size])
    if other_sizes and not verdict.findings:
        checkpoint, name = other_sizes[0]
        raise BadInput(
            f"The receipt's checkpoint has size {own.size:,} and {name} has {checkpoint.size:,}, "
            "so they cannot be compared offline. Pass both as --checkpoint, and verify an export "
            "or the server's URL."
        )
    check_signatures(verdict, [Held(own, "the receipt's checkpoint"), *anchors.given], anchors)
    if not (
        anchors.given or anchors.signers or (anchors.policy and anchors.policy.needs_witnesses)
    ):
        verdict.caveats.append(
            "With neither a key nor a checkpoint from elsewhere, a wholesale rewrite would not "
            "show: anyone could have made this receipt.",
        )


def check_reach(
    verdict: Verdict,
    held: Held,
    if_behind: str = "It is an older copy, or its last games were removed.",
) -> bool:
    """Begin check 8, and say whether the log has a root to compare with this checkpoint's."""
    checkpoint, name = held
    if checkpoint.origin != verdict.origin:
        ours = verdict.origin or "without an origin"
        message = f"This log is {excerpt(ours)}, but {name} is for {excerpt(checkpoint.origin)}."
        verdict.report([finding(Problem.WRONG_ORIGIN, message)])
        return False
    if checkpoint.size > verdict.size:
        message = f"{_behind(verdict, held)} {if_behind}"
        verdict.report([finding(Problem.BEHIND_CHECKPOINT, message)])
        return False
    verdict.anchored = True
    verdict.checked.append(f"8. checkpoint: the log extends {name}, of size {checkpoint.size:,}")
    return True


def _behind(verdict: Verdict, held: Held) -> str:
    leaves = counted(verdict.size, "leaf", "leaves")
    return f"The log has {leaves} and is behind {held.name}, which has {held.checkpoint.size:,}."


def _check_root(verdict: Verdict, held: Held, root: bytes | None) -> None:
    """End check 8: `root` is the log's at the checkpoint's size."""
    checkpoint, name = held
    if root != checkpoint.root:
        message = (
            f"The log does not extend {name}: at size {checkpoint.size:,} its root is "
            f"{excerpt(root)}, expected {checkpoint.root.hex()}."
        )
        verdict.report([finding(Problem.CHECKPOINT_MISMATCH, message)])


def check_signatures(
    verdict: Verdict, notes: Sequence[Held], anchors: Anchors, to_witness: int | None = None
) -> None:
    """Check 9. The log must be witnessed up to size `to_witness`, by default the largest note's."""
    if anchors.signers and notes:
        verdict.signature_checked = True
        for keys in anchors.signers:
            _check_signer(verdict, notes, keys)
    elif anchors.given and not verdict.findings:
        verdict.caveats.append(_NO_KEY)
    if anchors.policy and notes:
        largest = max(each.checkpoint.size for each in notes)
        _check_quorum(verdict, notes, anchors.policy, largest if to_witness is None else to_witness)


def _check_signer(verdict: Verdict, notes: Sequence[Held], keys: list[VerifierKey]) -> None:
    signer = str(keys[0]) if len(keys) == 1 else "a key in the policy's log lines"
    which = "the" if len(notes) == 1 else "each"
    verdict.checked.append(f"9. signature: {which} checkpoint is signed by {signer}")
    if unsigned := [name for checkpoint, name in notes if not checkpoint.is_signed_by(*keys)]:
        where = "" if len(notes) == 1 else f" That goes for {listed(unsigned)}."
        message = f"The checkpoint has no valid signature by {excerpt(signer, 200)}.{where}"
        verdict.report([finding(Problem.BAD_SIGNATURE, message)])


def _check_quorum(verdict: Verdict, notes: Sequence[Held], policy: Policy, size: int) -> None:
    """The log extends every note, so one with a quorum vouches for all that are no larger."""
    candidates = []
    for checkpoint, name in notes:
        try:
            cosigners = policy.cosigners(checkpoint)
        except CheckFailed as error:
            verdict.report([finding(Problem.BAD_SIGNATURE, f"{error} It is on {name}.")])
            return
        if checkpoint.size >= size:
            standing = policy.is_quorum(cosigners), len(cosigners) > 0, checkpoint.size
            candidates.append((standing, name, cosigners))
    if not policy.needs_witnesses:
        return
    (has_quorum, _, witnessed), name, cosigners = max(candidates, key=lambda each: each[0])
    names = excerpt(listed(cosigners), 400) if cosigners else "none of its witnesses"
    if not has_quorum:
        message = f"The policy's quorum is {policy.needed()}, but {name} is cosigned by {names}."
        verdict.report([finding(Problem.NO_QUORUM, message)])
        return
    verdict.quorum = f"{name} is cosigned by {names}, which is a quorum"
    verdict.checked.append(f"9. signature: {verdict.quorum}")
    if (newer := verdict.size - witnessed) > 0:
        leaves = counted(newer, "leaf", "leaves")
        verdict.caveats.append(
            f"No quorum of witnesses was shown to have seen the last {leaves}.",
        )
