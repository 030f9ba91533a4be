"""Tamper evidence: hash chains, the Merkle tree, signed notes and files. It knows no cards."""
