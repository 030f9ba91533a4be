"""Checks 8 and 9: the log against what is kept outside it, and that thing's signatures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from threecard.audit.verdict import Finding, Problem, Verdict, finding
from threecard.errors import BadInput, CheckFailed
from threecard.ledger.merkle import (
    EMPTY_ROOT,
    Edge,
    Node,
    ReadTier,
    StoredTree,
    check_inclusion,
    leaf_hash,
)
from threecard.ledger.notes import Checkpoint, KeyType, VerifierKey
from threecard.ledger.policy import Policy
from threecard.ledger.records import LeafRow
from threecard.text import counted, excerpt, listed

MIRRORED = "the mirror's checkpoint"
_REMEMBERED = "the log that this machine remembers"
_NO_CHECKPOINT = (
    "No checkpoint was used, so a wholesale rewrite of the log would not show. To rule that out, "
    "pass a checkpoint or a receipt that you kept as --checkpoint."
)
_NO_KEY = "The signature was not checked. Pass the signer's verifier key as --key."
_MAYBE_RESTORED = (
    " If this is a restored backup, `threecard audit --allow-behind` checks it, and "
    "`threecard checkpoint --start-over` accepts it."
)
_MAYBE_MEANT = (
    " If the store was replaced on purpose, `threecard checkpoint --start-over` accepts it."
)


class Head(NamedTuple):
    """How far a log had come: a checkpoint with no signature, and the number of its games."""

    origin: str
    size: int
    root: bytes
    games: int = 0

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        return cls(checkpoint.origin, checkpoint.size, checkpoint.root)

    @classmethod
    def parse(cls, text: str) -> Self:
        origin, size, root, games = text.split("\n")
        return cls(origin, int(size), bytes.fromhex(root), int(games))

    def __str__(self) -> str:
        return f"{self.origin}\n{self.size}\n{self.root.hex()}\n{self.games}"

    def applies_to(self, origin: str | None, size: int) -> bool:
        """An empty store with a new origin has been begun again, and owes nothing to the last."""
        return size > 0 or origin == self.origin


class Held(NamedTuple):
    """A checkpoint, and what a verdict calls it."""

    checkpoint: Checkpoint
    name: str


@dataclass(frozen=True, kw_only=True)
class Anchors:
    """What a verdict can rest on besides the log itself."""

    given: Sequence[Held] = ()
    remembered: Head | None = None
    # Those that came with the file itself. They can contradict it, but not vouch for it.
    alleged: Sequence[Held] = ()
    key: VerifierKey | None = None
    policy: Policy | None = None
    allow_behind: bool = False
    # For a receipt that is given no key: the keys that this machine knows, and whose they are.
    known_keys: Callable[[str], Mapping[VerifierKey, str]] = lambda origin: {}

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
        if self.key and not (self.given or self.alleged):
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
        heads = (
            *(each.checkpoint for each in (*anchors.given, *anchors.alleged)),
            anchors.remembered,
        )
        self._sizes = sorted(each.size for each in heads if each)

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
    reached = _reached(verdict, anchors)
    for head, name in reached:
        _check_root(verdict, head, name, tree.roots.get(head.size))
    _check_alleged(verdict, tree.roots, anchors)
    held_to = max((head.size for head, _ in reached), default=0)
    verdict.anchored = held_to > 0
    _conclude(verdict, anchors)
    if 0 < held_to < verdict.size and not (verdict.findings or verdict.quorum):
        verdict.caveats.append(
            f"Only the play was checked in the last {counted(verdict.size - held_to, 'append')}, "
            "for which there was nothing to hold the log to."
        )


def check_game_anchors(
    verdict: Verdict, leaves: Sequence[LeafRow], read: ReadTier, anchors: Anchors
) -> None:
    """Checks 8 and 9 on one sound game of a store, in O(log n) reads for each anchor."""
    tree, held_to = StoredTree(verdict.size, read), 0
    for head, name in _reached(verdict, anchors):
        # A leaf's hash covers every earlier event of its game.
        last = next((leaf for leaf in reversed(leaves) if leaf.leaf < head.size), None)
        held_to = max(held_to, last.seq if last else 0)
        try:
            if not tree.extends(head.size, head.root):
                verdict.report([_mismatch(f"The log does not extend {name}.", name)])
            elif not (_is_under(head, last, read) if last else (verdict.game_id or 0) > head.games):
                verdict.report([_mismatch(f"This game is not proved to be in {name}.", name)])
        except CheckFailed as damage:
            verdict.report([finding(Problem.TREE_MISMATCH, str(damage))])
    verdict.anchored = held_to > 0
    if leaves and 0 < held_to < leaves[-1].seq and not verdict.findings:
        verdict.caveats.append(
            f"Only the play was checked after event {held_to}, for there was nothing later to hold "
            "the game to."
        )
    _conclude(verdict, anchors)


def _is_under(head: Head, leaf: LeafRow, read: ReadTier) -> bool:
    path = StoredTree(head.size, read).inclusion(leaf.leaf)
    return check_inclusion(leaf_hash(*leaf[1:]), leaf.leaf, head.size, path, head.root)


def _reached(verdict: Verdict, anchors: Anchors) -> list[tuple[Head, str]]:
    """Begin check 8 on a log: the anchors that are of its origin, and that it is not behind."""
    heads = [(Head.of(checkpoint), name) for checkpoint, name in anchors.given]
    if (head := anchors.remembered) and head.applies_to(verdict.origin, verdict.size):
        if anchors.allow_behind and head.origin == verdict.origin and head.size > verdict.size:
            verdict.caveats.append(f"{_behind(verdict, head, _REMEMBERED)} It was not held to it.")
        elif head[:3] not in [given[:3] for given, _ in heads]:
            heads.append((head, _REMEMBERED))
    return [each for each in heads if check_reach(verdict, each)]


def _conclude(verdict: Verdict, anchors: Anchors) -> None:
    if anchors.given and anchors.given[0].name == MIRRORED and not anchors.signers:
        verdict.anchored = False  # It is kept in the store itself, so only a key can vouch for it.
    if not (verdict.anchored or verdict.findings):
        verdict.caveats.append(_NO_CHECKPOINT)
    check_signatures(verdict, [*anchors.given, *anchors.alleged], anchors)


def _check_alleged(verdict: Verdict, roots: Mapping[int, bytes], anchors: Anchors) -> None:
    for checkpoint, name in anchors.alleged:
        if checkpoint.origin == verdict.origin and checkpoint.size in roots:
            _check_root(verdict, checkpoint, name, roots[checkpoint.size])


def check_receipt_anchors(
    verdict: Verdict, own: Checkpoint, roots: Mapping[int, bytes], anchors: Anchors
) -> None:
    """Checks 8 and 9 on a receipt, which shows the tree's `roots` at two sizes at most."""
    other_sizes = []
    for held in anchors.given:
        if held.checkpoint.origin == own.origin and held.checkpoint.size not in roots:
            other_sizes.append(held)
        elif check_reach(verdict, held):
            _check_root(verdict, *held, roots[held.checkpoint.size])
    if other_sizes and not verdict.findings:
        checkpoint, name = other_sizes[0]
        raise BadInput(
            f"The receipt's checkpoint has size {own.size:,} and {name} has {checkpoint.size:,}, "
            "so they cannot be compared offline. Pass both as --checkpoint, and verify an export "
            "or the server's URL."
        )
    _check_alleged(verdict, roots, anchors)
    notes = [Held(own, "the receipt's checkpoint"), *anchors.given, *anchors.alleged]
    check_signatures(verdict, notes, anchors)
    verdict.anchored |= verdict.signature_checked or verdict.quorum is not None


def check_reach(verdict: Verdict, held: tuple[Head | Checkpoint, str]) -> bool:
    """Begin check 8, and say whether the log has a root to compare with this anchor's."""
    head, name = held
    advice = _MAYBE_RESTORED if name == _REMEMBERED else ""
    if head.origin != verdict.origin:
        ours = verdict.origin or "without an origin"
        message = f"This log is {excerpt(ours)}, but {name} is {excerpt(head.origin)}."
        verdict.report([finding(Problem.WRONG_ORIGIN, message + (advice and _MAYBE_MEANT))])
        return False
    if head.size > verdict.size:
        cause = advice or " It is an older copy, or its last games were removed."
        verdict.report([finding(Problem.BEHIND_CHECKPOINT, _behind(verdict, head, name) + cause)])
        return False
    verdict.anchored = True
    verdict.checked.append(f"8. checkpoint: the log extends {name}, of size {head.size:,}")
    return True


def _behind(verdict: Verdict, head: Head | Checkpoint, name: str) -> str:
    leaves = counted(verdict.size, "leaf", "leaves")
    return f"The log has {leaves} and is behind {name}, which has {head.size:,}."


def _check_root(verdict: Verdict, head: Head | Checkpoint, name: str, root: bytes | None) -> None:
    """End check 8: `root` is the log's at the anchor's size."""
    if root != head.root:
        message = (
            f"The log does not extend {name}: at size {head.size:,} its root is "
            f"{excerpt(root)}, expected {head.root.hex()}."
        )
        verdict.report([_mismatch(message, name)])


def _mismatch(message: str, name: str) -> Finding:
    return finding(Problem.CHECKPOINT_MISMATCH, message + _MAYBE_MEANT * (name == _REMEMBERED))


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
