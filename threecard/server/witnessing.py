"""Gathering cosignatures on an interval, in a thread of its own so that no request waits for it."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from threecard.errors import ThreecardError
from threecard.house.signing.witnesses import Answered, Publisher, WitnessReply
from threecard.house.tables.live_house import LiveHouse
from threecard.ledger.policy import Policy
from threecard.server import metrics
from threecard.server.settings import ServerSettings
from threecard.text import excerpt

logger = logging.getLogger("threecard.server")


@contextmanager
def witnessing(house: LiveHouse, settings: ServerSettings) -> Iterator[None]:
    if settings.policy is None:
        yield
        return
    stop = Event()
    arguments = house, settings.policy, settings.witness_interval, stop
    thread = Thread(target=_publish_until, args=arguments, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(0.5)  # Time to finish saving, but not to wait for a witness.


def _publish_until(house: LiveHouse, policy: Policy, interval: int, stop: Event) -> None:
    publisher: Publisher | None = None
    outcomes: dict[str, Answered] = {}
    complaint = ""
    while not stop.is_set():
        began = time.monotonic()
        try:
            publisher = publisher or house.publisher(policy)
            for reply in publisher.publish():
                _record(reply, time.monotonic() - began, outcomes)
                if stop.is_set():
                    return
            complaint = ""
        except Exception as error:
            # Whatever went wrong, the next round must come.
            cause = str(error) if isinstance(error, ThreecardError) else repr(error)
            if cause != complaint:
                logger.error("No cosignatures were gathered. %s", complaint := cause)
        stop.wait(began + interval - time.monotonic())


def _record(reply: WitnessReply, seconds: float, outcomes: dict[str, Answered]) -> None:
    """The metrics count every reply, and the log tells only of changes."""
    name = excerpt(reply.witness.name)
    metrics.WITNESS_REPLIES.labels(name, reply.outcome).inc()
    metrics.WITNESS_LATENCY.labels(name).observe(seconds)
    if reply.outcome is not outcomes.get(name, Answered.COSIGNED):
        if reply.cosignature:
            logger.info("The witness %s cosigns again.", name)
        else:
            logger.warning("%s", reply)
    outcomes[name] = reply.outcome
