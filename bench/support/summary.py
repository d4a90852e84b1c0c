"""Summaries of figures that have a value for each turn, as measure.hpp gives them in C++."""

from collections.abc import Iterable
from statistics import median


def spread(values: Iterable[float], decimals: int, unit: str = "") -> str:
    """The median and the range, as in "2.9x (2.8 to 3.1)"."""
    turns = sorted(values)
    middle, low, high = (f"{each:,.{decimals}f}" for each in (median(turns), turns[0], turns[-1]))
    return f"{middle}{unit} ({low} to {high})"


def ratios(numerators: Iterable[float], denominators: Iterable[float]) -> list[float]:
    """Turn by turn, which cancels the machine's drift."""
    return [above / below for above, below in zip(numerators, denominators, strict=True)]
