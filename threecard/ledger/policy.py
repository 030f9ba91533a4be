"""Whose signatures make a checkpoint count: C2SP tlog-policy.

log VKEY [URL]
witness NAME VKEY [URL]
group NAME all|any|K MEMBER...
quorum NAME|none
"""

import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from threecard.errors import BadInput, CheckFailed, Conflict
from threecard.ledger.notes import Checkpoint, KeyType, VerifierKey
from threecard.text import excerpt, listed, printable, quoted

# Of logs, of witnesses and of groups. A note has room for this many cosignatures.
MOST_OF_A_KIND = 64
QUORUM_SECONDS = 15

_LOG_KEYS = (KeyType.ED25519, KeyType.ML_DSA_44)
_WITNESS_KEYS = (KeyType.ED25519_COSIGNATURE, KeyType.ML_DSA_44)
_NOBODY = "none"
_COMMENT = re.compile(r"(?:^|[ \t])#.*")  # Within a word, such as a key's name, # is no comment.
_FORMS = {
    "log": "log VKEY [URL]",
    "witness": "witness NAME VKEY [URL]",
    "group": "group NAME all|any|NUMBER MEMBER...",
    "quorum": "quorum NAME",
}


class Witness(NamedTuple):
    name: str  # It has no meaning outside the policy.
    key: VerifierKey
    url: str | None


class WitnessGroup(NamedTuple):
    threshold: int
    members: list[str]


@dataclass
class Policy:
    logs: list[VerifierKey] = field(default_factory=list)
    witnesses: list[Witness] = field(default_factory=list)
    groups: dict[str, WitnessGroup] = field(default_factory=dict)  # Each comes after its members.
    quorum: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        policy = cls()
        for number, line in enumerate(text.split("\n"), 1):
            try:
                policy._add_line(line)
            except BadInput as error:
                raise BadInput(f"line {number}: {error}") from None
        if not policy.quorum:
            raise BadInput("it has no quorum line; `quorum none` asks for no witness")
        return policy

    @property
    def needs_witnesses(self) -> bool:
        return self.quorum != _NOBODY

    def cosigners(self, checkpoint: Checkpoint) -> list[str]:
        """The witnesses that have cosigned. Raises CheckFailed for a false cosignature."""
        signers = checkpoint.open(each.key for each in self.witnesses)
        return [each.name for each in self.witnesses if each.key in signers]

    def is_quorum(self, witnesses: Collection[str]) -> bool:
        met = {_NOBODY, *witnesses}
        for name, group in self.groups.items():
            if len(met.intersection(group.members)) >= group.threshold:
                met.add(name)
        return self.quorum in met

    def needed(self) -> str:
        """The quorum in words, such as `2 of (a, b and c)`."""
        return excerpt(self._spell_out(self.quorum), 400)

    def _spell_out(self, name: str) -> str:
        if name not in self.groups:
            return name
        threshold, members = self.groups[name]
        return f"{threshold} of ({listed(map(self._spell_out, members))})"

    def _add_line(self, line: str) -> None:
        if control := re.search(r"[\x00-\x08\x0b-\x1f\x7f]", line):
            raise BadInput(f"it holds the control character {printable(control[0])}")
        match re.findall(r"[^ \t]+", _COMMENT.sub("", line)):
            case []:
                pass
            case ["log", key] | ["log", key, _]:
                self.logs.append(_new_key(key, _LOG_KEYS, self.logs, "log"))
            case ["witness", name, key, *url] if len(url) <= 1:
                self._require_new(name)
                others = [each.key for each in self.witnesses]
                verifier = _new_key(key, _WITNESS_KEYS, others, "witness")
                self.witnesses.append(Witness(name, verifier, url[0] if url else None))
            case ["group", name, threshold, *members] if members:
                self._require_new(name)
                self._require_free(members)
                self.groups[name] = WitnessGroup(_read_threshold(threshold, len(members)), members)
            case ["quorum", name]:
                if self.quorum:
                    raise BadInput("a policy has only one quorum line")
                if name != _NOBODY:
                    self._require_defined(name)
                self.quorum = name
            case [first, *_] if first in _FORMS:
                raise BadInput(f"it is not of the form `{_FORMS[first]}`")
            case [first, *_]:
                raise BadInput(f"it begins with {quoted(first)}, not {listed(_FORMS, 'or')}")
        if max(len(self.logs), len(self.witnesses), len(self.groups)) > MOST_OF_A_KIND:
            raise BadInput(f"the limit is {MOST_OF_A_KIND} logs, witnesses and groups each")

    def _is_defined(self, name: str) -> bool:
        return name in self.groups or any(name == each.name for each in self.witnesses)

    def _require_new(self, name: str) -> None:
        if name == _NOBODY or self._is_defined(name):
            raise BadInput(f"the name {quoted(name)} is taken")

    def _require_defined(self, name: str) -> None:
        if not self._is_defined(name):
            raise BadInput(f"no witness or group on an earlier line is named {quoted(name)}")

    def _require_free(self, members: list[str]) -> None:
        """A name is a member only once in a policy, so no witness can count twice."""
        taken = {member for group in self.groups.values() for member in group.members}
        for member in members:
            self._require_defined(member)
            if member in taken:
                raise BadInput(f"{quoted(member)} is already a member of a group")
            taken.add(member)


def _new_key(
    text: str, types: Collection[KeyType], others: list[VerifierKey], role: str
) -> VerifierKey:
    try:
        key = VerifierKey.parse(text, types)
    except BadInput as error:
        raise BadInput(f"the {role}'s key cannot be used: {error}") from None
    if any(key.public == other.public for other in others):
        raise BadInput(f"an earlier {role} has the same public key")
    return key


def _read_threshold(text: str, members: int) -> int:
    number = int(text) if re.fullmatch("[0-9]{1,9}", text) else 0
    threshold = {"any": 1, "all": members}.get(text, number)
    if not 1 <= threshold <= members:
        raise BadInput(
            f"the threshold is {quoted(text)}, not any, all or a number from 1 to {members}"
        )
    return threshold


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
    """The first answer that has the quorum, or else the last. The caller judges it.

    A server offers a checkpoint once it has the server's own quorum, and adds cosignatures as they
    come. So an honest one may lack this policy's for as long as a witness takes to answer.
    """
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
