"""Games as events. Pure: time and randomness are arguments.

`projector.py` rebuilds a game from its events, and `game.py` says what each kind must do for it.
"""
