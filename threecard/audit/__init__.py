"""The checks, over any stream of events: a database, an export and a receipt share them.

They are numbered as in docs/trust.md:
1 numbering, 2 hashes, 3 play, 4 leaves, 5 tree, 6 read models, 7 guards, 8 checkpoint, 9 signature.
"""
