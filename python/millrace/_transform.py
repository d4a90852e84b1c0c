"""What every transform is, and the arguments that many share."""

from __future__ import annotations

import enum
import secrets
from collections.abc import Callable, Iterable
from typing import Any

from . import _checks, _core
from ._checks import Array


class InterpolationMode(enum.Enum):
    """torchvision's own, and Pillow's numbers, are accepted too."""

    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"


Interpolation = InterpolationMode | str | int
Fill = int | tuple[int, int, int] | list[int]


def filter_of(interpolation: object) -> int:
    value = getattr(interpolation, "value", interpolation)
    if isinstance(value, int | str):
        value = {0: "nearest", 2: "bilinear", 3: "bicubic", "nearest-exact": "nearest"}.get(
            value, str(value)
        )
    return _checks.choice("interpolation", value, ("bilinear", "bicubic", "nearest"))


def fill_of(fill: object) -> list[int]:
    if isinstance(fill, dict):
        raise TypeError("fill is the image's colour alone: the masks' is mask_fill")
    return _checks.spread("fill", 0 if fill is None else fill, 3, _checks.integer, 0, 255)


def only(name: str, value: object, *supported: object) -> None:
    """For an argument of torchvision's of which one meaning is implemented."""
    if value not in supported:
        raise ValueError(f"{name}={value!r} is not supported, only {supported[0]!r}")


class Transform:
    """A step of a `Loader`'s pipeline. It runs in the library, with no GIL."""

    _antialias: bool | None = True

    def __init__(self, kind: str, **settings: Any) -> None:
        self._kind, self._settings = kind, settings
        if type(self)._step is Transform._step and kind:
            _core.step(kind, settings)  # So that a mistake is reported where it is made.

    def _step(self, context: Context) -> _core.Step:
        if context.channels_first and self._antialias is None:
            raise ValueError("after ToImage, antialias=None means False, which is not supported")
        return _core.step(self._kind, self._settings)

    def __setattr__(self, name: str, value: object) -> None:
        is_ours = type(self).__module__.startswith("millrace.")
        if is_ours and not name.startswith("_") and name != "transforms":
            raise AttributeError(f"setting {name} would have no effect: make a new transform")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in self._settings.items())
        return f"<{type(self).__name__}({shown})>"

    def __call__(self, *inputs: Any, seed: int | None = None, mask_fill: int | None = None) -> Any:
        """Transforms one sample, such as `image`, `image, mask`, `image, target` or a dict.

        It takes what `prepare` takes, and returns the same structure with NumPy arrays. An image
        is (H, W, C), or (C, H, W) after `ToTensor`, `ToImage` or `Normalize`. A box of which too
        little is left goes with its label, and a point out of view becomes NaN. A mask is padded
        with `mask_fill`: by default 255, or 65535 if it is uint16.
        """
        from ._frame import transformed

        return transformed(
            self,
            inputs[0] if len(inputs) == 1 else inputs,
            secrets.randbits(63) if seed is None else _checks.integer("seed", seed),
            _checks.optional(_checks.integer, "mask_fill", mask_fill, 0, 65535),
        )


class Context:
    """What a pipeline's steps share while they are made."""

    def __init__(self, has_targets: bool) -> None:
        self.has_targets = has_targets
        self.channels_first = False  # Whether `ToImage` has come, in this view.
        self.functions: list[object] = []  # The library refers to them only weakly.


Step = Transform | Callable[[Array], Any]
Steps = Step | Iterable[Step]
