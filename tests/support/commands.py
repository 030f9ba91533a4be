"""Running the real `threecard` command."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx

THREECARD = str(Path(sys.executable).with_name("threecard"))
OPERATOR_TOKEN = "the-operators-token-for-tests"


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


def run(*arguments, expect=0, env=None, **options):
    """Run it to its end. It must exit with `expect` (None for any), and show no traceback."""
    done = subprocess.run(
        [THREECARD, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        timeout=120,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert expect in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
    return Result(done.args, done.returncode, done.stdout, done.stderr)


class Server:
    """`threecard serve` on loopback. `http` is a client for it, and `output` all it has printed."""

    def __init__(self, db, log_file, *flags, env=None):
        self._command = [THREECARD, "serve", "--db", db, *map(str, flags)]
        self._env = os.environ | {"THREECARD_OPERATOR_TOKEN": OPERATOR_TOKEN} | (env or {})
        self._log_file = Path(log_file)
        self.db, self.port = db, 0
        self.start()
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)

    def start(self):
        """Start it, or start it again on the same port."""
        already = len(self.output) if self._log_file.exists() else 0
        with self._log_file.open("ab") as log:
            self.process = subprocess.Popen(
                [*self._command, "--port", str(self.port)],
                stdout=log,
                stderr=log,
                env=self._env,
                start_new_session=True,
            )
        try:
            self._wait_until_up(already)
        except BaseException:
            self.kill()
            raise

    def _wait_until_up(self, already):
        give_up = time.monotonic() + 60
        while not (printed := re.search(r"Serving on (http://\S+:(\d+))\n", self.output[already:])):
            assert self.process.poll() is None and time.monotonic() < give_up, self.output
            time.sleep(0.02)
        self.url, self.port = printed[1], int(printed[2])
        httpx.get(f"{self.url}/healthz", timeout=60, trust_env=False).raise_for_status()

    @property
    def output(self):
        return self._log_file.read_text(errors="replace")

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self):
        self.http.close()
        self.process.terminate()
        try:
            self.process.wait(10)
        finally:
            self.kill()
