"""Log format 1: the plain showdown. It is frozen, since stored games are checked by it."""
