"""A list of transforms in the form that the library runs."""

from collections.abc import Iterable

from . import _core


class Pipeline:
    """The library's steps for each view, and what Python must know of their results.

    Each transform in turn reads and updates this, as it makes its steps.
    """

    def __init__(self, fields: Iterable[str] = (), classes: int = 0) -> None:
        self.has_targets = not {"mask", "boxes", "points", "raster"}.isdisjoint(fields)
        self.classes = classes
        self.views: list[list[_core.Step]] = []
        self.has_views = False
        self.channels_first = False
        self.gives_floats = False
        self.asks_for_uint8 = False
        self.scales = True  # Whether the floats were divided by the largest integer.
        self.float_type = "float32"
        self.mixed_classes: int | None = None  # The width of the labels after MixUp or CutMix.
        self.kept: list[object] = []  # What the library's steps refer to only weakly.
