"""Signed checkpoints and proofs: C2SP signed-note, tlog-checkpoint and tlog-proof.

checkpoint     origin \\n size \\n base64(root) \\n  \\n  — name base64(key id ‖ signature) \\n
verifier key   name + hex(key id) + base64(0x01 ‖ Ed25519 public key)
proof          c2sp.org/tlog-proof@v1 \\n index N \\n base64(hash) \\n …  \\n  checkpoint
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from threecard.errors import BadInput

_ED25519 = b"\x01"
_NUMBER = r"0|[1-9][0-9]{0,18}"
_NAME = r"[^\s+\x00-\x1f\ud800-\udfff]+"
_BASE64 = r"[A-Za-z0-9+/]+={0,2}"
_HASH = r"[A-Za-z0-9+/]{43}="
_LINE = r"[^\x00-\x1f\ud800-\udfff]+\n"
_VERIFIER_KEY = re.compile(rf"({_NAME})\+([0-9a-f]{{8}})\+({_BASE64})")
_CHECKPOINT = re.compile(
    rf"(?P<text>(?P<origin>{_LINE})(?P<size>{_NUMBER})\n(?P<root>{_HASH})\n(?:{_LINE})*)"
    rf"\n(?P<signatures>(?:— {_NAME} {_BASE64}\n){{1,100}})"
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


@dataclass(frozen=True)
class VerifierKey:
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _VERIFIER_KEY.fullmatch(text.strip())
        if match is None:
            raise BadInput("it is not of the form NAME+KEYID+BASE64")
        material = _decode(match[3])
        key = cls(match[1], material[1:])
        if material[:1] != _ED25519 or len(key.public) != 32 or key.id.hex() != match[2]:
            raise BadInput("its parts do not make an Ed25519 key")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{_encode(_ED25519 + self.public)}"


@dataclass(frozen=True)
class Checkpoint:
    """A signed note as it was read. It proves nothing until `is_signed_by` says so."""

    origin: str
    size: int
    root: bytes
    note: str
    signed_text: str
    signatures: tuple[tuple[str, bytes], ...]

    @classmethod
    def parse(cls, note: str) -> Self:
        match = _CHECKPOINT.fullmatch(note)
        if match is None:
            raise BadInput("it is not an origin, a size, a root, a blank line and a signature")
        lines = (line.split(" ") for line in match["signatures"].splitlines())
        signatures = tuple((name, _decode(signature)) for _, name, signature in lines)
        origin, root = match["origin"][:-1], _decode(match["root"])
        return cls(origin, int(match["size"]), root, note, match["text"], signatures)

    def is_signed_by(self, key: VerifierKey) -> bool:
        """Signatures by other keys, such as witnesses', are ignored."""
        ours = [
            signature[4:]
            for name, signature in self.signatures
            if (name, signature[:4]) == (key.name, key.id)
        ]
        try:
            for signature in ours:
                public = Ed25519PublicKey.from_public_bytes(key.public)
                public.verify(signature, self.signed_text.encode())
        except InvalidSignature:
            return False
        return bool(ours) and key.name == self.origin


def verifier_key(origin: str, private: Ed25519PrivateKey) -> VerifierKey:
    return VerifierKey(origin, private.public_key().public_bytes_raw())


def sign_checkpoint(origin: str, size: int, root: bytes, private: Ed25519PrivateKey) -> Checkpoint:
    text = f"{origin}\n{size}\n{_encode(root)}\n"
    signature = verifier_key(origin, private).id + private.sign(text.encode())
    return Checkpoint.parse(f"{text}\n— {origin} {_encode(signature)}\n")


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
        hashes = "".join(f"{_encode(each)}\n" for each in self.hashes)
        return f"c2sp.org/tlog-proof@v1\nindex {self.index}\n{hashes}\n{self.checkpoint.note}"
