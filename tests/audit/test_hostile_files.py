"""Files without an end, and files that a shell has garbled."""

import gzip
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.commands import THREECARD, run
from tests.support.needs import FIXTURES
from threecard import BadInput, verify

CAP = 600 * 1024**2  # Of address space.
A_MEGABYTE = 1_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux holds a process to RLIMIT_AS.")
def test_endless_events_of_a_megabyte_are_refused_within_a_cap_on_memory():
    """One wide character makes Python keep every other in four bytes too."""
    import resource

    header, event = (FIXTURES / "games/seed-7.jsonl").read_text().splitlines()[:2]
    event = json.loads(event) | {"data": "🂡" + "x" * A_MEGABYTE}
    line = json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
    command = [THREECARD, "verify", "/dev/stdin"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, bufsize=0, **pipes) as verifier:
        resource.prlimit(verifier.pid, resource.RLIMIT_AS, (CAP, CAP))
        with suppress(BrokenPipeError):
            verifier.stdin.write(f"{header}\n".encode())
            for _ in range(2 * CAP // A_MEGABYTE):
                verifier.stdin.write(line)
        said = verifier.communicate(timeout=120)[0].decode()
    assert (verifier.returncode, "No game is so long" in said) == (1, True), said


@pytest.mark.parametrize("export", ["games/named-players.jsonl", "plays/muflis.jsonl"])
def test_an_export_saved_by_powershell_5_names_the_encoding_and_accuses_no_one(export):
    """Its > reads a program's UTF-8 in the console's code page, and saves that as UTF-16."""
    content = (FIXTURES / export).read_bytes().replace(b"\n", b"\r\n")
    assert verify(content.decode().encode("utf-16")).ok
    for code_page in ("cp850", "cp437", "cp866", "cp932", "cp936"):
        Path("garbled.jsonl").write_text(content.decode(code_page, "replace"), "utf-16", newline="")
        with pytest.raises(BadInput, match=r"wrong encoding.*PowerShell 5"):
            verify("garbled.jsonl")
    assert "-o FILE" in run("import", "garbled.jsonl", expect=2).stderr
    assert not Path("threecard.db").exists()
    twice_encoded = verify(content.decode("cp437").encode())
    assert not twice_encoded.ok and any("-o FILE" in each for each in twice_encoded.caveats)
    with pytest.raises(BadInput, match="compressed, so unpack it"):
        verify(gzip.compress(content))
    first = verify(content.decode().encode("cp1252", "replace")).findings[0]
    assert "saved in another encoding" in first.message
