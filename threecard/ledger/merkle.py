"""The log's Merkle tree (RFC 6962, section 2.1), and its proofs.

A leaf's data is the ASCII text `GAME SEQ HASH` of an append's last event.

Only every fourth level of the tree is stored. Tier 0 is the leaves, and a node of tier t + 1
covers sixteen of tier t. So fifteen appends in sixteen store no node, and any root or proof still
takes O(log n) reads.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice
from typing import Self

_LEVELS = 4  # In a tier.
FANOUT = 1 << _LEVELS
EMPTY_ROOT = sha256().digest()

Node = tuple[int, int, bytes]  # tier, position, hash
ReadTier = Callable[[int, int, int], list[bytes]]  # (tier, start, stop) to those nodes' hashes


def hash_leaf(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def leaf_hash(game: int, seq: int, event_hash: bytes) -> bytes:
    return hash_leaf(f"{game} {seq} {event_hash.hex()}".encode())


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Edge:
    """The tree's right edge: the roots of its largest whole subtrees, from left to right."""

    def __init__(self) -> None:
        self.size = 0
        self._peaks: list[bytes] = []  # One for each bit that is set in `size`.

    @classmethod
    def read(cls, size: int, read: ReadTier, start: int = 0) -> Self:
        """The edge of the first `size` leaves, or of the subtree of them from `start`."""
        tiers: list[list[bytes]] = []
        while size > start:
            # A subtree that begins inside a higher node also ends inside it.
            first = start if start % FANOUT else size - size % FANOUT
            tiers.append(read(len(tiers), first, size) if first < size else [])
            start, size = -(-start // FANOUT), size // FANOUT
        edge = cls()
        for tier in reversed(range(len(tiers))):
            edge.extend(tiers[tier], tier)
        return edge

    def extend(self, hashes: Iterable[bytes], tier: int = 0) -> list[Node]:
        """Add leaves, or nodes of a higher tier, and return the nodes that they complete."""
        nodes, peaks, size = [], self._peaks, self.size
        for digest in hashes:
            level = tier * _LEVELS
            size += 1 << level
            while not size >> level & 1:  # As a carry in binary addition.
                digest = _parent(peaks.pop(), digest)
                level += 1
                if level % _LEVELS == 0:
                    nodes.append((level // _LEVELS, (size >> level) - 1, digest))
            peaks.append(digest)
        self.size = size
        return nodes

    def root(self) -> bytes:
        *others, digest = self._peaks or [EMPTY_ROOT]
        for peak in reversed(others):
            digest = _parent(peak, digest)
        return digest


class StoredTree:
    """Roots and proofs from a store's first `size` leaves. It reads and hashes nothing twice."""

    def __init__(self, size: int, read: ReadTier) -> None:
        self.size, self._read_tier = size, read
        self._groups: dict[tuple[int, int], list[bytes]] = {}
        self._roots: dict[tuple[int, int], bytes] = {}

    def edge(self) -> Edge:
        return Edge.read(self.size, self._read)

    def root(self) -> bytes:
        return self._root_of((0, self.size))

    def inclusion(self, index: int) -> list[bytes]:
        return list(map(self._root_of, _inclusion_path(index, self.size)))

    def consistency(self, old_size: int) -> list[bytes]:
        if old_size in (0, self.size):
            return []
        # A subtree that is the whole old tree is left out: the verifier has its root.
        path = _consistency_path(old_size, self.size)
        return [self._root_of(span) for span in path if span != (0, old_size)]

    def extends(self, old_size: int, old_root: bytes) -> bool:
        return old_size <= self.size and check_consistency(
            old_size, old_root, self.size, self.root(), self.consistency(old_size)
        )

    def _root_of(self, span: tuple[int, int]) -> bytes:
        if span not in self._roots:
            self._roots[span] = Edge.read(span[1], self._read, span[0]).root()
        return self._roots[span]

    def _read(self, tier: int, start: int, stop: int) -> list[bytes]:
        """An edge asks for nodes under one parent, so all of that parent's are fetched at once."""
        first = start - start % FANOUT
        if (tier, first) not in self._groups:
            end = min(first + FANOUT, self.size // FANOUT**tier)
            self._groups[tier, first] = self._read_tier(tier, first, end)
        return self._groups[tier, first][start - first : stop - first]


def _split(start: int, stop: int) -> int:
    """Where these leaves divide: after the largest power of two below their number."""
    return start + (1 << (stop - start - 1).bit_length() - 1)


def _inclusion_path(index: int, size: int) -> list[tuple[int, int]]:
    """The leaves under each sibling on the way from a leaf to the root (section 2.1.1)."""
    path, start, stop = [], 0, size
    while stop - start > 1:
        middle = _split(start, stop)
        path.append((middle, stop) if index < middle else (start, middle))
        start, stop = (start, middle) if index < middle else (middle, stop)
    return path[::-1]


def _consistency_path(old_size: int, size: int) -> list[tuple[int, int]]:
    """The largest subtree that ends the old tree, then its siblings upwards (section 2.1.2)."""
    path, start, stop = [], 0, size
    while stop != old_size:
        middle = _split(start, stop)
        path.append((middle, stop) if old_size <= middle else (start, middle))
        start, stop = (start, middle) if old_size <= middle else (middle, stop)
    return [(start, stop), *path[::-1]]


def _are_whole(*hashes: bytes) -> bool:
    """Hashes are joined with nothing between them, so a short one could borrow from the next."""
    return all(len(each) == len(EMPTY_ROOT) for each in hashes)


def check_inclusion(
    leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes
) -> bool:
    if not _are_whole(leaf, root, *proof):
        return False
    if not 0 <= index < size or len(proof) != len(path := _inclusion_path(index, size)):
        return False
    for (start, _), sibling in zip(path, proof, strict=True):
        leaf = _parent(leaf, sibling) if start > index else _parent(sibling, leaf)
    return leaf == root


def check_consistency(
    old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]
) -> bool:
    if not _are_whole(old_root, root, *proof):
        return False
    if not 0 < old_size <= size:
        # Every tree extends the empty one, and the empty one has only one root.
        is_tree = size > 0 or root == EMPTY_ROOT
        return old_size == 0 and old_root == EMPTY_ROOT and is_tree and not proof
    last, *siblings = _consistency_path(old_size, size)
    hashes = [old_root, *proof] if last == (0, old_size) else proof
    if len(hashes) != len(siblings) + 1:
        return False
    old = new = hashes[0]
    for (start, _), sibling in zip(siblings, hashes[1:], strict=True):
        if start < old_size:
            old, new = _parent(sibling, old), _parent(sibling, new)
        else:
            new = _parent(new, sibling)
    return (old, new) == (old_root, root)


def prove_last_of(
    leaves: Iterator[bytes], old_size: int, size: int, consistency: Sequence[bytes]
) -> list[bytes]:
    """An inclusion proof for an older tree's last leaf, from its leaves and a consistency proof."""
    spans = (span for span in _consistency_path(old_size, size) if span != (0, old_size))
    roots = dict(zip(spans, consistency, strict=False))
    path = _inclusion_path(old_size - 1, size)
    for start, stop in sorted(span for span in path if span[0] < old_size):
        edge = Edge()
        for first in range(start, stop, 1024):
            edge.extend(islice(leaves, min(stop - first, 1024)))
        roots[start, stop] = edge.root()
    return [roots[span] for span in path if span in roots]


def root_up_to(leaf: bytes, index: int, size: int, proof: Sequence[bytes]) -> bytes:
    """The root of the tree that ended with this leaf, from a sound inclusion proof."""
    for (start, _), sibling in zip(_inclusion_path(index, size), proof, strict=True):
        if start < index:
            leaf = _parent(sibling, leaf)
    return leaf
