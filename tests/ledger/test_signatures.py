"""libsodium must accept and refuse just what OpenSSL did, behind the same check of weak points."""

from collections import Counter
from hashlib import sha512
from itertools import product
from random import Random

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from threecard.ledger.signatures import is_signed

P = 2**255 - 19
L = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
Q = 0x7A03AC9277FDC74EC6CC392CFA53202A0F67100D760B3CBA4FD84D3D706A17C7
NEUTRAL = (0, 1)


def point_at(y):
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    x = pow(square, (P + 3) // 8, P)
    x = x if x * x % P == square else x * pow(2, (P - 1) // 4, P) % P
    return (P - x if x % 2 else x), y


def add(a, b):
    t = D * a[0] * b[0] * a[1] * b[1]
    x, y = a[0] * b[1] + b[0] * a[1], a[1] * b[1] + a[0] * b[0]
    return x * pow(1 + t, -1, P) % P, y * pow(1 - t, -1, P) % P


def times(n, point):
    half = times(n // 2, add(point, point)) if n else NEUTRAL
    return add(half, point) if n % 2 else half


def encoded(point):
    return (point[1] | point[0] % 2 << 255).to_bytes(32, "little")


BASE, ORDER_8 = point_at(4 * pow(5, -1, P) % P), point_at(Q)


def signature(secret, key, nonce, r, message):
    h = int.from_bytes(sha512(r + key + message).digest(), "little")
    return r + ((nonce + h * secret) % L).to_bytes(32, "little")


def as_released(message, signed, key):
    ys = [int.from_bytes(each, "little") % 2**255 for each in (key, signed[:32])]
    if any(y >= P or y in (0, 1, P - 1, Q, P - Q) for y in ys):
        return False
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signed, message)
    except (InvalidSignature, ValueError):
        return False
    return True


def agreed(message, signed, key):
    due = as_released(message, signed, key)
    assert is_signed(message, signed.hex(), key.hex()) is due, (message, signed.hex(), key.hex())
    return due


def test_points_of_small_and_mixed_order_are_judged_without_the_cofactor():
    assert times(8, ORDER_8) == NEUTRAL != times(4, ORDER_8)
    accepted = Counter()
    for secret, nonce, i, j in product((0, 1234), (0, 99), range(8), range(8)):
        key = encoded(add(times(secret, BASE), times(i, ORDER_8)))
        r = encoded(add(times(nonce, BASE), times(j, ORDER_8)))
        for message in (b"a", b"b", b"c", b"d"):
            signed = signature(secret, key, nonce, r, message)
            accepted[bool(secret and nonce), bool(i), bool(j)] += agreed(message, signed, key)
    # The cofactor would let every one of these through.
    assert (accepted[True, False, False], accepted[True, False, True]) == (4, 0)
    assert 0 < accepted[True, True, True] < 49 * 4
    assert not any(count for (is_sound, *_), count in accepted.items() if not is_sound)


def test_other_spellings_and_points_off_the_curve_are_refused():
    random, key, r = Random(1), encoded(times(1234, BASE)), encoded(times(99, BASE))
    signed = signature(1234, key, 99, r, b"m")
    assert agreed(b"m", signed, key)
    s = int.from_bytes(signed[32:], "little")
    for other in (*(s + n * L for n in range(1, 15)), 0, L - 1, L, 2**256 - 1):
        assert not agreed(b"m", r + other.to_bytes(32, "little"), key)
    for y, sign in product((*range(20), *range(P - 2, 2**255)), (0, 2**255)):
        odd = (y + sign).to_bytes(32, "little")
        assert not agreed(b"m", signed, odd) and not agreed(b"m", odd + signed[32:], key)
    for bit in range(512):
        assert not agreed(b"m", (int.from_bytes(signed) ^ 1 << bit).to_bytes(64), key)
    assert not any(agreed(b"m", signed, random.randbytes(32)) for _ in range(100))
