"""What import-linter cannot say about the source."""

import re
from collections import defaultdict

from tests.support.needs import ROOT


def test_only_the_events_of_different_kinds_share_a_class_name():
    homes = defaultdict(set)
    for path in (ROOT / "threecard").rglob("*.py"):
        for name in re.findall(r"^class (\w+)", path.read_text(encoding="utf-8"), re.M):
            homes[name].add(re.sub(r"(dealt|table)/events", "kind/events", path.as_posix()))
    assert "GameStarted" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
