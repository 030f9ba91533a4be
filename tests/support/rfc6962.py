"""RFC 6962, section 2.1, written as its recursive definitions: slow, and plainly right."""

from functools import cache
from hashlib import sha256


def _largest_power_of_two_below(n):
    k = 1
    while k * 2 < n:
        k *= 2
    return k


@cache
def tree_hash(entries):
    if not entries:
        return sha256().digest()
    if len(entries) == 1:
        return sha256(b"\0" + entries[0]).digest()
    k = _largest_power_of_two_below(len(entries))
    return sha256(b"\1" + tree_hash(entries[:k]) + tree_hash(entries[k:])).digest()


def audit_path(m, entries):
    if len(entries) == 1:
        return []
    k = _largest_power_of_two_below(len(entries))
    if m < k:
        return [*audit_path(m, entries[:k]), tree_hash(entries[k:])]
    return [*audit_path(m - k, entries[k:]), tree_hash(entries[:k])]


def consistency_proof(m, entries, is_whole_old_tree=True):
    if m == len(entries):
        return [] if is_whole_old_tree else [tree_hash(entries)]
    k = _largest_power_of_two_below(len(entries))
    if m <= k:
        return [*consistency_proof(m, entries[:k], is_whole_old_tree), tree_hash(entries[k:])]
    return [*consistency_proof(m - k, entries[k:], False), tree_hash(entries[:k])]


def stored_nodes(entries):
    """(tier, position, hash) for each whole subtree of 16, 256, ... entries."""
    return [
        (tier, position, tree_hash(entries[position * 16**tier : (position + 1) * 16**tier]))
        for tier in (1, 2, 3)
        for position in range(len(entries) // 16**tier)
    ]
