"""Sums and subsets of datasets, regrouped so that a long chain of them stays shallow."""

from __future__ import annotations

from dataclasses import dataclass

from . import _core
from ._checks import Array


@dataclass(frozen=True, eq=False)
class View:
    source: _core.Source
    depth: int = 0
    halves: tuple[View, View] | None = None  # Of a sum.
    selection: tuple[View, Array] | None = None  # Of a subset.

    def subset(self, indices: Array) -> View:
        if self.selection:
            base, outer = self.selection
            return base.subset(outer[indices])
        return View(self.source.subset(indices), self.depth + 1, selection=(self, indices))

    def __add__(self, other: View) -> View:
        """Joins them as AVL trees are joined."""
        if self.halves and self.depth > other.depth + 1:
            return _balanced(self.halves[0], self.halves[1] + other)
        if other.halves and other.depth > self.depth + 1:
            return _balanced(self + other.halves[0], other.halves[1])
        return _pair(self, other)


def _pair(left: View, right: View) -> View:
    depth = max(left.depth, right.depth) + 1
    return View(left.source.followed_by(right.source), depth, halves=(left, right))


def _balanced(left: View, right: View) -> View:
    if right.halves and right.depth > left.depth + 1:
        inner, outer = right.halves
        if inner.halves and inner.depth > outer.depth:
            return _pair(_pair(left, inner.halves[0]), _pair(inner.halves[1], outer))
        return _pair(_pair(left, inner), outer)
    if left.halves and left.depth > right.depth + 1:
        outer, inner = left.halves
        if inner.halves and inner.depth > outer.depth:
            return _pair(_pair(outer, inner.halves[0]), _pair(inner.halves[1], right))
        return _pair(outer, _pair(inner, right))
    return _pair(left, right)
