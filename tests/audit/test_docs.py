"""docs/trust.md and docs/log-format.md say what the product does."""

import json
import re
import shlex
from hashlib import sha256

import pytest
from click.testing import CliRunner

from tests.support.needs import ROOT, VECTORS
from threecard import House, audit, verify
from threecard.audit.verdict import Problem
from threecard.cli.main import threecard
from threecard.games.dealt.events import DealtEvent
from threecard.games.table.events import TableEvent

TRUST = (ROOT / "docs" / "trust.md").read_text(encoding="utf-8")
FORMAT = (ROOT / "docs" / "log-format.md").read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def test_the_table_of_findings_has_every_code_once():
    assert sorted(re.findall(r"^\| `([a-z-]+)` \| \d \|", TRUST, re.MULTILINE)) == sorted(Problem)


def test_the_checks_are_numbered_alike_in_the_page_the_code_and_a_verdict():
    in_page = re.findall(r"^\| (\d)\. ([a-z ]+) \|", TRUST, re.MULTILINE)
    assert in_page == sorted(re.findall(r"(\d) ([a-z ]+)", audit.__doc__))
    with House() as house:
        house.new_game()
        verdict = house.audit(checkpoint=house.checkpoint(), key=house.key())
    assert {each.partition(":")[0] for each in verdict.checked} == set(map(". ".join, in_page))


def test_the_commands_on_the_page_about_trust_work_in_order():
    lines = "".join(blocks(TRUST, "sh")).splitlines()
    assert len(lines) > 10
    for line in lines:
        if "--allow-behind" in line:
            with House() as house:  # The game that the backup lacks.
                house.new_game()
                house.checkpoint()
        result = CliRunner().invoke(threecard, shlex.split(line)[1:])
        assert result.exit_code == 0, (line, result.output)
    assert verify("log.jsonl", checkpoint="restored.checkpoint", key="house.key").ok


@pytest.mark.parametrize(
    ("heading", "base"), [("## A dealt game", DealtEvent), ("### Its events", TableEvent)]
)
def test_the_format_lists_every_event_with_its_keys(heading, base):
    def keys_of(events):
        return {kind.__name__: set(kind.__struct_fields__) for kind in events.__subclasses__()}

    listed, due = {}, keys_of(base)
    section = FORMAT.partition(f"\n{heading}\n")[2].partition("\n#")[0]
    for names, data, notes in re.findall(r"^\|([^|]*)\|([^|]*)\|([^|]*)\|$", section, re.MULTILINE):
        keys = re.findall("`(\\w+)`", data) + ["seen", "signature"] * ("*Signed.*" in notes)
        for kind in re.findall("`(\\w+)`", names):
            listed[kind] = keys_of(DealtEvent)[kind] if "As in a dealt" in data else set(keys)
    if base is DealtEvent:  # What only format 1's tables have is told under that heading.
        due["GameStarted"].remove("timeout")
        due = {kind: keys for kind, keys in due.items() if not re.match("Seed|GameAb", kind)}
    else:  # The settings have a table of their own.
        settings = FORMAT.partition("### Its settings")[2].partition("\n#")[0]
        names = re.findall(r"^\| (`[a-z].*?) \|", settings, re.MULTILINE)
        listed["GameStarted"] = set(re.findall(r"\w+", " ".join(names)))
    assert listed == due


def test_the_formats_examples_are_true():
    export = VECTORS / "three-games.jsonl"
    previous, digest = re.findall("`([0-9a-f]{64})`", FORMAT)
    record = blocks(FORMAT, "json")[-1]
    assert sha256(bytes.fromhex(previous) + record.strip().encode()).hexdigest() == digest
    report, *_, checkpoint, key = blocks(FORMAT, "text")
    assert json.dumps(report.strip()) in export.read_text(encoding="utf-8")
    assert verify(export, checkpoint=checkpoint, key=key).ok
    decks = json.loads((VECTORS / "format-1.json").read_text())
    seed_7, zeros = re.findall("deck that begins `(.*?)`", FORMAT)
    assert decks["mt19937"][1]["deck"].startswith(seed_7)
    assert decks["sha256-v1"][0]["deck"].startswith(zeros)
