"""Dates, times and time zones as people and programs write them.

`dateparser` reads them, but it guesses where there are two readings. So zones are read here, and a
date is read both day first and month first.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from threecard.errors import BadInput
from threecard.ledger.records import milliseconds
from threecard.text import listed, quoted, without_invisibles

When = str | date | datetime

_LONGEST = 200
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# They overlap, since people differ and a search should find too much rather than too little.
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (16, 24), "night": (18, 30)}
_PART_OF_A_DAY = re.compile(rf"(.+?),? (?:in the |at )?({'|'.join(_HOURS)})")
_CLOCK = re.compile(r"\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>[.,]\d+)?)?|\d[\d.]* ?[ap]\.?m")
_OFFSET = re.compile(r"(?:z|utc?|gmt)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_REWRITES = {
    "\u2212": "-",
    r"^last night": "yesterday night",
    r"^tonight": "today night",
    r"^this (?=morning|afternoon|evening)": "today ",
    r"^(\d+) ?w\b": r"\1 weeks",
    r"^(\d{4})(\d\d)(\d\d)$": r"\1-\2-\3",
    r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)": r"\1-\2-\3 \4:\5:\6",
    # A URL makes a space of an unescaped plus.
    r"(t\d\d:\d\d|:\d\d:\d\d(?:[.,]\d+)?) ((?:0\d|1[0-4])(?::?\d\d)?)$": r"\1+\2",
    r"(utc|gmt) \+?((?:0?\d|1[0-4])(?::?\d\d)?)$": r"\1+\2",
    # JavaScript, Java and Go name the zone again after its offset.
    r"(:\d\d\S* ?(?:gmt)?[+-]\d\d:?\d\d)(?: \(.*\)|\[.*\]| [a-z]{3,5})$": r"\1",
    r"(:\d\d(?:[.,]\d+)?)(?=[z+-])": r"\1 ",
    r"(?<=\d)t(?=\d)|(?<=/\d{4}):": " ",
}


def read_span(when: When, field: str, zone: tzinfo = UTC) -> range:
    """The milliseconds of a whole day, minute or second, in `zone` unless it names its own."""
    try:
        if isinstance(when, datetime):
            return _span(when if when.tzinfo else _in_zone(when, zone))
        return _read_text(" ".join(without_invisibles(str(when)).lower().split()), zone)
    except BadInput as error:
        raise BadInput(f"{field}: {error}", field) from None
    except (ValueError, OverflowError):
        forms = "2026-01-31, 2026-01-31 09:30, yesterday or 24h"
        message = f"{field}: {quoted(when)} is not a date. Write it like {forms}."
        raise BadInput(message, field) from None


def read_zone(name: str) -> tzinfo:
    """A zone from its name, an offset, or an abbreviation that has only one meaning."""
    if zone := _zone(re.sub(r"\s", "", name.lower()), UTC):
        return zone
    raise BadInput(
        f"{quoted(name)} is not a time zone. Write it like Asia/Kolkata or +05:30.", "tz"
    )


def moment(at: int) -> datetime:
    """The inverse of `milliseconds`, held to the years that a datetime can have."""
    first, last = (each.replace(tzinfo=UTC) for each in (datetime.min, datetime.max))
    at = min(max(at, milliseconds(first)), milliseconds(last))
    return first + timedelta(milliseconds=at - milliseconds(first))


def shown_in(zone: tzinfo | None, stored: str) -> str:
    """A time of the log with this zone's offset, else the machine's. A damaged one is kept."""
    with suppress(ValueError, OverflowError, OSError):
        local = datetime.fromisoformat(stored).astimezone(zone)
        if local.utcoffset() and stored.endswith("Z"):
            return local.isoformat("T", "milliseconds")
    return stored


def _span(start: datetime, length: int = 1) -> range:
    return range(milliseconds(start), milliseconds(start) + length)


def _read_text(text: str, zone: tzinfo) -> range:
    if len(text) > _LONGEST or re.search(r"(?<![\d:.])(1[3-9]|2\d)[:.\d]* ?a\.?m\b", text):
        raise ValueError(text)
    if unix := re.fullmatch(r"@?(\d{10})(?:\.(\d+)|(\d{3}))?", text):
        fraction = unix[2] or unix[3] or ""
        return _span(moment(int(unix[1] + fraction.ljust(3, "0")[:3])), 1 if fraction else 1000)
    for habit, plain in _REWRITES.items():
        text = re.sub(habit, plain, text)
    text, zone = _without_zone(text, zone)
    part = _PART_OF_A_DAY.fullmatch(text)
    tonight = datetime.combine(datetime.now(zone).date(), time.max)
    local, period = _parse(part[1] if part else text, tonight)
    day = local.date()
    if part:
        midnight = datetime.combine(day, time.min, zone)
        return range(*(milliseconds(midnight + timedelta(hours=n)) for n in _HOURS[part[2]]))
    is_relative = local.microsecond == tonight.microsecond and not _CLOCK.search(text)
    if is_relative and not re.match("(on )?(today|yesterday|tomorrow|last|this|next)", text):
        return _span(datetime.now(UTC) - (tonight - local))
    if period == "day":
        return _whole_days(day, day, zone)
    if period == "month" and re.search(r"\d{4}|month", text):
        last = monthrange(day.year, day.month)[1]
        return _whole_days(day.replace(day=1), day.replace(day=last), zone)
    if period != "time":
        raise ValueError(text)
    clock = _CLOCK.search(text)
    length = (1 if clock["fraction"] else 1000) if clock and clock["seconds"] else 60_000
    return _span(_in_zone(local, zone), length)


def _parse(text: str, tonight: datetime) -> tuple[datetime, str]:
    """The local time, and how much the text names: a `time`, `day`, `week`, `month` or `year`."""
    from dateparser.date import DateDataParser  # Slow to import.

    day_text = _CLOCK.sub("", text)
    numbers = re.findall(r"\d+", day_text)
    has_words = re.search("[a-z]", day_text)
    if numbers and not any(len(each) == 4 for each in numbers) and (numbers[1:] or not has_words):
        raise ValueError(text)  # Any of them might be the year.
    readings = {}
    for order in ("DMY", "MDY"):
        settings = {
            "DATE_ORDER": order,
            "PREFER_DATES_FROM": "past",
            "RELATIVE_BASE": tonight,
            "RETURN_TIME_AS_PERIOD": True,
            "TIMEZONE": "UTC",
        }
        found = DateDataParser(languages=["en"], settings=settings).get_date_data(text)
        if found.date_obj and not found.date_obj.tzinfo:
            readings[found.date_obj] = found.period
    if year_first := re.search(r"(?<![\d.])\d{4}\D(\d\d?)\b", re.sub(".*[a-z].*", "", day_text)):
        readings = {
            each: kind for each, kind in readings.items() if each.month == int(year_first[1])
        }
    if weekday := re.search(rf"\b({'|'.join(_WEEKDAYS)})(?!th)", day_text):
        fitting = {
            day: kind for day, kind in readings.items() if _WEEKDAYS[day.weekday()] == weekday[1]
        }
        if readings and not fitting:
            raise BadInput(f"{quoted(text)} has the wrong weekday: {min(readings):%F is a %A}.")
        readings = fitting
    if len(readings) > 1:
        days = sorted(each.date() for each in readings)
        raise BadInput(f"{quoted(text)} could be {listed(days, 'or')}. Write one of those.")
    [(local, period)] = readings.items()
    if weekday and not numbers and "last" not in text and (tonight - local).days == 7:
        local += timedelta(7)  # On a Friday, `friday` is today.
    return local, period


def _whole_days(first: date, final: date, zone: tzinfo) -> range:
    # A day on which the clocks change is longer or shorter, at either end.
    last = datetime.combine(final, time.max, zone)
    ends = (last, last.replace(fold=1))
    stop = min(map(milliseconds, ends)) if _is_skipped(last) else max(map(milliseconds, ends))
    return range(milliseconds(datetime.combine(first, time.min, zone)), stop + 1)


def _in_zone(local: datetime, zone: tzinfo) -> datetime:
    first, second = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if _is_skipped(first):
        raise BadInput(f"The clocks in {zone} skip {local}. Write it with an offset.")
    if first.utcoffset() != second.utcoffset():
        raise BadInput(
            f"{local} comes twice in {zone}, so it could be {first.isoformat()} or "
            f"{second.isoformat()}. Write one of those."
        )
    return first


def _is_skipped(local: datetime) -> bool:
    return milliseconds(local.replace(fold=0)) > milliseconds(local.replace(fold=1))


def _without_zone(text: str, chosen: tzinfo) -> tuple[str, tzinfo]:
    words = text.split()
    for place in reversed(range(1, len(words))):
        if not words[place][0].isdigit() and (zone := _zone(words[place], chosen)):
            return " ".join(words[:place] + words[place + 1 :]), zone
    return text, chosen


def _zone(word: str, chosen: tzinfo) -> tzinfo | None:
    """`chosen` settles an abbreviation that has several meanings."""
    if word in ("z", "ut", "utc", "gmt"):
        return UTC
    if offset := _OFFSET.fullmatch(word):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    if word.isalpha():
        if meaning := dict(_abbreviations(chosen)).get(word):
            return meaning
        places = _every_abbreviation().get(word, {})
        if len(places) > 1:
            choices = listed((f"{zone} ({place})" for zone, place in places.items()), "or")
            raise BadInput(
                f"{word.upper()} could be {choices}. Write the offset, or name the zone, as with "
                f"--tz {next(iter(places.values()))}."
            )
        if places:
            return next(iter(places))
    return ZoneInfo(name) if (name := _zone_names().get(word)) else None


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones())}


def _abbreviations(zone: tzinfo) -> Iterator[tuple[str, timezone]]:
    """What the zone's winter and summer times are called this year, with their offsets."""
    for month in (1, 7):
        sample = datetime(date.today().year, month, 15, tzinfo=zone)
        yield (sample.tzname() or "").lower(), timezone(sample.utcoffset() or timedelta())


@cache
def _every_abbreviation() -> dict[str, dict[timezone, str]]:
    """For each abbreviation, the offsets that it stands for, each with a place that uses it."""
    well_known = ("Asia/Kolkata", "America/Chicago", "America/Los_Angeles", "Asia/Shanghai")
    meanings: dict[str, dict[timezone, str]] = {}
    for place in (*well_known, *(name for name in _zone_names().values() if "/" in name)):
        for abbreviation, offset in _abbreviations(ZoneInfo(place)):
            meanings.setdefault(abbreviation, {}).setdefault(offset, place)
    return meanings
