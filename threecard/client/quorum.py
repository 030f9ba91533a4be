"""Holding a table's server to a policy's witnesses, who cosign only every so often."""

import time
from collections.abc import Callable

from threecard.audit.anchors import Anchors
from threecard.client.api import Client
from threecard.client.receipts import ReceiptKeeper
from threecard.errors import BadInput, CheckFailed, Conflict, NotFound
from threecard.ledger.notes import Checkpoint
from threecard.ledger.policy import QUORUM_SECONDS, pauses


class _NotYet(Exception):
    """The witnesses may still catch up."""


def require_witnessed_server(client: Client, anchors: Anchors) -> Checkpoint:
    seconds = min(client.patience, QUORUM_SECONDS)
    return _within(seconds, lambda: _witnessed(client, anchors))


def require_witnessed_game(client: Client, anchors: Anchors, receipts: ReceiptKeeper) -> None:
    """Wait for a quorum on a log that has the game as held, and take a receipt under it."""
    leaf = receipts.proof.index

    def try_once() -> Checkpoint:
        witnessed = _witnessed(client, anchors)
        receipts.require_one_log(receipts.proof.checkpoint, witnessed)
        if witnessed.size <= leaf:
            raise _NotYet("Its witnessed checkpoint is from before the game's last events.")
        try:
            receipt = client.receipt(receipts.game_id, witnessed=True, token=receipts.token)
        except (BadInput, Conflict, NotFound) as error:
            # A table that goes on without this player may always be ahead of its witnesses.
            if receipts.game.status == "open":
                return witnessed
            raise _NotYet(error) from None
        receipts.accept_receipt(receipt)
        return _with_quorum(receipts.proof.checkpoint, anchors)

    _within(client.patience, try_once)


def _witnessed(client: Client, anchors: Anchors) -> Checkpoint:
    try:
        return _with_quorum(Checkpoint.parse(client.checkpoint(witnessed=True)), anchors)
    except Conflict as error:
        raise _NotYet(error) from None
    except (BadInput, NotFound) as error:
        raise _no_quorum(error) from None


def _with_quorum(checkpoint: Checkpoint, anchors: Anchors) -> Checkpoint:
    try:
        anchors.require_trusted(checkpoint)
    except CheckFailed as error:
        # A server offers one as soon as it has its own quorum, and adds cosignatures later.
        raise _NotYet(error) from None
    return checkpoint


def _within(seconds: float, try_once: Callable[[], Checkpoint]) -> Checkpoint:
    waits = pauses(seconds)
    while True:
        try:
            return try_once()
        except _NotYet as cause:
            if (pause := next(waits, None)) is None:
                raise _no_quorum(cause) from None
        time.sleep(pause)


def _no_quorum(cause: Exception) -> CheckFailed:
    return CheckFailed(f"The server has not shown the policy's quorum of witnesses. {cause}")
