from threecard.house.mirror import MirrorSource, mirror  # noqa: F401
