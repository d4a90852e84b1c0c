"""A batch, as Python sees it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._dataset import Dataset, field_value
from ._pipeline import Pipeline


class Batch(tuple[Any, Any]):
    """The pair (images, labels), with the rest as attributes.

    For data with no labels, the second is the masks, or failing that the boxes, or None. Arrays
    lie over the loader's own memory, are yours to change, and stay valid while anything refers
    to them. With `Views`, each of images, masks, boxes, points and geometry is a list.
    """

    _filled: _core.Filled
    _maker: BatchMaker

    @property
    def images(self) -> Any:
        """uint8 or float32, (N, C, H, W) or (N, H, W, C)."""
        return self[0]

    @property
    def labels(self) -> Any:
        """int64, (N,), or reals if they are stored so. After mixing, float32 (N, classes)."""
        return self._maker.labels(self._filled)

    @property
    def indices(self) -> Any:
        """Each sample's number in the dataset."""
        return self._maker.convert(self._filled.part("indices", 0))

    @property
    def padding(self) -> int:
        """How many samples at the end are repeats that only even out the ranks."""
        return self._filled.padding()

    @property
    def masks(self) -> Any:
        """int32, (N, H, W)."""
        return self._maker.of_views(self._filled, "masks", "mask")

    @property
    def boxes(self) -> Any:
        """float32, (K, 5): rows of the sample's position, left, top, right and bottom."""
        return self._maker.of_views(self._filled, "boxes", "boxes")

    @property
    def box_labels(self) -> Any:
        """int64, (K,)."""
        return self._maker.of_views(self._filled, "box_labels", "box_labels")

    @property
    def box_crowd(self) -> Any:
        """uint8, (K,): 1 for a box around a crowd."""
        return self._maker.of_views(self._filled, "box_crowd", "box_crowd")

    @property
    def points(self) -> Any:
        """float32, (K, 4): rows of the sample's position, x, y, and 1 if still in view or 0."""
        return self._maker.of_views(self._filled, "points", "points")

    @property
    def geometry(self) -> Any:
        """float64, (N, 3, 3): the matrix that takes (x, y, 1) of each original to its image."""
        return self._maker.of_views(self._filled, "geometry")

    @property
    def substitutions(self) -> list[tuple[int, int, str]]:
        """With `on_bad="substitute"`: each position, the bad sample's number, and the reason."""
        return self._filled.substitutions()

    def field(self, name: str) -> Any:
        """A copy of any other field, as stored: an array if its size is fixed, or else a list."""
        return self._maker.field(self._filled, name)

    def __reduce__(self) -> Any:
        return tuple, (tuple(self),)


class BatchMaker:
    """What all of a loader's batches have in common."""

    def __init__(self, data: Dataset, steps: Pipeline, wrap: Callable[[Any], Any] | None) -> None:
        self._fields = data.fields
        self._views = len(steps.views) if steps.has_views else None
        self._mixed_classes = steps.mixed_classes
        self._wrap = wrap

    def __call__(self, filled: _core.Filled) -> Batch:
        target = self.labels(filled)
        if target is None:
            target = self.of_views(filled, "masks", "mask")
        if target is None:
            target = self.of_views(filled, "boxes", "boxes")
        batch = Batch((self.of_views(filled, "images"), target))
        batch._filled, batch._maker = filled, self
        return batch

    def convert(self, values: Any) -> Any:
        return values if self._wrap is None or values is None else self._wrap(values)

    def of_views(self, filled: _core.Filled, part: str, field: str | None = None) -> Any:
        if field is not None and field not in self._fields:
            return None
        if self._views is None:
            return self.convert(filled.part(part, 0))
        return [self.convert(filled.part(part, view)) for view in range(self._views)]

    def labels(self, filled: _core.Filled) -> Any:
        labels = filled.part("labels", 0)
        if labels is None:
            if "label" in self._fields and self._mixed_classes is not None:
                raise ValueError("MixUp and CutMix need labels that are integers")
            return self.field(filled, "label") if "label" in self._fields else None
        if self._mixed_classes is None:
            return self.convert(labels)
        if not 0 <= labels.min() <= labels.max() < self._mixed_classes:
            span = f"from {labels.min()} to {labels.max()}"
            raise ValueError(f"give MixUp or CutMix a num_classes that holds the labels, {span}")
        shares = np.zeros((len(labels), self._mixed_classes), np.float32)
        rows, weight = np.arange(len(labels)), filled.mix_weight()
        shares[rows, labels] = weight
        shares[rows, filled.part("mixed_labels", 0)] += 1 - weight
        return self.convert(shares)

    def field(self, filled: _core.Filled, name: str) -> Any:
        if name not in self._fields:
            raise KeyError(f"there is no field {name!r}, only {', '.join(map(repr, self._fields))}")
        values, kind = [field_value(each) for each in filled.values(name)], self._fields[name]
        if kind in ("text", "bytes", "image") or "?" in kind:
            return values
        return self.convert(np.array(values))
