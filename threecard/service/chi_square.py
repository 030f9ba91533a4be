"""Pearson's chi-square test."""

from collections.abc import Iterable
from math import erfc, exp, lgamma, log, sqrt


def statistic(cells: Iterable[tuple[float, float]]) -> float:
    """Over (observed, expected) counts."""
    return sum((observed - expected) ** 2 / expected for observed, expected in cells)


def p_value(chi_square: float, degrees: int) -> float:
    """The chance of a statistic at least this large. For whole degrees it is a finite sum."""
    if chi_square <= 0:
        return 1.0
    half, odd = chi_square / 2, degrees % 2
    powers = (k + odd / 2 for k in range(degrees // 2))
    tail = sum(exp(power * log(half) - half - lgamma(power + 1)) for power in powers)
    return min(1.0, tail + odd * erfc(sqrt(half)))
