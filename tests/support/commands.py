"""Running the real `threecard` command."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.support.forking import Forked, new_clock

THREECARD = str(Path(sys.executable).with_name("threecard"))
OPERATOR_TOKEN = "the-operators-token-for-tests"


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


def run(*arguments, expect=0, env=None, **options):
    """Run it to its end. It must exit with `expect` (None for any), and show no traceback.

    Options are those of `subprocess.run`.
    """
    can_fork = options.keys() <= {"input", "cwd"} and _can_fork(env)
    start = _forked if can_fork else _executed
    done = start(arguments, os.environ | (env or {}), **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert expect in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
    return Result(done.args, done.returncode, done.stdout, done.stderr)


def _can_fork(env):
    """Python reads some variables only as it starts."""
    return not any(re.match("PYTHON|LC_|LANG|LD_|TZ$", name) for name in env or ())


def _executed(arguments, env, **options):
    command = [THREECARD, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", env=env, timeout=120, **options
    )


def _forked(arguments, env, input=None, cwd=None):
    with TemporaryDirectory() as folder:
        typed, *printed = streams = [Path(folder, name) for name in ("in", "out", "err")]
        typed.write_text(input or "", encoding="utf-8")
        process = Forked(arguments, env, streams, cwd)
        try:
            code = process.wait(120)
        finally:
            process.kill()
        return Result(process.args, code, *(path.read_text(encoding="utf-8") for path in printed))


class Server:
    """`threecard serve` on loopback. `http` is a client for it, and `output` all it has printed."""

    def __init__(self, db, log_file, *flags, env=None):
        self._command = ["serve", "--db", db, *flags]
        self._env = os.environ | {"THREECARD_OPERATOR_TOKEN": OPERATOR_TOKEN} | (env or {})
        self._log_file = Path(log_file)
        self._can_fork = _can_fork(env)
        self._log_file.touch()
        self._clock = new_clock()
        self.db, self.port = db, 0
        self.start()
        # It has no TLS, and loading certificates is slow.
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False, verify=False)

    def start(self):
        """Start it, or start it again on the same port."""
        already = len(self.output)
        command = [*self._command, "--port", self.port]
        if self._can_fork:
            streams = os.devnull, self._log_file, self._log_file
            self.process = Forked(command, self._env, streams, clock=self._clock)
        else:
            with self._log_file.open("ab") as log:
                options = {"stdout": log, "stderr": log, "start_new_session": True}
                self.process = subprocess.Popen(
                    [THREECARD, *map(str, command)], env=self._env, **options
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
        httpx.get(
            f"{self.url}/healthz", timeout=60, trust_env=False, verify=False
        ).raise_for_status()

    def skip(self, seconds, is_serving=True):
        """Move its clock on, as if it had been serving, or not. It needs a single worker."""
        self._clock[1] += round(seconds * 1000) * is_serving
        self._clock[0] += round(seconds * 1000)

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
