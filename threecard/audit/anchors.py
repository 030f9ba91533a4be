"""Checks 8 and 9: the log against checkpoints kept outside it, and their signatures."""

from collections.abc import Iterable
from dataclasses import dataclass

from threecard.audit.verdict import Problem, Verdict, finding
from threecard.errors import BadInput
from threecard.ledger.merkle import EMPTY_ROOT, Edge, Node
from threecard.ledger.notes import Checkpoint, VerifierKey
from threecard.text import counted, excerpt

_NO_CHECKPOINT = (
    "No checkpoint was used, so a wholesale rewrite of the log, or the loss of its last games, "
    "would not show. To guard against that, keep the output of `threecard checkpoint` where the "
    "log's owner cannot change it, and pass it as --checkpoint."
)
_ONLY_REMEMBERED = (
    "That checkpoint is kept beside the signing key, so it proves nothing against whoever holds "
    "the key. Pass one kept elsewhere as --checkpoint."
)
_NO_KEY = "The signature was not checked. Pass the signer's verifier key as --key."


@dataclass(frozen=True)
class Anchors:
    """What a verdict can rest on besides the log itself."""

    given: Checkpoint | None = None
    remembered: Checkpoint | None = None  # The last one that the signer here signed.
    key: VerifierKey | None = None
    allow_behind: bool = False

    def require_something_signed(self) -> None:
        if self.key and not (self.given or self.remembered):
            raise BadInput(
                "--key checks a checkpoint's signature, so it needs --checkpoint.", "key"
            )


class Tree:
    """The tree recomputed from the leaves, which notes its root at each checkpoint's size."""

    def __init__(self, anchors: Anchors) -> None:
        self.edge = Edge()
        self.roots = {0: EMPTY_ROOT}
        self._sizes = sorted(each.size for each in (anchors.given, anchors.remembered) if each)

    def extend(self, leaves: list[bytes]) -> list[Node]:
        nodes = []
        for size in self._sizes:
            if 0 < (missing := size - self.edge.size) <= len(leaves):
                nodes += self.edge.extend(leaves[:missing])
                self.roots[size] = self.edge.root()
                leaves = leaves[missing:]
        return nodes + self.edge.extend(leaves)


def check_anchors(verdict: Verdict, tree: Tree, anchors: Anchors) -> None:
    verdict.size, verdict.root = tree.edge.size, tree.edge.root().hex()
    rested_on = []
    for checkpoint, name in _named(anchors):
        if checkpoint.origin == verdict.origin and checkpoint.size > verdict.size:
            behind = (
                f"The log has {counted(verdict.size, 'leaf', 'leaves')} and is behind {name}, "
                f"which has {checkpoint.size:,}."
            )
            if checkpoint is anchors.given:
                behind += " It is an older copy, or its last games were removed."
            elif anchors.allow_behind:
                verdict.caveats.append(f"{behind} It was not compared with it.")
                continue
            else:
                behind += (
                    " An older copy or a restored backup looks like this; "
                    "--allow-behind audits it anyway."
                )
            verdict.report([finding(Problem.BEHIND_CHECKPOINT, behind)])
        else:
            check_root(verdict, checkpoint, name, tree.roots.get(checkpoint.size))
        rested_on.append(checkpoint)

    if not rested_on:
        verdict.caveats.append(_NO_CHECKPOINT)
    elif anchors.given is None:
        verdict.caveats.append(_ONLY_REMEMBERED)
    check_signatures(verdict, rested_on[:1], anchors.key)


def _named(anchors: Anchors) -> Iterable[tuple[Checkpoint, str]]:
    if anchors.given:
        yield anchors.given, "the given checkpoint"
    if anchors.remembered:
        yield anchors.remembered, "the last checkpoint signed here"


def check_root(verdict: Verdict, checkpoint: Checkpoint, name: str, root: bytes | None) -> None:
    """Check 8: `root` is the log's at the checkpoint's size."""
    if checkpoint.origin != verdict.origin:
        ours = verdict.origin or "without an origin"
        message = f"This log is {ours}, but {name} is for {excerpt(checkpoint.origin)}."
        verdict.report([finding(Problem.WRONG_ORIGIN, message)])
    elif root != checkpoint.root:
        message = (
            f"The log does not extend {name}: at size {checkpoint.size:,} its root is "
            f"{excerpt(root)}, expected {checkpoint.root.hex()}."
        )
        verdict.report([finding(Problem.CHECKPOINT_MISMATCH, message)])
    verdict.checked.append(f"8. checkpoint: the log extends {name}, of size {checkpoint.size:,}")


def check_signatures(verdict: Verdict, notes: list[Checkpoint], key: VerifierKey | None) -> None:
    """Check 9."""
    if key is None or not notes:
        verdict.caveats.append(_NO_KEY if key is None else "No signature was checked.")
        return
    verdict.signature_checked = True
    verdict.checked.append(f"9. signature: the checkpoint is signed by {key}")
    if not all(note.is_signed_by(key) for note in notes):
        message = f"The checkpoint has no valid signature by {excerpt(key, 200)}."
        verdict.report([finding(Problem.BAD_SIGNATURE, message)])
