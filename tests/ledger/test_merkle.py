import json
from collections import defaultdict
from hashlib import sha256

import pytest

from tests.support import rfc6962
from tests.support.needs import outside_vector
from threecard.ledger import merkle

ENTRIES = tuple(b"entry %d" % n for n in range(4200))
# Every small tree, and those around the sizes where a tier of stored nodes begins.
SMALL = range(1, 36)
SIZES = [*SMALL, 48, 255, 256, 257, 273]


class Tiers:
    """What a store keeps of a tree, made from the RFC's definitions."""

    def __init__(self, entries):
        self.tiers, self.reads = defaultdict(list), []
        self.tiers[0] = [sha256(b"\0" + entry).digest() for entry in entries]
        for tier, _, digest in rfc6962.stored_nodes(entries):
            self.tiers[tier].append(digest)

    def at(self, size):
        return merkle.StoredTree(size, self.read)

    def read(self, tier, start, stop):
        assert 0 <= start < stop <= len(self.tiers[tier])
        self.reads.append(stop - start)
        return self.tiers[tier][start:stop]


def root_at(size):
    return rfc6962.tree_hash(ENTRIES[:size])


def spoiled(digest):
    return digest[:-1] + bytes([digest[-1] ^ 1])


def damaged_copies(proof):
    for at in range(len(proof)):
        yield [*proof[:at], spoiled(proof[at]), *proof[at + 1 :]]
        yield proof[:at] + proof[at + 1 :]
    yield [*proof, bytes(32)]
    yield [bytes(32), *proof]


def test_the_root_of_every_size_is_the_rfcs():
    tree, edge = Tiers(ENTRIES), merkle.Edge()
    for size in range(600):
        assert tree.at(size).root() == edge.root() == root_at(size)
        edge.extend(tree.tiers[0][size : size + 1])
    for size in (4095, 4096, 4097, 4200):
        assert tree.at(size).root() == root_at(size)


@pytest.mark.parametrize("batch", [1, 3, 16, 17, 300, 4200])
def test_appends_of_any_size_complete_the_same_nodes(batch):
    tree, nodes = Tiers(ENTRIES), []
    for size in range(0, len(ENTRIES), batch):
        nodes += tree.at(size).edge().extend(tree.tiers[0][size : size + batch])
    assert sorted(nodes) == rfc6962.stored_nodes(ENTRIES)


def test_every_leaf_of_every_small_tree_is_proved_and_no_damaged_proof_holds():
    for size in SIZES:
        tree, root = Tiers(ENTRIES[:size]), root_at(size)
        for index, leaf in enumerate(tree.tiers[0]):
            proof = tree.at(size).inclusion(index)
            assert proof == rfc6962.audit_path(index, ENTRIES[:size])
            assert merkle.check_inclusion(leaf, index, size, proof, root)
            assert not merkle.check_inclusion(spoiled(leaf), index, size, proof, root)
            assert not merkle.check_inclusion(leaf, index, size, proof, spoiled(root))
            for other in (index - 1, index + 1, size):
                assert not merkle.check_inclusion(leaf, other, size, proof, root)
            for damaged in damaged_copies(proof):
                assert not merkle.check_inclusion(leaf, index, size, damaged, root)


def test_every_small_tree_is_proved_to_extend_each_earlier_one_and_no_damaged_proof_holds():
    for size in SIZES:
        tree, root = Tiers(ENTRIES[:size]), root_at(size)
        for old in range(1, size + 1):
            proof, old_root = tree.at(size).consistency(old), root_at(old)
            assert proof == rfc6962.consistency_proof(old, ENTRIES[:size])
            assert merkle.check_consistency(old, old_root, size, root, proof)
            assert not merkle.check_consistency(old, spoiled(old_root), size, root, proof)
            assert not merkle.check_consistency(old, old_root, size, spoiled(root), proof)
            for damaged in damaged_copies(proof):
                assert not merkle.check_consistency(old, old_root, size, root, damaged)


def test_every_tree_extends_the_empty_one_and_none_extends_a_larger_one():
    assert merkle.check_consistency(0, root_at(0), 5, root_at(5), [])
    assert merkle.check_consistency(0, root_at(0), 0, root_at(0), [])
    assert not merkle.check_consistency(0, root_at(0), 0, root_at(5), [])
    assert not merkle.check_consistency(0, root_at(1), 5, root_at(5), [])
    assert not merkle.check_consistency(5, root_at(5), 4, root_at(5), [])


def test_a_proof_holds_only_whole_hashes():
    root = sha256(b"\1" + root_at(1) + b"short").digest()
    assert not merkle.check_consistency(1, root_at(1), 2, root, [b"short"])
    assert not merkle.check_inclusion(root_at(1), 0, 2, [b"short"], root)
    left, right = root_at(1), merkle.hash_leaf(ENTRIES[1])
    assert merkle.check_inclusion(left, 0, 2, [right], root_at(2))
    for cut in (0, 31, 33, 64):
        first, second = (left + right)[:cut], (left + right)[cut:]
        assert not merkle.check_inclusion(first, 0, 2, [second], root_at(2))
        assert not merkle.check_consistency(1, first, 2, root_at(2), [second])
    for short in (b"", b"short"):
        assert not merkle.check_inclusion(short, 0, 1, [], short)
        assert not merkle.check_consistency(1, short, 1, short, [])
        assert not merkle.check_consistency(0, root_at(0), 1, short, [])


def test_roots_and_proofs_read_few_hashes_of_a_large_tree():
    tree = Tiers(ENTRIES)
    tree.at(4095).root()
    assert sum(tree.reads) <= 15 * 3
    for number in (1, 2047, 4000, 4094):
        for prove in (tree.at(4095).inclusion, tree.at(4095).consistency):
            tree.reads.clear()
            prove(number)
            assert len(tree.reads) <= 2 * 3 and sum(tree.reads) <= 2 * 16 * 3


def test_a_leaf_is_the_text_of_its_game_its_event_and_that_events_hash():
    assert merkle.leaf_hash(7, 10, b"\xab" * 32) == sha256(b"\x007 10 " + b"ab" * 32).digest()


def test_the_published_roots_and_proofs_agree():
    vector = json.loads(outside_vector("rfc6962.json").read_text())
    entries = tuple(map(bytes.fromhex, vector["leaf_inputs"]))
    roots = list(map(bytes.fromhex, vector["root_hashes_by_size"]))
    tree = Tiers(entries)
    assert [merkle.hash_leaf(e).hex() for e in entries] == vector["node_hashes_by_level"][0]
    assert [tree.at(size).root() for size in range(len(roots))] == roots
    for case in vector["inclusion_proofs"]:
        index, size, proof = case["index"], case["size"], list(map(bytes.fromhex, case["proof"]))
        assert tree.at(size).inclusion(index) == proof
        assert merkle.check_inclusion(tree.tiers[0][index], index, size, proof, roots[size])
    for case in vector["consistency_proofs"]:
        old, new = case["old_size"], case["new_size"]
        proof = list(map(bytes.fromhex, case["proof"]))
        assert tree.at(new).consistency(old) == proof
        assert merkle.check_consistency(old, roots[old], new, roots[new], proof)
