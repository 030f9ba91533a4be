"""Keeping a checked copy of another house's log."""
