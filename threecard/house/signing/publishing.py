"""Signing the log and having it witnessed: once for a command, or in rounds for a server."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from filelock import BaseFileLock

from threecard.errors import BadInput, CheckFailed, Unavailable
from threecard.house.signing.signer import Signer
from threecard.house.signing.witnesses import Answered, Panel, WitnessReply
from threecard.ledger.notes import Checkpoint
from threecard.ledger.policy import Policy

logger = logging.getLogger("threecard")

_MOST_TRIES = 3  # A server of the same log may reach the witnesses first.


class Publisher:
    """Witnesses are asked with no lock held, so a slow one delays nothing else."""

    def __init__(self, signer: Signer, policy: Policy) -> None:
        self._signer, self._policy = signer, policy
        self._panel = Panel(policy, signer)
        self._cosigned_by_all: Checkpoint | None = None
        self._turn: BaseFileLock | None = None
        if policy.logs and (key := signer.key()) not in policy.logs:
            raise BadInput(
                f"The policy would reject this log: none of its log lines has the key {key}.",
                "policy",
            )

    def checkpoint(self, start_over: bool = False) -> Checkpoint:
        """The log as it stands, with every cosignature that could be had, and at least a quorum."""
        for _ in range(_MOST_TRIES):
            signed = self._signer.checkpoint(start_over)
            replies = list(self._panel.ask(signed))
            if all(reply.outcome is not Answered.OVERTAKEN for reply in replies):
                break
        witnessed = self._panel.cosigned(signed, replies)
        if witnessed is None:
            raise self._panel.no_quorum(replies)
        for reply in replies:
            if not reply.cosignature:
                logger.warning("%s", reply)
        return witnessed

    def resume(self) -> None:
        """Go on offering what an earlier server gathered, unless this policy would reject it."""
        with suppress(CheckFailed, Unavailable):
            last = self._signer.last_witnessed()
            if last is None or self._policy.is_quorum(self._policy.cosigners(last)):
                return
        self._signer.forget_witnessed()

    def publish(self) -> Iterator[WitnessReply]:
        """One round. The checkpoint is offered as soon as it has its quorum.

        Of several workers, the first to come here does every round for as long as it lives.
        """
        self._turn = self._turn or self._signer.turn_to_publish()
        if self._turn is None:
            return
        signed, replies = self._signer.checkpoint(), []
        if signed == self._cosigned_by_all and self._signer.last_witnessed():
            return
        if not self._policy.needs_witnesses:
            self._signer.keep_witnessed(signed)
        for reply in self._panel.ask(signed):
            replies.append(reply)
            if reply.cosignature and (witnessed := self._panel.cosigned(signed, replies)):
                self._signer.keep_witnessed(witnessed)
            yield reply
        if all(reply.cosignature for reply in replies):
            self._cosigned_by_all = signed
