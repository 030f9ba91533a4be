"""The manual's examples run, and its reference is true."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import threecard as package
from scripts import reference
from tests.support.commands import THREECARD, run
from tests.support.needs import ROOT
from threecard import hand_key
from threecard.cli.main import threecard

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = list(reference.contexts(threecard))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def shell(lines):
    path = f"{Path(THREECARD).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "\n".join(lines)],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-500:] + done.stderr
    return done.stdout


def test_the_readmes_examples_run_in_order_and_print_what_it_says():
    # The server's tests start the server, and CI installs the package and runs the tests.
    elsewhere = ("scripts/test", "scripts/run serve", "pip install")
    lines = "".join(blocks("README.md", "sh")).splitlines()
    commands = [
        line.replace("scripts/run", f"'{ROOT}/scripts/run'")
        for line in lines
        if not line.startswith(elsewhere)
    ]
    output = shell(commands)
    assert (
        "Player 1: 6D 7H 3S (high card)\nPlayer 2: 2S QC KC (high card)\nResult: player 2 wins"
        in output
    )
    assert output.count("OK: ") == 2
    subprocess.run([sys.executable, "-c", *blocks("README.md", "python")], check=True)


def test_the_examples_of_the_rules_page_run():
    assert "Player 4" in shell(blocks("docs/rules.md", "sh"))
    Path("example.toml").write_text(*blocks("docs/rules.md", "toml"))
    assert hand_key("KH 2C 9D", "example.toml") > hand_key("AH AS KD", "example.toml")


@pytest.mark.parametrize("page", ["docs/python.md", "docs/projector.md"])
def test_the_python_examples_run(page):
    program = "\n".join(blocks(page, "python"))
    assert "assert" in program
    subprocess.run([sys.executable, "-c", program], check=True)


def test_each_commands_help_has_an_example_and_those_that_need_no_server_run():
    examples = {}
    for context in COMMANDS:
        lines = re.findall(
            r"^    (\S.*)", context.get_help().partition("Example:")[2].partition("\n\n")[0], re.M
        )
        assert lines, context.command_path
        examples.setdefault([*context.command_path.split(), "threecard"][1], []).extend(lines)
    first = ["threecard", "key", "checkpoint", "receipt", "export", "import"]
    # These need a server, a club or a bot of one's own, and their own tests run them.
    elsewhere = ("serve", "join", "mirror", "close", "members", "simulate")
    order = [*first, *(name for name in examples if name not in (*first, *elsewhere))]
    printed = [
        shell([line]) if re.search("[<>|$]", line) else run(*shlex.split(line)[1:]).stdout
        for name in order
        for line in examples[name]
    ]
    assert "Imported threecard/" in "".join(printed)


def test_the_command_reference_is_the_help():
    assert reference.PAGE.read_text() == reference.page(), "Run scripts/write-reference."


def test_the_manual_names_every_export_method_and_field():
    def named_in(*pages):
        text = "".join((ROOT / "docs" / page).read_text() for page in pages)
        return set(re.findall(r"[`.](\w+)[`(]", text))

    assert set(package.__all__) - named_in("python.md") == set()
    elsewhere = dict.fromkeys(("Client", "Player", "Seat", "SeatView", "Situation"), "bots.md")
    for name in package.__all__:
        kind = getattr(package, name)
        if isinstance(kind, type) and not issubclass(kind, Exception):
            members = {each for each in vars(kind) if not each.startswith("_")}
            members -= {"patience"}  # Shown as an argument of Client.
            pages = [elsewhere.get(name, "python.md")] + ["rules.md"] * (name == "Rules")
            assert members - named_in(*pages) == set(), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text()
