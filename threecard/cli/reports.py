"""Reports to hand over: each is one HTML file that needs nothing else, and runs no script."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from math import ceil, floor, log10
from typing import TYPE_CHECKING, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from threecard import __version__
from threecard.cards.hand_words import card_name
from threecard.cli import options, verdicts
from threecard.cli.story import when
from threecard.errors import BadInput
from threecard.saving import saved
from threecard.text import printable

if TYPE_CHECKING:
    from threecard.audit.fairness import Counts

_RIGHT_TO_LEFT = (
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_RUN = re.compile(f"{_RIGHT_TO_LEFT}+(?:[ \u200c\u200d]+{_RIGHT_TO_LEFT}+)*")
_WIDTH, _HEIGHT = 640, 165  # Of a plot.
_LEFT, _TOP, _BOTTOM = 48, 8, 135
_MOST_BARS = 12  # More are drawn as dots, on a scale that need not begin at 0.
_SUITS = str.maketrans("CDHS", "♣♦♥♠")


class Mark(NamedTuple):
    """`x` is its middle. The rest are heights on the page."""

    labels: tuple[str, ...]
    title: str
    x: float
    dealt: float
    expected: float
    high: float
    low: float


class Plot(NamedTuple):
    counts: "Counts"
    has_bars: bool
    step: float
    marks: list[Mark]
    grid: list[tuple[str, float]]


def _plot(counts: "Counts") -> Plot:
    """Chance alone keeps about 19 counts in 20 within two deviations of the expected."""
    cells, has_bars = counts.cells, len(counts.cells) <= _MOST_BARS
    spans = [(max(c.expected - 2 * c.deviation, 0), c.expected + 2 * c.deviation) for c in cells]
    values = [*(cell.dealt for cell in cells), *(end for span in spans for end in span)]
    ticks = _ticks(0 if has_bars else min(values), max(values))
    step = (_WIDTH - _LEFT) / len(cells)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    marks = []
    for place, (cell, (low, high)) in enumerate(zip(cells, spans, strict=True)):
        figures = f"{cell.dealt:,} against {cell.expected:,.{int(cell.expected < 100)}f}"
        labels = (cell.label, figures) if len(cells) <= _MOST_BARS // 2 else (cell.label,)
        if counts.test == "cards":
            labels = (cell.label[:-1], cell.label[-1].translate(_SUITS))
        x, title = round(_LEFT + step * (place + 0.5), 1), f"{cell.label}: {figures}"
        marks.append(Mark(labels, title, x, *map(y, (cell.dealt, cell.expected, high, low))))
    return Plot(counts, has_bars, round(step, 2), marks, [(f"{n:,}", y(n)) for n in ticks])


def _ticks(low: float, high: float) -> range:
    """A few round numbers that take in both."""
    rough = max((high - low) / 5, 1)
    unit = 10 ** floor(log10(rough))
    step = next(each * unit for each in (1, 2, 5, 10) if each * unit >= rough)
    first = floor(low / step) * step
    return range(first, max(ceil(high / step) * step, first + step) + 1, step)


def _kept_apart(value: object) -> object:
    """Isolates a right-to-left name, which would otherwise swap places with the number after it."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isascii():
        return _RUN.sub("\u2068\\g<0>\u2069", value)
    return value


_TEMPLATES = Environment(
    loader=PackageLoader("threecard.cli"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_kept_apart,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(
    figure="{:,}".format,
    card_name=card_name,
    plot=_plot,
    printable=printable,
    sentence=lambda text: text[:1].upper() + text[1:],
)
_TEMPLATES.globals.update(
    verdicts=verdicts, width=_WIDTH, height=_HEIGHT, left=_LEFT, bottom=_BOTTOM
)


@contextmanager
def page_at(path: str, inputs: Iterable[str | None] = ()) -> Iterator[Callable[..., None]]:
    """Gives the means to fill in a template. A path that will not do is refused before the work."""
    for each in inputs:
        if each and os.path.exists(each) and os.path.exists(path) and os.path.samefile(each, path):
            raise BadInput(f"--html would overwrite {printable(each)}. Name another file.")
    with nullcontext(sys.stdout.buffer) if path == "-" else saved(path) as file:

        def fill(template: str, **values: object) -> None:
            now = when(datetime.now(UTC).isoformat(), options.chosen_zone())
            pieces = _TEMPLATES.get_template(template).generate(
                values, now=now, version=__version__
            )
            file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)

        yield fill
    if path != "-":
        print(f"Wrote {printable(path)}.", file=sys.stderr)
