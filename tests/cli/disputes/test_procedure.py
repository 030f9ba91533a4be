"""docs/disputes.md, followed as it is printed."""

import re
import shlex
from pathlib import Path

from tests.support.needs import ROOT

PAGE = (ROOT / "docs/disputes.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


def test_the_procedure_runs_and_prints_what_the_page_shows(command):
    settings = "--play teen-patti --players Priya,Bob,Cy --rounds 3 --seed 3 --chips 100"
    command("new-game", *settings.split())
    lines = "".join(blocks("sh")).splitlines()
    said = [command(*shlex.split(line)[1:]).stdout for line in lines]
    assert "2S AS 5S" in said[0] and "+05:30" in said[0]
    assert blocks("text")[0] in said[1]
    assert "".join(said).count("OK: ") == 4
    assert {each.name for each in Path().glob("*.html")} == {
        "game-1.html",
        "audit.html",
        "deals.html",
    }
