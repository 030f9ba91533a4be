"""The game that is dealt at once: a showdown with no decisions. Format 1 also had it at a table."""
