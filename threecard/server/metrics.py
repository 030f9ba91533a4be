"""What `/metrics` counts. With several workers, the library adds them up through files."""

import os
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_REGISTRY = CollectorRegistry()
_counter = partial(Counter, namespace="threecard", registry=_REGISTRY)
_histogram = partial(Histogram, namespace="threecard", registry=_REGISTRY)
_sum = partial(Gauge, namespace="threecard", registry=_REGISTRY, multiprocess_mode="livesum")
_latest = partial(_sum, multiprocess_mode="livemostrecent")

REQUESTS = _counter("requests", "Requests answered.", ["method", "route", "status"])
LATENCY = _histogram("request_seconds", "Time until the answer began.", ["route"])
COMMIT_SIZE = _histogram("commit_requests", "Requests in one commit.", buckets=(1, 4, 16, 64, 256))
WAITING = _sum("waiting_writes", "Requests that wait for their commit.")
STREAMS = _sum("open_streams", "Open event streams.")
LOG_SIZE = _latest("log_leaves", "The Merkle tree's size.")
WITNESSED_SIZE = _latest("witnessed_leaves", "The size of the latest checkpoint with a quorum.")
WITNESS_REPLIES = _counter("witness_replies", "Requests to cosign.", ["witness", "outcome"])
WITNESS_LATENCY = _histogram("witness_seconds", "Time until a witness answered.", ["witness"])


def exposition() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
