"""Transforms with the names, arguments and meanings of torchvision.transforms.v2.

Sizes are (height, width). Masks, boxes and points follow the image. Random steps have
torchvision's distributions, but draw from the loader's seed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _checks, _core
from ._checks import Size
from ._pipeline import Compose, Lambda, RandomApply, RandomChoice, Views
from ._transform import (
    Context,
    Fill,
    Interpolation,
    InterpolationMode,
    Transform,
    fill_of,
    filter_of,
    only,
)

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "Compose",
    "CutMix",
    "Cutout",
    "GaussianBlur",
    "Grayscale",
    "InterpolationMode",
    "Lambda",
    "MixUp",
    "Mosaic",
    "Normalize",
    "PILToTensor",
    "Pad",
    "RandAugment",
    "RandomAdjustSharpness",
    "RandomAffine",
    "RandomApply",
    "RandomAutocontrast",
    "RandomChoice",
    "RandomCrop",
    "RandomEqualize",
    "RandomErasing",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomInvert",
    "RandomPosterize",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomSolarize",
    "RandomVerticalFlip",
    "Resize",
    "ScaleJitter",
    "ToDtype",
    "ToImage",
    "ToPureTensor",
    "ToTensor",
    "Transform",
    "TrivialAugmentWide",
    "Views",
]

_Range = float | Sequence[float]
_BILINEAR, _NEAREST = InterpolationMode.BILINEAR, InterpolationMode.NEAREST


def _margins(padding: Size | None) -> list[int]:
    """Left, top, right and bottom, from one number, two or four."""
    count = 2 if isinstance(padding, Sequence) and len(padding) == 2 else 4
    limits = (0, _checks.LARGEST_SIDE)
    return _checks.spread("padding", padding or 0, count, _checks.integer, *limits) * (4 // count)


def _either_way(name: str, value: _Range) -> list[float]:
    if isinstance(value, Sequence):
        return _checks.interval(name, value)
    return [-_checks.real(name, value, 0), float(value)]


def _point(name: str, value: Sequence[float] | None) -> list[float] | None:
    return None if value is None else _checks.spread(name, value, 2, _checks.real)


# Geometry


class Resize(Transform):
    """One number is the shorter side, and two are the size. `max_size` caps the longer side."""

    def __init__(
        self,
        size: Size | None,
        interpolation: Interpolation = _BILINEAR,
        max_size: int | None = None,
        antialias: bool | None = True,
    ) -> None:
        self._antialias = antialias
        only("antialias", antialias, True, None)
        if size is None and max_size is None:
            raise ValueError("Resize needs size or max_size")
        sides = None if size is None else _checks.size("size", size)
        exact = size is not None and np.size(size) == 2
        if sides and max_size is not None and (exact or max_size <= sides[0]):
            raise ValueError("max_size needs a size that is one number, and smaller")
        super().__init__(
            "resize",
            size=sides if exact else None,
            shorter=sides[0] if sides and not exact else None,
            longer=_checks.optional(_checks.integer, "max_size", max_size, 1, _checks.LARGEST_SIDE),
            filter=filter_of(interpolation),
        )


class CenterCrop(Transform):
    """Keeps the middle. An image that is too small is an error, where torchvision pads it."""

    def __init__(self, size: Size) -> None:
        super().__init__("center_crop", size=_checks.size("size", size))


class Pad(Transform):
    """Pads all sides, or (across, down), or (left, top, right, bottom)."""

    def __init__(self, padding: Size, fill: Fill = 0, padding_mode: str = "constant") -> None:
        only("padding_mode", padding_mode, "constant")
        super().__init__("pad", padding=_margins(padding), fill=fill_of(fill))


class RandomCrop(Transform):
    """Pads the image, then crops at a random place."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill: Fill = 0,
        padding_mode: str = "constant",
    ) -> None:
        only("padding_mode", padding_mode, "constant")
        super().__init__(
            "random_crop",
            size=_checks.size("size", size),
            padding=_margins(padding),
            as_needed=_checks.flag("pad_if_needed", pad_if_needed),
            fill=fill_of(fill),
        )


class RandomResizedCrop(Transform):
    """Crops a block of random area and proportions, and resizes it. Only that block is decoded."""

    def __init__(
        self,
        size: Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: Interpolation = _BILINEAR,
        antialias: bool | None = True,
    ) -> None:
        self._antialias = antialias
        only("antialias", antialias, True, None)
        super().__init__(
            "random_resized_crop",
            size=_checks.size("size", size),
            scale=_checks.interval("scale", scale),
            ratio=_checks.interval("ratio", ratio),
            filter=filter_of(interpolation),
        )


class ScaleJitter(Transform):
    """Resizes to fit inside `target_size` times a random scale, and keeps the proportions.

    As in torchvision, a pair for `target_size` is (width, height).
    """

    def __init__(
        self,
        target_size: Size,
        scale_range: Sequence[float] = (0.1, 2.0),
        interpolation: Interpolation = _BILINEAR,
        antialias: bool | None = True,
    ) -> None:
        self._antialias = antialias
        only("antialias", antialias, True, None)
        super().__init__(
            "scale_jitter",
            size=_checks.size("target_size", target_size)[::-1],
            scale=_checks.interval("scale_range", scale_range),
            filter=filter_of(interpolation),
        )


class RandomHorizontalFlip(Transform):
    """Mirrors left and right, with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__("flip", p=_checks.probability(p))


class RandomVerticalFlip(Transform):
    """Mirrors top and bottom, with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__("vertical_flip", p=_checks.probability(p))


class RandomRotation(Transform):
    """Rotates counter-clockwise, by up to `degrees` either way, or within (lowest, highest)."""

    def __init__(
        self,
        degrees: _Range,
        interpolation: Interpolation = _NEAREST,
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill: Fill = 0,
    ) -> None:
        super().__init__(
            "rotation",
            degrees=_either_way("degrees", degrees),
            filter=filter_of(interpolation),
            expand=_checks.flag("expand", expand),
            center=_point("center", center),
            fill=fill_of(fill),
        )


class RandomAffine(Transform):
    """Shears, rotates and scales about the centre, then shifts by a share of each side."""

    def __init__(
        self,
        degrees: _Range,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: _Range | None = None,
        interpolation: Interpolation = _NEAREST,
        fill: Fill = 0,
        center: Sequence[float] | None = None,
    ) -> None:
        across, down = 0 if shear is None else shear, (0.0, 0.0)
        if isinstance(shear, Sequence) and len(shear) == 4:
            across, down = shear[:2], (shear[2], shear[3])
        super().__init__(
            "affine",
            degrees=_either_way("degrees", degrees),
            translate=_point("translate", translate),
            scale=_checks.interval("scale", (1, 1) if scale is None else scale),
            shear_x=_either_way("shear", across),
            shear_y=_either_way("shear", down),
            filter=filter_of(interpolation),
            fill=fill_of(fill),
            center=_point("center", center),
        )


class Mosaic(Transform):
    """Lays the sample and three others, each after the steps before this, around a random point.

    torchvision has none. `center` bounds that point, as a share of each side.
    """

    def __init__(
        self,
        size: Size | None = None,
        p: float = 1.0,
        center: Sequence[float] = (0.25, 0.75),
        fill: Fill = 114,
    ) -> None:
        super().__init__(
            "mosaic",
            size=_checks.optional(_checks.size, "size", size) or [0, 0],
            p=_checks.probability(p),
            center=_checks.interval("center", center),
            fill=fill_of(fill),
        )


# Colour


def _jitter(name: str, value: _Range | None, middle: float) -> float:
    if not isinstance(value, Sequence):
        return 0 if value is None else _checks.real(name, value, 0)
    low, high = _checks.interval(name, value)
    lowest = max(2 * middle - high, 0) if middle else -high
    if abs(low - lowest) > 1e-9:
        raise ValueError(f"{name} must reach equally to both sides of {middle}, not be {value}")
    return high - middle


class ColorJitter(Transform):
    """The four adjustments by random amounts, in a random order. A range must be symmetric."""

    def __init__(
        self,
        brightness: _Range | None = None,
        contrast: _Range | None = None,
        saturation: _Range | None = None,
        hue: _Range | None = None,
    ) -> None:
        super().__init__(
            "color_jitter",
            brightness=_jitter("brightness", brightness, 1),
            contrast=_jitter("contrast", contrast, 1),
            saturation=_jitter("saturation", saturation, 1),
            hue=_jitter("hue", hue, 0),
        )


class Grayscale(Transform):
    """Converts to grey, in one channel or in three equal ones."""

    def __init__(self, num_output_channels: int = 1) -> None:
        super().__init__("grayscale", channels=_checks.channels(num_output_channels))


class RandomGrayscale(Transform):
    """Converts to grey with probability `p`, and keeps the number of channels."""

    def __init__(self, p: float = 0.1) -> None:
        super().__init__("random_grayscale", p=_checks.probability(p))


class GaussianBlur(Transform):
    """Blurs with a random sigma. As in torchvision, a pair for `kernel_size` is (width, height)."""

    def __init__(self, kernel_size: Size, sigma: _Range = (0.1, 2.0)) -> None:
        sigmas = _checks.interval("sigma", _checks.spread("sigma", sigma, 2, _checks.real))
        super().__init__(
            "blur", kernel=_checks.size("kernel_size", kernel_size)[::-1], sigma=sigmas
        )


class RandomInvert(RandomApply):
    """Inverts the levels, with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__(Transform("invert"), p)


class RandomSolarize(RandomApply):
    """Inverts the levels at or above `threshold`, from 0 to 255, with probability `p`."""

    def __init__(self, threshold: float, p: float = 0.5) -> None:
        super().__init__(Transform("solarize", threshold=_checks.real("threshold", threshold)), p)


class RandomPosterize(RandomApply):
    """Keeps the highest `bits` of each level, with probability `p`."""

    def __init__(self, bits: int, p: float = 0.5) -> None:
        super().__init__(Transform("posterize", bits=_checks.integer("bits", bits, 0, 8)), p)


class RandomAutocontrast(RandomApply):
    """Stretches each channel to the whole range, with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__(Transform("autocontrast"), p)


class RandomEqualize(RandomApply):
    """Flattens each channel's histogram, with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__(Transform("equalize"), p)


class RandomAdjustSharpness(RandomApply):
    """With probability `p`: a factor of 0 smooths, 1 changes nothing, and more sharpens."""

    def __init__(self, sharpness_factor: float, p: float = 0.5) -> None:
        factor = _checks.real("sharpness_factor", sharpness_factor)
        super().__init__(Transform("sharpness", factor=factor), p)


class RandAugment(Transform):
    """`num_ops` picks among fourteen operations, each at `magnitude`."""

    def __init__(
        self,
        num_ops: int = 2,
        magnitude: int = 9,
        num_magnitude_bins: int = 31,
        interpolation: Interpolation = _NEAREST,
        fill: Fill | None = None,
    ) -> None:
        super().__init__(
            "rand_augment",
            count=_checks.integer("num_ops", num_ops),
            magnitude=_checks.integer("magnitude", magnitude),
            bins=_checks.integer("num_magnitude_bins", num_magnitude_bins),
            filter=filter_of(interpolation),
            fill=fill_of(fill),
        )


class TrivialAugmentWide(Transform):
    """One pick among fourteen operations, at a random magnitude."""

    def __init__(
        self,
        num_magnitude_bins: int = 31,
        interpolation: Interpolation = _NEAREST,
        fill: Fill | None = None,
    ) -> None:
        super().__init__(
            "trivial_augment",
            bins=_checks.integer("num_magnitude_bins", num_magnitude_bins),
            filter=filter_of(interpolation),
            fill=fill_of(fill),
        )


class Cutout(Transform):
    """Paints over a block that is centred on a random pixel. torchvision has none."""

    def __init__(self, size: Size, p: float = 1.0, fill: Fill = 0) -> None:
        sides = _checks.size("size", size)
        super().__init__("cutout", size=sides, p=_checks.probability(p), fill=fill_of(fill))


class RandomErasing(Transform):
    """Fills a random block with `value`, or with noise for "random". It may follow `ToTensor`."""

    def __init__(
        self,
        p: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: _Range | str = 0.0,
        inplace: bool = False,
    ) -> None:
        noise = isinstance(value, str) and _checks.choice("value", value, ["random"]) == 0
        super().__init__(
            "erasing",
            p=_checks.probability(p),
            scale=_checks.interval("scale", scale),
            ratio=_checks.interval("ratio", ratio),
            value=_checks.spread("value", 0 if noise else value, 3, _checks.real),
            noise=noise,
            mean=[0.0] * 3,
            std=[1.0] * 3,
        )


# Types and batches


class ToImage(Transform):
    """Makes the image (channels, height, width), for the functions after it."""

    def __init__(self) -> None:
        super().__init__("")
        self._kind = "arrange"


class PILToTensor(ToImage):
    """As `ToImage`."""


class ToPureTensor(Transform):
    """Changes nothing, since images are plain arrays already."""

    def __init__(self) -> None:
        super().__init__("")
        self._kind = "nothing"


class ToTensor(Transform):
    """Gives float32 from 0 to 1."""

    def __init__(self) -> None:
        super().__init__("scale")

    def _step(self, context: Context) -> _core.Step:
        return Normalize(0, 1)._step(context)


class ToDtype(ToTensor):
    """`ToDtype(float32, scale=True)` is `ToTensor`, and `ToDtype(uint8)` keeps uint8 as it is."""

    def __init__(self, dtype: Any, scale: bool = False) -> None:
        super().__init__()
        name = getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
        if _checks.choice("dtype", name, ("float32", "uint8")) == 1:
            self._kind = "uint8"
        else:
            only("scale", scale, True)


class Normalize(Transform):
    """Gives float32 `(level / 255 - mean) / std`, whether or not `ToTensor` comes before it."""

    def __init__(self, mean: _Range, std: _Range, inplace: bool = False) -> None:
        super().__init__(
            "normalize",
            mean=_checks.spread("mean", mean, 3, _checks.real),
            std=_checks.spread("std", std, 3, _checks.real),
        )


class MixUp(Transform):
    """Blends each image of a batch with the one before it. It comes last.

    Labels become (N, num_classes) shares. By default that is the number of the data's classes.
    """

    def __init__(self, *, alpha: float = 1.0, num_classes: int | None = None) -> None:
        classes = _checks.optional(_checks.integer, "num_classes", num_classes, 1)
        super().__init__("mixup", alpha=_checks.real("alpha", alpha), num_classes=classes)


class CutMix(Transform):
    """Takes a block of each image, and of its mask, from the one before it. Else as `MixUp`."""

    def __init__(self, *, alpha: float = 1.0, num_classes: int | None = None) -> None:
        classes = _checks.optional(_checks.integer, "num_classes", num_classes, 1)
        super().__init__("cutmix", alpha=_checks.real("alpha", alpha), num_classes=classes)
