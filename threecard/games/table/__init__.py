"""Log format 2: games with decisions, chips, signed moves and erasable names."""
