"""Any change to a file gives a finding or a refusal, unless the file still says the same."""

import json
import re
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.forger import as_file, canonical, honest_log, lines_of, places
from threecard import BadInput, verify

LOG = honest_log()
CHECKPOINT, KEY = LOG.checkpoint(), LOG.key.verifier
FILES = {"export": LOG.export(), "receipt": LOG.receipt(4)}
each_file = pytest.mark.parametrize("content", FILES.values(), ids=FILES)

has_controls = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]").search

SPLICES = st.one_of(
    st.binary(max_size=3),
    st.sampled_from([b"\n", b"0", b"1", b"-", b".0", b"e0", b'"', b"\\", b"\\ud800", b"[", b"}"]),
)
JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 40)
    | st.sampled_from([2**31, 2**53 - 1, 2**53, 2**64, 10**400, 1.0, 1e300, "AS", "0" * 64])
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


def passes(content, checkpoint=CHECKPOINT):
    try:
        verdict = verify(BytesIO(content), checkpoint=checkpoint, key=KEY)
    except BadInput as refusal:
        assert not has_controls(str(refusal))
        return False
    assert verdict.ok == (not verdict.findings)
    assert not any(has_controls(each.message) for each in verdict.findings)
    return verdict.ok


def meaning(content):
    lines = content.decode("utf-8-sig").replace("\r", "\n").split("\n")
    return [canonical(json.loads(line)) for line in lines if line.strip()]


def slots(value):
    """Every (container, key) in a JSON value."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def spliced(data, content):
    at = data.draw(st.sampled_from(range(len(content))))
    return content[:at] + data.draw(SPLICES) + content[at + data.draw(st.integers(0, 3)) :]


@each_file
def test_the_unchanged_file_passes(content):
    assert passes(content)


@each_file
@settings(max_examples=200)
@given(data=st.data())
def test_changed_bytes_never_pass(content, data):
    changed = spliced(data, content)
    assert not passes(changed) or meaning(changed) == meaning(content)


@each_file
@settings(max_examples=200)
@given(data=st.data())
def test_a_changed_value_never_passes(content, data):
    lines = lines_of(content)
    places = list(slots(lines))
    container, key = places[data.draw(st.sampled_from(range(len(places))))]
    container[key] = data.draw(JSON_VALUES)
    assert passes(as_file(lines)) == (as_file(lines) == content)


@settings(max_examples=200)
@given(data=st.data())
def test_a_changed_value_with_every_hash_made_again_never_passes_the_checkpoint(data):
    log = honest_log()
    places = [slot for event in log.events for slot in slots(event.data)]
    container, key = places[data.draw(st.sampled_from(range(len(places))))]
    container[key] = data.draw(JSON_VALUES)
    assert passes(log.export()) == (log.export() == FILES["export"])


@settings(max_examples=200)
@given(data=st.data())
def test_a_changed_checkpoint_never_passes(data):
    changed = spliced(data, CHECKPOINT.encode()).decode(errors="surrogateescape")
    assert not passes(FILES["receipt"], changed) or changed.split() == CHECKPOINT.split()


def test_no_byte_of_a_receipt_can_change_under_a_pinned_key():
    receipt = FILES["receipt"]
    for at, byte in enumerate(receipt):
        assert not passes(receipt[:at] + bytes([byte ^ 1]) + receipt[at + 1 :], None), at


@each_file
def test_no_line_can_be_dropped_repeated_or_moved_and_none_is_the_last_but_the_last(content):
    lines = content.splitlines(keepends=True)
    for at, line in enumerate(lines):
        before, after = lines[:at], lines[at + 1 :]
        assert not passes(b"".join(before + after))
        assert not passes(b"".join([*before, line, line, *after]))
        if after:
            assert not passes(b"".join([*before, after[0], line, *after[1:]]))
            assert not passes(b"".join([*before, line]))


@pytest.mark.parametrize(
    "spelling",
    [
        b'"player":1.0',
        b'"player":1e0',
        b'"player":NaN',
        b'"player":2,"player":1',
        b'"player":1,"player":1',
        b'"player":2,"pl\\u0061yer":1',
        b'"player":"\xff"',
        b'"player":' + b"9" * 5000,
        b'"player":' + b"[" * 100_000,
        b'"player":1' + b" " * 2**20,
    ],
    ids=lambda spelling: repr(spelling[:28]),
)
def test_json_that_could_be_read_in_two_ways_or_not_at_all_is_a_finding_on_its_line(spelling):
    first = verify(BytesIO(FILES["receipt"].replace(b'"player":1', spelling, 1))).findings[0]
    assert (first.problem, first.line) == ("malformed-line", 3)


def test_nesting_near_pythons_limit_is_a_finding():
    for depth in range(880, 1010):
        nested = b'"player":' + b"[" * depth + b"]" * depth
        assert not passes(FILES["receipt"].replace(b'"player":1', nested, 1))


@pytest.mark.parametrize(
    "at", ["2026-01-31T09:30:00Z", "2026-01-31T09:30:00.000+00:00", "2026-02-30T09:30:00.000Z"]
)
def test_a_time_has_one_spelling_whatever_the_hashes(log, at):
    log.event(3, 4).at = at
    assert places(verify(BytesIO(log.export())))[0] == ("malformed-line", 3, 4)
