"""The checks. A store, an export, a receipt and a client share them.

    verdict      what every check gives
    replay       one game: 1 numbering, 2 hashes, 3 play, 4 leaves
    audit        a store: its games, 5 tree, 6 read models
    verify       an export or a receipt, which `file_check` reads in one pass
    anchors      what was kept outside the log: 8 checkpoint, 9 signature
    stats        whether the deals look fair, by the tests in `fairness` and `lapses`

The numbers are those of docs/trust.md. `house/auditing.py` runs them on a store, and adds 7 guards.
"""
