"""Where the marks go in a plot of what was dealt against what was expected."""

from math import ceil, floor, log10
from typing import NamedTuple

from threecard.audit.fairness import Counts

WIDTH, HEIGHT = 640, 165
LEFT, TOP, BOTTOM = 48, 8, 135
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
    counts: Counts
    has_bars: bool
    step: float
    marks: list[Mark]
    grid: list[tuple[str, float]]


def plot(counts: Counts) -> Plot:
    """Chance alone keeps about 19 counts in 20 within two deviations of the expected."""
    cells, has_bars = counts.cells, len(counts.cells) <= _MOST_BARS
    spans = [(max(c.expected - 2 * c.deviation, 0), c.expected + 2 * c.deviation) for c in cells]
    values = [*(cell.dealt for cell in cells), *(end for span in spans for end in span)]
    ticks = _ticks(0 if has_bars else min(values), max(values))
    step = (WIDTH - LEFT) / len(cells)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    marks = []
    for place, (cell, (low, high)) in enumerate(zip(cells, spans, strict=True)):
        figures = f"{cell.dealt:,} against {cell.expected:,.{int(cell.expected < 100)}f}"
        labels = (cell.label, figures) if len(cells) <= _MOST_BARS // 2 else (cell.label,)
        if counts.test == "cards":
            labels = (cell.label[:-1], cell.label[-1].translate(_SUITS))
        x, title = round(LEFT + step * (place + 0.5), 1), f"{cell.label}: {figures}"
        marks.append(Mark(labels, title, x, *map(y, (cell.dealt, cell.expected, high, low))))
    return Plot(counts, has_bars, round(step, 2), marks, [(f"{n:,}", y(n)) for n in ticks])


def _ticks(low: float, high: float) -> range:
    """A few round numbers that take in both."""
    rough = max((high - low) / 5, 1)
    unit = 10 ** floor(log10(rough))
    step = next(each * unit for each in (1, 2, 5, 10) if each * unit >= rough)
    first = floor(low / step) * step
    return range(first, max(ceil(high / step) * step, first + step) + 1, step)
