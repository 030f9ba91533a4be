"""Signed checkpoints and proofs: C2SP signed-note, tlog-checkpoint, tlog-cosignature, tlog-proof.

checkpoint     origin \\n size \\n base64(root) \\n  \\n  — name base64(key id ‖ signature) \\n …
cosignature    a signature that begins with its time: 8 bytes, big-endian
verifier key   name + hex(key id) + base64(type ‖ public key)
proof          c2sp.org/tlog-proof@v1 \\n index N \\n base64(hash) \\n …  \\n  checkpoint
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple, Self

from threecard.errors import BadInput, CheckFailed
from threecard.text import excerpt, listed

# The library is slow to import, and most commands check no signature.
if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_NUMBER = r"0|[1-9][0-9]{0,18}"
_NAME = r"[^\s+\x00-\x1f\ud800-\udfff]+"
_BASE64 = r"[A-Za-z0-9+/]+={0,2}"
_HASH = r"[A-Za-z0-9+/]{43}="
_LINE = r"[^\x00-\x1f\ud800-\udfff]+\n"
_SIGNATURES = rf"(?:— {_NAME} {_BASE64}\n){{1,100}}"
_VERIFIER_KEY = re.compile(rf"({_NAME})\+([0-9a-f]{{8}})\+({_BASE64})")
_GARBLED_DASH = re.compile(r"^[^\w \n]{1,8} (?=\S+ \S+$)", re.ASCII | re.MULTILINE)
_CHECKPOINT = re.compile(
    rf"(?P<text>(?P<origin>{_LINE})(?P<size>{_NUMBER})\n(?P<root>{_HASH})\n(?:{_LINE})*)"
    rf"\n(?P<signatures>{_SIGNATURES})"
)
_PROOF = re.compile(
    rf"c2sp\.org/tlog-proof@v1\n(?:extra (?:{_BASE64})?\n)?index (?P<index>{_NUMBER})\n"
    rf"(?P<hashes>(?:{_HASH}\n)*)\n(?P<checkpoint>.*)",
    re.DOTALL,
)


def _encode(data: bytes) -> str:
    return b64encode(data).decode()


def _decode(text: str) -> bytes:
    """Base64 in its one spelling, so that no changed character goes unnoticed."""
    data = b64decode(text) if len(text) % 4 == 0 else b""
    if _encode(data) != text:
        raise BadInput("it holds damaged base64")
    return data


class KeyType(IntEnum):
    """A verifier key's first byte, which says what its signatures cover."""

    ED25519 = 1
    ED25519_COSIGNATURE = 4
    ML_DSA_44 = 6


@dataclass(frozen=True)
class VerifierKey:
    name: str
    public: bytes
    type: KeyType = KeyType.ED25519

    @classmethod
    def parse(cls, text: str, types: Collection[KeyType] = (KeyType.ED25519,)) -> Self:
        match = _VERIFIER_KEY.fullmatch(text.strip())
        if match is None:
            raise BadInput("it is not of the form NAME+KEYID+BASE64")
        material = _decode(match[3])
        if material[0] not in types:
            wanted = listed((f"{each:#04x}" for each in types), "or")
            raise BadInput(f"its type is {material[0]:#04x}, where {wanted} is needed")
        key = cls(match[1], material[1:], KeyType(material[0]))
        algorithm, size = ("ML-DSA-44", 1312) if key.type is KeyType.ML_DSA_44 else ("Ed25519", 32)
        if len(key.public) != size or key.id.hex() != match[2]:
            raise BadInput(f"its parts do not make an {algorithm} key")
        return key

    @cached_property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + self._material).digest()[:4]

    @property
    def label(self) -> str:
        """Enough to tell keys apart in a message."""
        return f"{excerpt(self.name)}+{self.id.hex()}"

    @property
    def _material(self) -> bytes:
        return bytes([self.type]) + self.public

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{_encode(self._material)}"


class Signature(NamedTuple):
    """A signature line as it was read."""

    name: str
    key_id: bytes
    value: bytes

    @property
    def time(self) -> int:
        """A cosignature's time, in seconds since 1970."""
        return int.from_bytes(self.value[:8])

    @property
    def label(self) -> str:
        """That of the key which it claims."""
        return f"{excerpt(self.name)}+{self.key_id.hex()}"

    def claims(self, key: VerifierKey) -> bool:
        return (self.name, self.key_id) == (key.name, key.id)

    def __str__(self) -> str:
        return f"— {self.name} {_encode(self.key_id + self.value)}\n"


def parse_signatures(text: str) -> tuple[Signature, ...]:
    if not re.fullmatch(_SIGNATURES, text):
        raise BadInput("it is not a list of signature lines")
    lines = (line.split(" ") for line in text.splitlines())
    decoded = ((name, _decode(value)) for _, name, value in lines)
    return tuple(Signature(name, value[:4], value[4:]) for name, value in decoded)


@dataclass(frozen=True)
class Checkpoint:
    """A signed note as it was read. It proves nothing until `open` or `is_signed_by` says so."""

    origin: str
    size: int
    root: bytes
    signed_text: str
    signatures: tuple[Signature, ...]

    @classmethod
    def parse(cls, note: str) -> Self:
        match = _CHECKPOINT.fullmatch(note)
        if match is None:
            # The dash is a note's only character beyond ASCII, so it alone shows a wrong encoding.
            if _CHECKPOINT.fullmatch(_GARBLED_DASH.sub("\u2014 ", note)):
                raise BadInput(
                    "the long dash before its signature is garbled, which a wrong encoding does, "
                    "as with PowerShell's >. Save it again with -o FILE instead of >"
                )
            raise BadInput("it is not an origin, a size, a root, a blank line and a signature")
        origin, root = match["origin"][:-1], _decode(match["root"])
        signatures = parse_signatures(match["signatures"])
        return cls(origin, int(match["size"]), root, match["text"], signatures)

    @property
    def note(self) -> str:
        return f"{self.signed_text}\n{''.join(map(str, self.signatures))}"

    def with_signatures(self, more: Iterable[Signature]) -> Self:
        return replace(self, signatures=(*self.signatures, *more))

    def open(self, keys: Iterable[VerifierKey]) -> set[VerifierKey]:
        """Which of these keys have signed. Signatures by others are ignored.

        One that names a given key and does not verify spoils the note: it raises CheckFailed.
        """
        signers = set()
        for key in keys:
            for signature in self.signatures:
                if signature.claims(key):
                    if not self._verifies(key, signature):
                        raise CheckFailed(f"The signature by {key.label} does not verify.")
                    signers.add(key)
        return signers

    def is_signed_by(self, *log_keys: VerifierKey) -> bool:
        """Whether one of them has signed. A log's key speaks only for the log of its name."""
        try:
            return bool(self.open(key for key in log_keys if key.name == self.origin))
        except CheckFailed:
            return False

    def _verifies(self, key: VerifierKey, signature: Signature) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
        from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA44PublicKey

        message, value = self.signed_text.encode(), signature.value
        if key.type is not KeyType.ED25519:
            if signature.time >= 2**63:
                return False
            value = value[8:]
        try:
            if key.type is KeyType.ML_DSA_44:
                message = self._as_subtree(key.name, signature.time)
                MLDSA44PublicKey.from_public_bytes(key.public).verify(value, message)
            else:
                if key.type is KeyType.ED25519_COSIGNATURE:
                    message = b"cosignature/v1\ntime %d\n%b" % (signature.time, message)
                Ed25519PublicKey.from_public_bytes(key.public).verify(value, message)
        except (InvalidSignature, OverflowError):  # A name may be too long for its length's byte.
            return False
        return True

    def _as_subtree(self, cosigner: str, time: int) -> bytes:
        """What ML-DSA-44 signs: the subtree from leaf 0, without any extension lines."""
        name, origin = cosigner.encode(), self.origin.encode()
        who_and_when = len(name).to_bytes(1) + name + time.to_bytes(8)
        what = len(origin).to_bytes(1) + origin + bytes(8) + self.size.to_bytes(8) + self.root
        return b"subtree/v1\n\0" + who_and_when + what


def verifier_key(origin: str, private: "Ed25519PrivateKey") -> VerifierKey:
    return VerifierKey(origin, private.public_key().public_bytes_raw())


def sign_checkpoint(
    origin: str, size: int, root: bytes, private: "Ed25519PrivateKey"
) -> Checkpoint:
    text = f"{origin}\n{size}\n{_encode(root)}\n"
    signature = Signature(origin, verifier_key(origin, private).id, private.sign(text.encode()))
    return Checkpoint(origin, size, root, text, (signature,))


def hash_lines(hashes: Iterable[bytes]) -> str:
    return "".join(f"{_encode(each)}\n" for each in hashes)


@dataclass(frozen=True)
class Proof:
    """A leaf's place in a signed tree."""

    index: int
    hashes: Sequence[bytes]
    checkpoint: Checkpoint

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _PROOF.fullmatch(text)
        if match is None:
            raise BadInput("it is not a c2sp.org/tlog-proof@v1 text")
        hashes = [_decode(line) for line in match["hashes"].split()]
        return cls(int(match["index"]), hashes, Checkpoint.parse(match["checkpoint"]))

    def __str__(self) -> str:
        hashes = hash_lines(self.hashes)
        return f"c2sp.org/tlog-proof@v1\nindex {self.index}\n{hashes}\n{self.checkpoint.note}"
