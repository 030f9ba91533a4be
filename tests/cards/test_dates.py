"""Dates as other programs print them, and time zones."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from threecard import BadInput
from threecard.dates import read_span, read_zone

FOUR_UTC = 1_798_171_200_000  # date -ud "2026-12-25 04:00" +%s000
HOUR = 3_600_000


@pytest.mark.parametrize(
    "when",
    [
        *("Fri Dec 25 04:00:00 UTC 2026", "Fri Dec 25 05:00:00 AM CET 2026"),
        *("Thu 24 Dec 2026 11:00:00 PM EST", "Fri Dec 25 08:00:00 +04 2026"),
        *("Fri, 25 Dec 2026 09:30:00 +0530", "Fri Dec 25 09:30:00 2026 +0530"),
        *("2026-12-25 09:30 UTC+5:30", "2026-12-24 23:00 GMT−5", "2026-12-25 9:30 asia/kolkata"),
        *("2026-12-25T09:30:00 05:30", "2026-12-25T09:30 0530", "2026-12-25 09:30 UTC 5:30"),
        "Fri Dec 25 2026 09:30:00 GMT+0530 (India Standard Time)",
        *("2026-12-25 09:30:00 +0530 IST", "2026-12-25T09:30+05:30[Asia/Kolkata]"),
        *("Friday, December 25, 2026 4:00:00\u202fAM", "25/Dec/2026:04:00:00 +0000"),
        *("20261225T040000Z", "@1798171200", "1798171200000", "4am 25th of December 2026"),
        *("Fri Dec 25 04:00:00 2026", "1798171200.000421", "on 25.12.2026 at 9.30am +05:30"),
        "2026-12-25 noon +08:00",
        "2026-12-24 23:00 America/New_York",
        "2026-12-25 04:00 Africa/Abidjan",
    ],
)
def test_each_of_these_is_the_same_time(when):
    assert read_span(when, "since").start == FOUR_UTC


def test_the_zone_is_for_times_that_name_none_and_settles_an_abbreviation():
    kolkata = read_zone("Asia/Kolkata")
    for when in ("2026-12-25 09:30", "Fri Dec 25 09:30:00 IST 2026", "2026-12-25 04:00Z"):
        assert read_span(when, "since", kolkata).start == FOUR_UTC
    midnight = FOUR_UTC - 19 * HOUR // 2
    assert read_span("2026-12-25", "since", kolkata) == range(midnight, midnight + 24 * HOUR)


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/London", "2025-03-30", 23),
        ("Europe/London", "2025-10-26", 25),
        ("America/Santiago", "2025-04-05", 25),  # These change at midnight.
        ("America/Santiago", "2025-09-07", 23),
        ("America/Nuuk", "2025-03-29", 23),
    ],
)
def test_a_day_on_which_the_clocks_change_has_its_true_length(zone, day, hours):
    assert len(read_span(day, "since", read_zone(zone))) == hours * HOUR


def test_days_and_times_may_be_counted_back_from_now():
    before = time.time() * 1000
    friday = read_span("last Friday", "since")
    assert timedelta(days=1) <= datetime.now(UTC) - (day := _utc(friday.start)) < timedelta(8.01)
    assert (f"{day:%a %H:%M}", len(friday)) == ("Fri 00:00", 24 * HOUR)
    assert before - 1 <= read_span("2 hours ago", "since").start + 2 * HOUR <= time.time() * 1000


def test_part_of_a_day_and_a_month_are_spans():
    midnight = FOUR_UTC - 4 * HOUR
    for when, first_hour, end_hour in (
        ("Friday 25 Dec 2026 evening", 16, 24),
        ("2026-12-24 at night", -6, 6),
        ("December 2026", -24 * 24, 7 * 24),
        ("2026-12", -24 * 24, 7 * 24),
    ):
        assert read_span(when, "until") == range(
            midnight + first_hour * HOUR, midnight + end_hour * HOUR
        )
    assert f"{_utc(read_span('last friday evening', 'since').start):%a %H:%M}" == "Fri 16:00"


def test_a_day_without_its_year_is_the_latest_and_units_may_be_short():
    before = datetime.now(UTC)
    for when in ("25 Dec", "December 25th"):
        day = _utc(read_span(when, "since").start)
        assert (day.month, day.day) == (12, 25)
        assert before - timedelta(366) < day <= datetime.now(UTC)
    for when in ("2h ago", "120 mins ago", "two hours ago"):
        then = _utc(read_span(when, "since").start + 2 * HOUR)
        assert before - timedelta(seconds=1) <= then <= datetime.now(UTC)


@pytest.mark.parametrize(("when", "hours"), [("24h", 24), ("7d", 168), ("1w", 168), ("3 days", 72)])
def test_a_bare_length_of_time_counts_back_from_now(when, hours):
    before = time.time() * 1000
    span = read_span(when, "since", read_zone("Asia/Kolkata"))
    assert before - 1 <= span.start + hours * HOUR <= time.time() * 1000
    assert len(span) == 1


def test_days_by_name_are_the_latest_and_last_is_before_today():
    today = read_span("today", "since")
    assert today.start == time.time() // 86_400 * 24 * HOUR
    name = f"{_utc(today.start):%A}"
    assert read_span(name, "since") == read_span(f"{_utc(today.start):%d %b}", "since") == today
    assert read_span(f"last {name}", "since").start == today.start - 7 * 24 * HOUR
    assert read_span("yesterday", "since") == range(today.start - 24 * HOUR, today.start)
    assert read_span("yesterday 9pm", "since").start == today.start - 3 * HOUR
    assert read_span("23:59", "since").stop == today.stop


def _utc(at):
    return datetime.fromtimestamp(at / 1000, UTC)


@pytest.mark.parametrize(
    ("when", "said"),
    [
        ("2026-12-25 09:30 IST", r"UTC\+05:30 .* UTC\+02:00 .* --tz Asia/Kolkata"),
        ("2026-12-25 09:30 CST", r"UTC-06:00 .* UTC\+08:00"),
        ("2025-10-26 01:30 Europe/London", r"01:30:00\+01:00 or 2025-10-26T01:30:00\+00:00"),
        ("2025-03-30 01:30 Europe/London", "skip"),
        ("Mon, 25 Dec 2026", "is a Friday"),
        ("2026-12-25 09:30 10:30", "not a date"),
        ("2026-12-25 09:30 ../../etc/passwd", "not a date"),
        *(
            (when, "not a date")
            for when in (
                "2026-12-25 15:00 am",
                "1/2",
                "2026-13-01",
                "5",
                "may",
                "2026",
                "last week",
            )
        ),
        ("@" + "9" * 150, "not a date"),
        ("1 " * 30_000, "not a date"),
    ],
    ids=lambda value: value[:30],
)
def test_a_time_is_never_guessed(when, said):
    with pytest.raises(BadInput, match=f"^since: .*{said}"):
        read_span(when, "since")
