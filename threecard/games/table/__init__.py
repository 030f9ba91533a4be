"""The game with a `play`: seats, turns, chips and signed moves, at a table or among bots."""
