"""Waiting for a server's witnessed checkpoint to have a reader's own quorum.

A server offers one as soon as it has the server's quorum, and adds cosignatures as they come. So an
honest server's may lack another policy's for as long as a witness takes to answer.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from threecard.errors import CheckFailed, Conflict
from threecard.ledger.notes import Checkpoint
from threecard.ledger.policy import Policy

QUORUM_SECONDS = 15


def pauses(seconds: float) -> Iterator[float]:
    """Growing pauses between tries, for as long as they end within this time from now."""
    give_up = time.monotonic() + seconds

    def each() -> Iterator[float]:
        pause = 0.1
        while time.monotonic() + pause <= give_up:
            yield pause
            pause = min(2 * pause, 1)

    return each()


def await_quorum(fetch: Callable[[], Checkpoint], policy: Policy, patience: float) -> Checkpoint:
    """The first answer that has the quorum, or else the last. The caller judges it."""
    for pause in pauses(min(patience, QUORUM_SECONDS)):
        with suppress(Conflict):
            checkpoint = fetch()
            try:
                if policy.is_quorum(policy.cosigners(checkpoint)):
                    return checkpoint
            except CheckFailed:
                return checkpoint  # No wait mends a false cosignature.
        time.sleep(pause)
    return fetch()
