"""A private house's members: letting them in, their seats and their standings."""

import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from msgspec import Struct

from threecard.cards.limits import clean_text
from threecard.dates import When
from threecard.errors import BadInput, Conflict, NotFound, ThreecardError
from threecard.games.read_models import is_unnamed
from threecard.house import passes
from threecard.house.finding import read_period
from threecard.house.passes import Pass
from threecard.store import members
from threecard.store.database import Database
from threecard.store.members import MemberRow as MemberRow
from threecard.store.transaction import Transaction
from threecard.text import name_key, quoted, shows_something

SIGNED_IN = ("browser", "program")
OLD_LINK = "This link no longer works: it is mistyped, used up or replaced. Ask for a new one."

_MOST_MEMBERS = 1000
_MOST_WAITING = 5  # So that an impostor cannot ask until they get a member's own number.


class NotAllowed(ThreecardError):
    """`field` is "link" if the pass is at fault, and otherwise "name" or "key"."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


class Member(Struct, frozen=True):
    """`waiting` has the number that each device shows while it waits to be let in as them."""

    member: int
    name: str
    host: bool
    removed: bool
    devices: int
    waiting: list[str]


class MemberStanding(Struct, frozen=True):
    """`net` is chips less those bought. A row for an `undisclosed` table does not count."""

    name: str
    tables: int
    rounds: int
    bought: int
    net: int
    undisclosed: int | None


class SeatClaim(NamedTuple):
    """Whose a seat will be. With no `member`, taking it makes one."""

    member: MemberRow | None
    name: str
    key: str | None


def link_to(address: str, kind: str, secret: str) -> str:
    """A browser sends no fragment, so the secret reaches no log and no referrer."""
    return f"{address.rstrip('/')}/#/{kind}/{secret}"


class Club:
    def __init__(self, database: Database, link_key: Callable[[], bytes]) -> None:
        self._database, self._link_key = database, link_key

    @contextmanager
    def _reading(self) -> Iterator[Transaction]:
        with self._database.reading() as log:
            yield log.transaction

    @contextmanager
    def _writing(self) -> Iterator[Transaction]:
        with self._database.writing() as writer:
            yield writer.transaction

    @cached_property
    def cookie_name(self) -> str:
        """Cookies ignore ports, so two clubs on one machine need a name each."""
        with self._database.reading() as log:
            return f"threecard-{sha256(log.origin().encode()).hexdigest()[:12]}"

    def address(self) -> str:
        with self._reading() as store:
            if url := members.address(store):
                return url
        raise NotFound("This store has no club yet. `threecard serve --lan` starts one.")

    def set_address(self, url: str) -> None:
        with self._writing() as store:
            members.set_address(store, url)

    def passes(self, given: Sequence[str]) -> list[Pass | None]:
        with self._reading() as store:
            return [passes.find(store, secret) for secret in given]

    def club_link(self, kind: str, change: bool = False) -> str:
        """The secret of one of the club's links. Changing the host's also dismisses every host."""
        key = self._link_key()
        with self._writing() as store:
            if change and kind == "host":
                _dismiss(store, key, [each for each in members.all_members(store) if each.is_host])
                change = False
            return passes.club_link(store, key, kind, change)

    def member_link(self, member_id: int, kind: str) -> str:
        """A new `device` or `member` secret, in place of the last."""
        with self._writing() as store:
            return passes.issue(store, kind, _member(store, member_id).member_id, keep=0)

    def enter(
        self, secret: str, present: MemberRow | None, name: str | None, returning: bool
    ) -> str | None:
        """Open a link in a browser that is already `present`'s, or no one's.

        It gives the browser's new cookie, or None if it needs none or must first give a name.
        """
        with self._writing() as store:
            link = passes.find(store, secret)
            if link is None or link.kind in (*SIGNED_IN, "waiting"):
                raise NotAllowed(OLD_LINK, "link")
            if link.kind == "auditor":
                return None if present else secret
            if link.kind == "device":
                members.delete_pass(store, link.pass_id)
            member = link.member or present
            if member is None:
                if name is None:
                    return None
                member = _named(store, name) if returning else _add_member(store, name)
                if member.is_removed:
                    raise Conflict(f"{quoted(member.name)} was removed. Ask the host for a link.")
                if returning and link.kind == "join":
                    if len(passes.waiting(store, member.member_id)) >= _MOST_WAITING:
                        raise Conflict("Too many devices are waiting. Ask the host for a link.")
                    return passes.issue(store, "waiting", member.member_id)
            if link.kind == "host":
                members.change_member(store, member.member_id, is_host=1)
            return None if member == present else passes.issue(store, "browser", member.member_id)

    def members(self) -> list[Member]:
        with self._reading() as store:
            everyone, browsers = members.all_members(store), members.passes(store, "browser")
            waiting = passes.waiting(store)
        everyone.sort(key=lambda member: member.name.casefold())
        return [
            Member(
                member_id,
                name,
                host=bool(is_host),
                removed=bool(is_removed),
                devices=sum(row.member_id == member_id for row in browsers),
                waiting=[passes.number(r) for r in waiting if r.member_id == member_id],
            )
            for member_id, name, is_host, is_removed in everyone
        ]

    def named(self, name: str) -> MemberRow:
        with self._reading() as store:
            return _named(store, name)

    def admit(self, member_id: int, number: str) -> None:
        """Let in the device that is waiting under this number."""
        with self._writing() as store:
            waiting = passes.waiting(store, member_id)
            found = [row for row in waiting if passes.number(row) == number]
            if len(found) != 1:
                raise NotFound(f"No device is waiting under {quoted(number)}. Let them ask again.")
            passes.admit(store, found[0])

    def reissue(self, member_id: int) -> str:
        """Sign out all of a member's devices, and give a `device` secret. It undoes a removal."""
        with self._writing() as store:
            members.sign_out(store, _member(store, member_id).member_id)
            members.change_member(store, member_id, is_removed=0)
            return passes.issue(store, "device", member_id)

    def remove(self, member_id: int) -> str:
        """Shut a member out, and give the new invitation, since they have seen the old one."""
        key = self._link_key()
        with self._writing() as store:
            if (member := _member(store, member_id)).is_host:
                _dismiss(store, key, [member])
            members.sign_out(store, member_id)
            members.change_member(store, member_id, is_removed=1)
            return passes.club_link(store, key, "join", change=True)

    def claim_seat(
        self, present: MemberRow | None, is_invited: bool, name: str, key: str | None
    ) -> SeatClaim:
        """Refuse a name or a key that is not this visitor's.

        The invitation with a member's key stands for that member, since the table goes on to
        check the key's signature.
        """
        name = clean_text(name, "name")
        with self._reading() as store:
            owner = members.owner_of_key(store, key) if key else None
            is_present = present is not None and present.name == name
            member = present if is_present or not is_invited else owner
            if member is None:
                _check_new_name(store, name)
            elif member.name != name:
                raise NotAllowed(f"Your name in this club is {quoted(member.name)}.", "name")
            elif owner not in (None, member):
                raise NotAllowed("This key is another member's.", "key")
            return SeatClaim(member, name, key)

    def keep_seat(self, claim: SeatClaim, game_id: int, player: int, sign_in: bool) -> str | None:
        """Count a seat that has been taken as its member's.

        With `sign_in` it gives a cookie, which outlasts the link with which a program came.
        """
        with self._writing() as store:
            member_id = (claim.member or _add_member(store, claim.name)).member_id
            members.add_seat(store, game_id, player, member_id, claim.key)
            return passes.issue(store, "program", member_id) if sign_in else None

    def standings(
        self, since: When | None = None, until: When | None = None
    ) -> list[MemberStanding]:
        """Best first, and then what was claimed at each table that ended undisclosed."""
        period = read_period(since, until)
        with self._reading() as store:
            totals = members.totals(store, *period)
        totals.sort(key=lambda row: (row.undisclosed or 0, -row.net, row.name))
        return [MemberStanding(**row._asdict()) for row in totals]


def _dismiss(store: Transaction, key: bytes, hosts: Sequence[MemberRow]) -> None:
    """A host has seen every link, and may have signed in as a member who was not them."""
    for host in hosts:
        members.sign_out(store, host.member_id)
        members.change_member(store, host.member_id, is_host=0)
    for kind in ("join", "host", "auditor"):
        passes.club_link(store, key, kind, change=True)


def _member(store: Transaction, member_id: int) -> MemberRow:
    if member := members.find_member(store, member_id):
        return member
    raise NotFound("There is no such member.")


def _named(store: Transaction, name: str) -> MemberRow:
    if member := _look_alike(members.all_members(store), clean_text(name, "name")):
        return member
    raise NotFound(f"No member is named {quoted(name)}.")


def _look_alike(everyone: Sequence[MemberRow], name: str) -> MemberRow | None:
    look = name_key(name)
    return next((member for member in everyone if name_key(member.name) == look), None)


def _check_new_name(store: Transaction, name: str) -> str:
    name, everyone = clean_text(name, "name"), members.all_members(store)
    if not shows_something(name) or is_unnamed(name) or re.fullmatch(r"Bot \d+", name):
        raise BadInput(f"{quoted(name)} cannot be a member's name. Choose another.", "name")
    if member := _look_alike(everyone, name):
        raise NotAllowed(f"The name {quoted(member.name)} belongs to a member.", "name")
    if len(everyone) >= _MOST_MEMBERS:
        raise Conflict(f"A club has at most {_MOST_MEMBERS:,} members.")
    return name


def _add_member(store: Transaction, name: str) -> MemberRow:
    # At random, so that an erased member's id never comes to mean someone else.
    member = MemberRow(secrets.randbits(52) + 1, _check_new_name(store, name), 0, 0)
    members.add_member(store, member)
    return member
