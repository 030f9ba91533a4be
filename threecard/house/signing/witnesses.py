"""Having checkpoints cosigned, once or in a server's rounds: a client of C2SP tlog-witness.

POST URL/add-checkpoint    old SIZE \\n base64(hash) \\n …  \\n  checkpoint
200                        signature lines
409                        the size that the witness last cosigned, from which to prove again
"""

import asyncio
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum, auto
from queue import SimpleQueue
from threading import Thread
from typing import NamedTuple

import httpx
from filelock import BaseFileLock

from threecard.addresses import connection_to, proxy_variable, read_url
from threecard.errors import BadInput, CheckFailed, ThreecardError, Unavailable
from threecard.house.signing.signer import Signer
from threecard.ledger.notes import Checkpoint, Signature, hash_lines, parse_signatures
from threecard.ledger.policy import Policy, Witness
from threecard.text import excerpt, listed, quoted

logger = logging.getLogger("threecard")

PATIENCE = 10.0  # Seconds for each witness, from looking up its name to its last byte.
_MOST_BYTES = 128 * 1024
_MOST_TRIES = 4  # Another signer of this log may move a witness between two of them.
_HEADERS = {"Content-Type": "text/plain; charset=utf-8", "Accept-Encoding": "identity"}
_ANOTHER_HISTORY = "it has cosigned another history of this log"
_REFUSALS = {
    400: "it calls the request malformed",
    403: "it does not trust this log's key; its operator needs the output of `threecard key`",
    404: "it does not know this log; check its URL, and that its operator has the log's key",
    409: _ANOTHER_HISTORY,
    422: _ANOTHER_HISTORY,
    429: "it is being asked too often",
}


class Answered(StrEnum):
    """How a witness answered, as the metrics label it."""

    COSIGNED = auto()
    REFUSED = auto()
    INCONSISTENT = auto()  # It has cosigned something that this log does not extend.
    OVERTAKEN = auto()  # Another signer of this log has shown it a newer checkpoint.
    MALFORMED = auto()
    TIMEOUT = auto()
    UNREACHABLE = auto()


class WitnessReply(NamedTuple):
    """What came of asking a witness: its cosignature, or why there is none."""

    witness: Witness
    outcome: Answered
    cause: str = ""
    cosignature: Signature | None = None

    def __str__(self) -> str:
        return f"The witness {excerpt(self.witness.name)} did not cosign: {self.cause}."


class _NoCosignature(Exception):
    def __init__(self, outcome: Answered, cause: str) -> None:
        self.outcome, self.cause = outcome, cause


def _malformed(cause: str) -> _NoCosignature:
    return _NoCosignature(Answered.MALFORMED, cause)


class Publisher:
    """Witnesses are asked with no lock held, so a slow one delays nothing else."""

    def __init__(self, signer: Signer, policy: Policy) -> None:
        self._signer, self._policy = signer, policy
        self._routes = {each: _Route(each) for each in policy.witnesses if each.url}
        self._sizes = dict.fromkeys(self._routes, 0)  # How far each witness has followed.
        self._cosigned_by_all: Checkpoint | None = None
        self._turn: BaseFileLock | None = None
        if not policy.is_quorum([each.name for each in self._routes]):
            lacking = excerpt(listed(each.name for each in policy.witnesses if not each.url))
            message = f"The policy's quorum cannot be gathered: it gives no URL for {lacking}."
            raise BadInput(message, "policy")
        if policy.logs and (key := signer.key()) not in policy.logs:
            raise BadInput(
                f"The policy would reject this log: none of its log lines has the key {key}.",
                "policy",
            )

    def checkpoint(self) -> Checkpoint:
        """The log as it stands, with every cosignature that could be had, and at least a quorum."""
        for _ in range(_MOST_TRIES):  # A server of the same log may reach the witnesses first.
            signed = self._signer.checkpoint()
            replies = list(self._ask_all(signed))
            if all(reply.outcome is not Answered.OVERTAKEN for reply in replies):
                break
        witnessed = self._cosigned(signed, replies)
        if witnessed is None:
            raise self._no_quorum(replies)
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
        self._signer.keep_witnessed(None)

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
        for reply in self._ask_all(signed):
            replies.append(reply)
            if reply.cosignature and (witnessed := self._cosigned(signed, replies)):
                self._signer.keep_witnessed(witnessed)
            yield reply
        if all(reply.cosignature for reply in replies):
            self._cosigned_by_all = signed

    def _ask_all(self, signed: Checkpoint) -> Iterator[WitnessReply]:
        """Ask them all at once, and yield each reply as it comes."""
        replies: SimpleQueue[WitnessReply | Exception] = SimpleQueue()

        async def ask_all() -> None:
            try:
                for reply in asyncio.as_completed([self._ask(it, signed) for it in self._routes]):
                    replies.put(await reply)
            except Exception as error:
                replies.put(error)

        # A thread, since the caller may be inside an event loop, and a name's lookup may hang.
        Thread(target=asyncio.run, args=[ask_all()], daemon=True).start()
        for _ in self._routes:
            if isinstance(reply := replies.get(), Exception):
                raise reply
            yield reply

    def _cosigned(self, checkpoint: Checkpoint, replies: list[WitnessReply]) -> Checkpoint | None:
        """The checkpoint with these replies' cosignatures, if they make the quorum."""
        given = {each.witness.name: each.cosignature for each in replies if each.cosignature}
        if not self._policy.is_quorum(given):
            return None
        return checkpoint.with_signatures(sorted(given.values()))

    def _no_quorum(self, replies: list[WitnessReply]) -> ThreecardError:
        failures = sorted(each for each in replies if not each.cosignature)
        is_fork = any(each.outcome == Answered.INCONSISTENT for each in failures)
        summary = f"The checkpoint lacks the policy's quorum, which is {self._policy.needed()}."
        return (CheckFailed if is_fork else Unavailable)("\n".join([summary, *map(str, failures)]))

    async def _ask(self, witness: Witness, signed: Checkpoint) -> WitnessReply:
        route = self._routes[witness]
        try:
            async with asyncio.timeout(PATIENCE), route.connect() as http:
                answer = await self._submit(http, witness, signed)
            cosignature = _cosignature_in(answer, witness, signed)
        except _NoCosignature as failure:
            return WitnessReply(witness, failure.outcome, failure.cause)
        except TimeoutError:
            cause = f"it gave no whole answer in {PATIENCE:g} seconds"
            return WitnessReply(witness, Answered.TIMEOUT, cause)
        except ThreecardError:
            raise  # The store has failed, not the witness.
        except Exception as error:  # httpx lets the errors of TLS and SOCKS through as they are.
            cause = (excerpt(error) or type(error).__name__).rstrip(".")
            return WitnessReply(witness, Answered.UNREACHABLE, f"{route}: {cause}")
        return WitnessReply(witness, Answered.COSIGNED, cosignature=cosignature)

    async def _submit(self, http: httpx.AsyncClient, witness: Witness, signed: Checkpoint) -> str:
        for _ in range(_MOST_TRIES):
            old_size = self._sizes[witness] if self._sizes[witness] <= signed.size else 0
            proof = hash_lines(self._signer.prove(old_size, signed.size))
            request = f"old {old_size}\n{proof}\n{signed.note}"
            async with http.stream("POST", self._routes[witness].url, content=request) as response:
                status, answer = response.status_code, await _read(response)
            if status == 200:
                self._sizes[witness] = signed.size
                return answer
            its_size = int(answer) if re.fullmatch(r"[0-9]{1,20}\n?", answer) else None
            # Another root of the same size may also get a 409, which need not name that size.
            is_other_root = its_size is None and 0 < old_size == signed.size
            if status != 409 or its_size == old_size or is_other_root:
                raise _refusal(response, answer)
            if its_size is None:
                raise _malformed(f"it answered 409 with {quoted(answer)}, no size")
            if its_size > signed.size:
                raise self._ahead(its_size)
            self._sizes[witness] = its_size
        raise _NoCosignature(
            Answered.REFUSED, f"it named another size {_MOST_TRIES} times in a row"
        )

    def _ahead(self, its_size: int) -> _NoCosignature:
        if its_size <= (size := self._signer.size()):
            cause = f"another signer has already shown it size {its_size:,}"
            return _NoCosignature(Answered.OVERTAKEN, cause)
        cause = f"it has cosigned this log at size {its_size:,}, but this store has only {size:,}"
        return _NoCosignature(Answered.INCONSISTENT, cause)


class _Route:
    """Where a witness is, and the way there that the environment asks for."""

    def __init__(self, witness: Witness) -> None:
        try:
            prefix = read_url(witness.url or "")
        except BadInput:
            name = excerpt(witness.name)
            message = f"The URL of the witness {name} must look like https://example.org/path."
            raise BadInput(message, "policy") from None
        self.url = prefix.copy_with(raw_path=prefix.raw_path.rstrip(b"/") + b"/add-checkpoint")
        self._proxy = proxy_variable(prefix)
        self.connect()  # So that a proxy that cannot be used is refused at the start.

    def __str__(self) -> str:
        way = f" through the proxy in {self._proxy}" if self._proxy else ""
        return f"{self.url.netloc.decode()} is not available{way}"

    def connect(self) -> httpx.AsyncClient:
        transport = connection_to(self.url, httpx.AsyncHTTPTransport)
        return httpx.AsyncClient(transport=transport, headers=_HEADERS, timeout=None)


async def _read(response: httpx.Response) -> str:
    """The body as it was sent: nothing is decompressed."""
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > _MOST_BYTES:
            raise _malformed(f"its answer is over {_MOST_BYTES // 1024} KB")
    return body.decode(errors="surrogateescape")


def _refusal(response: httpx.Response, answer: str) -> _NoCosignature:
    status = response.status_code
    meaning = _REFUSALS.get(status, "it answered with an error")
    if response.has_redirect_location:
        meaning = f"it redirects to {excerpt(response.headers['location'])}, which is not followed"
    words = f", {quoted(answer.strip())}" if answer.strip() else ""
    outcome = Answered.INCONSISTENT if meaning == _ANOTHER_HISTORY else Answered.REFUSED
    return _NoCosignature(outcome, f"{meaning} ({status}{words})")


def _cosignature_in(answer: str, witness: Witness, checkpoint: Checkpoint) -> Signature:
    """The one by the policy's key. A witness may sign with others too."""
    try:
        ours = [each for each in parse_signatures(answer) if each.claims(witness.key)]
        checkpoint.with_signatures(ours).open([witness.key])
    except BadInput as error:
        raise _malformed(f"it answered {quoted(answer)}, and {error}") from None
    except CheckFailed:
        raise _malformed("its cosignature does not verify") from None
    if not ours:
        raise _malformed(f"it did not use the policy's key, {witness.key.label}")
    if ours[0].time == 0:
        raise _malformed("its cosignature has no time")
    return ours[0]
