"""Ed25519 signatures from strangers, judged so that every verifier reaches the same verdict."""

import re

_P = 2**255 - 19
_Q = 0x7A03AC9277FDC74EC6CC392CFA53202A0F67100D760B3CBA4FD84D3D706A17C7
# The y of each point of small order. With such a key anyone can sign, and libraries differ on it.
_WEAK = frozenset((0, 1, _P - 1, _Q, _P - _Q))

_is_key = re.compile("[0-9a-f]{64}").fullmatch
_is_signature = re.compile("[0-9a-f]{128}").fullmatch


def _is_sound_point(point: bytes) -> bool:
    y = int.from_bytes(point, "little") % 2**255
    return y < _P and y not in _WEAK


def is_signed(message: bytes, signature: str, key: str) -> bool:
    """`signature` and `key` are in lower-case hex."""
    if not (_is_key(key) and _is_signature(signature)):
        return False
    public, signed = bytes.fromhex(key), bytes.fromhex(signature)
    if not (_is_sound_point(public) and _is_sound_point(signed[:32])):
        return False
    # libsodium takes half OpenSSL's time. Like it, it checks the equation without the cofactor.
    from nacl.exceptions import BadSignatureError
    from nacl.signing import VerifyKey

    try:
        VerifyKey(public).verify(message, signed)
    except BadSignatureError:
        return False
    return True
