"""What every command shares: options, time zones, files from outside, and the output."""

import codecs
import json
import os
import subprocess
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from scripts import reference
from tests.support.commands import THREECARD, run
from threecard import BadInput, House, verify
from threecard.cards.card import PLAIN_CARDS
from threecard.cards.shuffles import secret_shuffle
from threecard.cli.main import threecard
from threecard.cli.options import refuse_repeats

COMMANDS = list(reference.contexts(threecard))


def invoke(*arguments):
    return CliRunner().invoke(threecard, arguments, catch_exceptions=False)


def shell(line, **env):
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line.replace("threecard", THREECARD)],
        capture_output=True,
        text=True,
        env=os.environ | env,
        timeout=120,
    )


def test_no_option_of_any_command_drops_a_value():
    tried = 0
    for context in COMMANDS:
        path = context.command_path.split()[1:]
        for option in context.command.params:
            if isinstance(option, click.Option) and not (option.is_flag or option.multiple):
                result = invoke(*path, option.opts[0], "1", f"{option.opts[-1]}=2")
                assert result.exit_code == 2
                assert f"{option.opts[-1]} is given more than once" in result.stderr
                tried += 1
    assert tried > 50 and os.listdir() == []


def test_a_repeat_is_refused_only_if_it_changes_the_value():
    context = COMMANDS[0]
    for line in ("--db a db upgrade --db b", "serve --request-log --no-request-log"):
        with pytest.raises(click.UsageError, match="more than once"):
            refuse_repeats(context, line.split())
    line = "--db a new-game --db a --seed 7 --seed=7 --json --json"
    assert invoke(*line.split()).exit_code == 0


def test_a_zone_is_used_for_reading_and_showing_times():
    game = json.loads(invoke("new-game", "--players", "Ann，Bob،Cy", "--json").stdout)
    assert game["names"] == ["Ann", "Bob", "Cy"]
    started = json.loads(invoke("games", "--json").stdout)[0]["started"]
    local = datetime.fromisoformat(started) + timedelta(hours=5, minutes=30)
    minute = f"{local:%Y-%m-%dT%H:%M}"
    found = invoke("games", "--since", minute, "--until", minute, "--tz", "Asia/Kolkata").stdout
    assert f"{local.isoformat(timespec='milliseconds')[:-6]}+05:30" in found
    assert "No game" in invoke("games", "--since", minute).stdout
    assert minute in invoke("--tz", "+05:30", "events", "1").stdout
    assert "not a time zone" in invoke("games", "--tz", "Mars/Olympus").stderr


def test_people_see_the_machines_zone_and_programs_see_utc():
    with House() as house:
        started = house.new_game().started
    local = datetime.fromisoformat(started) + timedelta(hours=5, minutes=30)
    minute = f"{local:%Y-%m-%dT%H:%M}"
    for zone in ("Asia/Kolkata", "IST-5:30"):
        found = run("games", "--since", minute, "--until", minute, env={"TZ": zone}).stdout
        assert f"{local.isoformat(timespec='milliseconds')[:-6]}+05:30" in found
    assert started in run("games", "--since", "24h", "--csv", env={"TZ": "Asia/Kolkata"}).stdout


@pytest.mark.parametrize("command", ["scoreboard", "games"])
def test_csv_can_begin_with_the_mark_that_excel_needs(command):
    invoke("new-game", "--players", "Zoë,Bob")
    plain = invoke(command, "--csv").stdout_bytes
    assert "Zoë".encode() in plain and plain[:1].isalpha()
    assert invoke(command, "--csv", "--bom").stdout_bytes == codecs.BOM_UTF8 + plain
    assert "--bom goes with --csv" in invoke(command, "--bom").stderr


def as_powershell_saves(content, code_page):
    return content.decode(code_page).replace("\n", "\r\n").encode("utf-16")


@pytest.mark.parametrize("code_page", ["cp437", "cp850", "cp1252"])
def test_a_checkpoint_that_powershell_garbled_is_named_as_such(code_page):
    with House() as house:
        house.new_game()
        receipt, checkpoint, key = house.receipt(1), house.checkpoint(), house.key()
    Path("key").write_bytes(as_powershell_saves(f"{key}\n".encode(), code_page))
    Path("garbled").write_bytes(as_powershell_saves(checkpoint.encode(), code_page))
    Path("sound").write_bytes(checkpoint.encode("utf-16"))
    assert verify(receipt, checkpoint="sound", key="key").ok
    with pytest.raises(BadInput, match=rf"encoding.*{code_page}.*PowerShell.* -o "):
        verify(receipt, checkpoint="garbled")


def test_a_checkpoint_whose_dash_any_encoding_garbled_is_named_as_such():
    with House() as house:
        house.new_game()
        receipt, note = house.receipt(1), house.checkpoint()
    misread = [note.encode().decode(page, "replace") for page in ("cp437", "cp866", "cp932")]
    for garbled in (*misread, note.replace("\u2014", "?"), note.replace("\u2014", "--")):
        with pytest.raises(BadInput, match=r"dash .* wrong encoding.* -o FILE"):
            verify(receipt, checkpoint=garbled)


def test_output_that_is_cut_short_fails_unless_its_reader_had_enough():
    played = shell("threecard new-game --rounds 2000 | head -1")
    assert (played.returncode, played.stderr) == (0, "")
    for command in ("events 1", "export -o /dev/stdout"):
        done = shell(f"threecard {command} | head -1")
        assert (done.returncode, done.stderr, done.stdout.count("\n")) == (2, "", 1)
    # The limit falls inside the last write, so no later one fails in its stead.
    done = shell("ulimit -f 100; threecard receipt 1 > f", PYTHONUNBUFFERED="1")
    assert (done.returncode, "too large" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("flag", "content", "cause"),
    [
        ("--rules", "a." * 20_000 + "a=1", "1,000 dots"),
        ("--rules", 'x={a="""\n#""",' + "a." * 400_000 + "a=1}", "1,000 dots"),
        ("--rules", "".join(f"[t{n}]\n" for n in range(100_000)), "64 KB"),
        ("--deck-file", "a\n" * 100_000, "1,000 cards"),
        ("--deck-file", None, "1 MB"),
    ],
    ids=["dotted key", "hidden dotted key", "tables", "lines", "endless"],
)
def test_a_hostile_file_is_refused_in_little_memory(flag, content, cause):
    Path("f.toml").write_text(content) if content else Path("f.toml").symlink_to("/dev/zero")
    command = "odds" if flag == "--rules" else "new-game"
    done = shell(f"ulimit -v 300000; threecard {command} {flag} f.toml")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_odds_gives_the_edges_against_the_dealer():
    assert json.loads(invoke("odds", "--play", "three-card-poker", "--json").stdout) == {
        "ante_play": {"lost": 13_733_780, "of": 407_170_400},
        "pair_plus": {"lost": 512, "of": 22_100},
        "weakest_to_play": "Q-6-4",
    }
    for other in (("--rules", "basic"), ("--decks", "2")):
        assert "its own rules" in invoke("odds", "--play", "three-card-poker", *other).stderr


def test_a_lab_gets_the_shuffles_that_games_get():
    lines = run("shuffles", "--count", 50, "--with-seeds").stdout.splitlines()
    assert len(set(lines)) == 50 and os.listdir() == []
    for seed, *cards in map(str.split, lines):
        assert cards == secret_shuffle(PLAIN_CARDS, [seed], 52)


def test_a_labs_raw_bytes_are_the_blocks_of_the_log_format(monkeypatch):
    seeds = ["a" * 64, "b" * 64]
    monkeypatch.setattr("threecard.cards.shuffles.secret_seed", iter(seeds).__next__)
    keys = [sha256(f"threecard-shuffle-v1\n{seed}".encode()).digest() for seed in seeds]
    blocks = [sha256(key + n.to_bytes(4)).digest() for key in keys for n in range(4)]
    assert invoke("shuffles", "--bytes", "200").stdout_bytes == b"".join(blocks)[:200]


def test_an_endless_stream_ends_quietly_with_its_reader():
    done = shell("ulimit -v 300000; threecard shuffles --raw | head -c 1000000 | wc -c")
    assert (done.returncode, done.stderr, done.stdout.strip()) == (0, "", "1000000")
