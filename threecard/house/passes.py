"""The passes that let people into a private house.

A pass is a secret that is stored only as its hash. Some travel in links:

- `join`, `host` and `auditor` are the club's own, and last until the host changes them.
- `member` is one member's way back in, and `device` adds one device and is then spent.

The others are cookies: `browser`, `program`, and `waiting` until the host lets it in.
"""

import hmac
import secrets
from base64 import b32encode
from hashlib import sha256
from textwrap import wrap
from typing import NamedTuple

from threecard.house import clock
from threecard.store import members
from threecard.store.members import MemberRow, PassRow
from threecard.store.transaction import Transaction

_SHORT_LIVED, _LIFETIME = ("device", "waiting"), 15 * 60 * 1000
_MOST_OF_A_KIND = 20  # For each member. A new pass puts out the oldest.
_AS_WRITTEN = str.maketrans("01l", "oii", "- ")  # Look-alikes and gaps, in a code that is typed.


class Pass(NamedTuple):
    """`number` is short, for the host to tell the devices that are waiting apart."""

    pass_id: str
    kind: str
    member: MemberRow | None
    number: str


def _hash(secret: str) -> bytes:
    return sha256(secret.lower().translate(_AS_WRITTEN).encode()).digest()


def _written(random: bytes) -> str:
    """About a hundred bits, in groups that a person can read out and type."""
    return "-".join(wrap(b32encode(random).decode().lower()[:20], 4))


def _is_current(row: PassRow) -> bool:
    return row.kind not in _SHORT_LIVED or clock.now() < row.created_at + _LIFETIME


def number(row: PassRow) -> str:
    return f"{int(row.pass_id, 16) % 10_000:04}"


def waiting(store: Transaction, member_id: int | None = None) -> list[PassRow]:
    return list(filter(_is_current, members.passes(store, "waiting", member_id)))


def find(store: Transaction, secret: str) -> Pass | None:
    digest = _hash(secret)
    row = members.find_pass(store, digest[:8].hex())
    if not (row and hmac.compare_digest(row.secret_hash, digest) and _is_current(row)):
        return None
    member = members.find_member(store, row.member_id) if row.member_id else None
    if row.member_id and (member is None or member.is_removed):
        return None
    return Pass(row.pass_id, row.kind, member, number(row))


def _row(secret: str, kind: str, member_id: int, salt: bytes = b"") -> PassRow:
    digest = _hash(secret)
    return PassRow(digest[:8].hex(), digest, kind, member_id, salt, clock.now())


def _keep(store: Transaction, row: PassRow, others: int) -> None:
    for old in members.passes(store, row.kind, row.member_id)[others:]:
        members.delete_pass(store, old.pass_id)
    members.add_pass(store, row)


def issue(store: Transaction, kind: str, member_id: int, keep: int = _MOST_OF_A_KIND - 1) -> str:
    is_a_link = kind in ("device", "member")
    secret = _written(secrets.token_bytes(15)) if is_a_link else secrets.token_hex(32)
    _keep(store, _row(secret, kind, member_id), keep)
    return secret


def admit(store: Transaction, row: PassRow) -> None:
    """Make a waiting cookie a browser's."""
    members.delete_pass(store, row.pass_id)
    _keep(store, row._replace(kind="browser"), _MOST_OF_A_KIND - 1)


def club_link(store: Transaction, key: bytes, kind: str, change: bool) -> str:
    """It is derived from the signing key, so it can be shown again though only its hash is stored.

    Under a new key it cannot, and then a new link is made and the old one goes on working.
    """

    def derived(salt: bytes) -> str:
        return _written(hmac.digest(key, salt, "sha256"))

    for row in () if change else members.passes(store, kind):
        if hmac.compare_digest(_hash(derived(row.salt)), row.secret_hash):
            return derived(row.salt)
    salt = secrets.token_bytes(16)
    _keep(store, _row(derived(salt), kind, 0, salt), 0 if change else _MOST_OF_A_KIND - 1)
    return derived(salt)
