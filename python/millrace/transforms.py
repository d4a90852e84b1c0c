"""Transforms with the names, arguments and meanings of torchvision.transforms.v2.

Sizes are (height, width). Masks, boxes and points follow the image. Random steps have
torchvision's distributions, but draw from the loader's seed.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import _checks, _core
from ._checks import Size
from ._pipeline import Pipeline
from ._step_arguments import AutoAugmentPolicy, InterpolationMode, as_texts
from ._transform import Compose, Lambda, RandomApply, RandomChoice, Transform, Views

__all__ = [
    "Affine", "AugMix", "AutoAugment", "AutoAugmentPolicy", "CenterCrop", "ClampBoundingBoxes",
    "ColorJitter", "Compose", "ConvertBoundingBoxFormat", "CropToFit", "CutMix", "Cutout",
    "GaussianBlur", "Grayscale", "InterpolationMode", "Lambda", "Letterbox", "MixUp", "Mosaic",
    "Normalize", "PILToTensor", "Pad", "PadToFit", "RandAugment", "RandomAdjustSharpness",
    "RandomAffine", "RandomApply", "RandomAutocontrast", "RandomChoice", "RandomCrop",
    "RandomEqualize", "RandomErasing", "RandomGrayscale", "RandomHorizontalFlip", "RandomInvert",
    "RandomIoUCrop", "RandomPhotometricDistort", "RandomPosterize", "RandomResizedCrop",
    "RandomRotation", "RandomShortestSize", "RandomSolarize", "RandomVerticalFlip", "RandomZoomOut",
    "Resize", "SanitizeBoundingBoxes", "ScaleJitter", "ToDtype", "ToImage", "ToPureTensor",
    "ToTensor", "Transform", "TrivialAugmentWide", "Views",
]  # fmt: skip

_Range = float | Sequence[float]
_Fill = int | Sequence[int] | None
_Interpolation = InterpolationMode | str | int


@dataclass(frozen=True, eq=False)
class _WithProbability(Transform):
    p: float = 0.5


# Geometry


@dataclass(frozen=True, eq=False)
class Resize(Transform, row="resize"):
    """One number is the shorter side, and two are the size. `max_size` caps the longer side."""

    size: Size | None
    interpolation: _Interpolation = InterpolationMode.BILINEAR
    max_size: int | None = None
    antialias: bool | None = True


@dataclass(frozen=True, eq=False)
class CropToFit(Transform, row="crop-to-fit"):
    """Resizes to cover `size`, and keeps the middle. torchvision has none."""

    size: Size
    interpolation: _Interpolation = InterpolationMode.BILINEAR


@dataclass(frozen=True, eq=False)
class PadToFit(Transform, row="pad-to-fit"):
    """Resizes to fit inside `size`, and pads evenly. torchvision has none."""

    size: Size
    interpolation: _Interpolation = InterpolationMode.BILINEAR
    fill: _Fill = 0


@dataclass(frozen=True, eq=False)
class CenterCrop(Transform, row="center-crop"):
    """Keeps the middle. An image that is too small is first padded with black."""

    size: Size


@dataclass(frozen=True, eq=False)
class Pad(Transform, row="pad"):
    """Pads all sides, or (across, down), or (left, top, right, bottom).

    `padding_mode` is "constant", "edge", "reflect" or "symmetric".
    """

    padding: Size
    fill: _Fill = 0
    padding_mode: str = "constant"


@dataclass(frozen=True, eq=False)
class RandomCrop(Transform, row="random-crop"):
    """Pads the image, then crops at a random place."""

    size: Size
    padding: Size | None = None
    pad_if_needed: bool = False
    fill: _Fill = 0
    padding_mode: str = "constant"


@dataclass(frozen=True, eq=False)
class RandomResizedCrop(Transform, row="random-resized-crop"):
    """Crops a region of random area and aspect ratio, and resizes it. Only that is decoded."""

    size: Size
    scale: Sequence[float] = (0.08, 1.0)
    ratio: Sequence[float] = (3 / 4, 4 / 3)
    interpolation: _Interpolation = InterpolationMode.BILINEAR
    antialias: bool | None = True


@dataclass(frozen=True, eq=False)
class ScaleJitter(Transform, row="scale-jitter"):
    """Resizes to fit inside `target_size` times a random scale, and keeps the aspect ratio.

    As in torchvision, a pair for `target_size` is (width, height).
    """

    target_size: Size
    scale_range: Sequence[float] = (0.1, 2.0)
    interpolation: _Interpolation = InterpolationMode.BILINEAR
    antialias: bool | None = True


class RandomHorizontalFlip(_WithProbability, row="flip"):
    """Mirrors left and right, with probability `p`."""


class RandomVerticalFlip(_WithProbability, row="vertical-flip"):
    """Mirrors top and bottom, with probability `p`."""


@dataclass(frozen=True, eq=False)
class RandomRotation(Transform, row="rotate"):
    """Rotates counter-clockwise, by up to `degrees` either way, or within (lowest, highest)."""

    degrees: _Range
    interpolation: _Interpolation = InterpolationMode.NEAREST
    expand: bool = False
    center: Sequence[float] | None = None
    fill: _Fill = 0


@dataclass(frozen=True, eq=False)
class RandomAffine(Transform, row="affine"):
    """Shears, rotates and scales about the centre, then translates by a fraction of each side."""

    degrees: _Range
    translate: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    shear: _Range | None = None
    interpolation: _Interpolation = InterpolationMode.NEAREST
    fill: _Fill = 0
    center: Sequence[float] | None = None


@dataclass(frozen=True, eq=False)
class Affine(Transform, row="fixed-affine"):
    """torchvision's `functional.affine` as a transform: `translate` is in pixels."""

    angle: float
    translate: Sequence[float] = (0, 0)
    scale: float = 1.0
    shear: Sequence[float] = (0, 0)
    interpolation: _Interpolation = InterpolationMode.NEAREST
    fill: _Fill = 0
    center: Sequence[float] | None = None


@dataclass(frozen=True, eq=False)
class Mosaic(Transform, row="mosaic"):
    """Lays the sample and three others, each after the steps before this, around a random point.

    torchvision has none. `center` bounds that point, as a fraction of each side.
    """

    size: Size | None = None
    p: float = 1.0
    center: Sequence[float] = (0.25, 0.75)
    fill: _Fill = 114


# Detection


@dataclass(frozen=True, eq=False)
class Letterbox(Transform, row="letterbox"):
    """YOLO's: resizes to fit inside `size`, and pads. torchvision has none.

    Without `scaleup`, a small image is only padded. Without `center`, it lies at the top left. With
    a `stride`, whole multiples of that are left out of the padding, so sizes vary with the image.
    """

    size: Size
    interpolation: _Interpolation = InterpolationMode.BILINEAR
    fill: _Fill = 114
    scaleup: bool = True
    center: bool = True
    stride: int | None = None


@dataclass(frozen=True, eq=False)
class RandomShortestSize(Transform, row="random-shortest-size"):
    """Resizes so that the shorter side is one of `min_size`. `max_size` caps the longer side."""

    min_size: int | Sequence[int]
    max_size: int | None = None
    interpolation: _Interpolation = InterpolationMode.BILINEAR
    antialias: bool | None = True


@dataclass(frozen=True, eq=False)
class RandomIoUCrop(Transform, row="random-iou-crop"):
    """SSD's crop, which overlaps a box by a threshold that is drawn from `sampler_options`.

    Boxes whose centres are outside it are dropped. An image with no boxes stays as it is.
    """

    min_scale: float = 0.3
    max_scale: float = 1.0
    min_aspect_ratio: float = 0.5
    max_aspect_ratio: float = 2.0
    sampler_options: Sequence[float] | None = None
    trials: int = 40


@dataclass(frozen=True, eq=False)
class RandomZoomOut(Transform, row="random-zoom-out"):
    """With probability `p`, puts the image at a random place in one `side_range` times as large."""

    fill: _Fill = 0
    side_range: Sequence[float] = (1.0, 4.0)
    p: float = 0.5


@dataclass(frozen=True, eq=False)
class RandomPhotometricDistort(Transform, row="random-photometric-distort"):
    """SSD's four adjustments and a shuffle of the channels, each with probability `p`."""

    brightness: Sequence[float] = (0.875, 1.125)
    contrast: Sequence[float] = (0.5, 1.5)
    saturation: Sequence[float] = (0.5, 1.5)
    hue: Sequence[float] = (-0.05, 0.05)
    p: float = 0.5


@dataclass(frozen=True, eq=False)
class SanitizeBoundingBoxes(Transform, row="sanitize-bounding-boxes"):
    """Drops the boxes that are too small at this step. Their labels always go with them."""

    min_size: float = 1.0
    min_area: float = 1.0
    labels_getter: str = "default"


class ClampBoundingBoxes(Transform):
    """Changes nothing, since every step clips boxes to the image."""

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        return []


@dataclass(frozen=True, eq=False)
class ConvertBoundingBoxFormat(Transform):
    """Changes nothing: `format` must be "XYXY", which boxes always are."""

    format: Any

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        _checks.choice("format", str(getattr(self.format, "value", self.format)).upper(), ("XYXY",))
        return []


# Colour


def _jitter(name: str, value: _Range | None) -> float | None:
    """How far a range reaches from no change."""
    if not isinstance(value, Sequence):
        return value
    (low, high), middle = _checks.interval(name, value), 0 if name == "hue" else 1
    lowest = max(2 * middle - high, 0) if middle else -high
    if abs(low - lowest) > 1e-9:
        raise ValueError(f"{name} must reach equally to both sides of {middle}, not be {value}")
    return high - middle


@dataclass(frozen=True, eq=False)
class ColorJitter(Transform, row="jitter"):
    """The four adjustments by random amounts, in a random order. A range must be symmetric."""

    brightness: _Range | None = None
    contrast: _Range | None = None
    saturation: _Range | None = None
    hue: _Range | None = None

    def _arguments(self) -> dict[str, Any]:
        return {name: _jitter(name, value) for name, value in super()._arguments().items()}


@dataclass(frozen=True, eq=False)
class Grayscale(Transform, row="to-grayscale"):
    """Converts to grey, in one channel or in three equal ones."""

    num_output_channels: int = 1


@dataclass(frozen=True, eq=False)
class RandomGrayscale(Transform, row="grayscale"):
    """Converts to grey with probability `p`, and keeps the number of channels."""

    p: float = 0.1


@dataclass(frozen=True, eq=False)
class GaussianBlur(Transform, row="blur"):
    """Blurs with a random sigma. As in torchvision, a pair for `kernel_size` is (width, height)."""

    kernel_size: Size
    sigma: _Range = (0.1, 2.0)


class RandomInvert(_WithProbability, row="invert"):
    """Inverts the values, with probability `p`."""


@dataclass(frozen=True, eq=False)
class RandomSolarize(Transform, row="solarize"):
    """Inverts the values at or above `threshold`, from 0 to 255, with probability `p`."""

    threshold: float
    p: float = 0.5


@dataclass(frozen=True, eq=False)
class RandomPosterize(Transform, row="posterize"):
    """Keeps the highest `bits` of each value, with probability `p`."""

    bits: int
    p: float = 0.5


class RandomAutocontrast(_WithProbability, row="autocontrast"):
    """Stretches each channel to the whole range, with probability `p`."""


class RandomEqualize(_WithProbability, row="equalize"):
    """Flattens each channel's histogram, with probability `p`."""


@dataclass(frozen=True, eq=False)
class RandomAdjustSharpness(Transform, row="sharpness"):
    """With probability `p`: a factor of 0 smooths, 1 changes nothing, and more sharpens."""

    sharpness_factor: float
    p: float = 0.5


@dataclass(frozen=True, eq=False)
class RandAugment(Transform, row="randaugment"):
    """`num_ops` picks among fourteen operations, each at `magnitude`."""

    num_ops: int = 2
    magnitude: int = 9
    num_magnitude_bins: int = 31
    interpolation: _Interpolation = InterpolationMode.NEAREST
    fill: _Fill = None


@dataclass(frozen=True, eq=False)
class TrivialAugmentWide(Transform, row="trivialaugment"):
    """One pick among fourteen operations, at a random magnitude."""

    num_magnitude_bins: int = 31
    interpolation: _Interpolation = InterpolationMode.NEAREST
    fill: _Fill = None


@dataclass(frozen=True, eq=False)
class AutoAugment(Transform, row="autoaugment"):
    """One of the policy's 25 pairs of operations."""

    policy: AutoAugmentPolicy | str = AutoAugmentPolicy.IMAGENET
    interpolation: _Interpolation = InterpolationMode.NEAREST
    fill: _Fill = None


@dataclass(frozen=True, eq=False)
class AugMix(Transform, row="augmix"):
    """Blends the image with the results of `mixture_width` chains of operations.

    On an image that has a mask, boxes or points, only operations that move no pixel are picked.
    """

    severity: int = 3
    mixture_width: int = 3
    chain_depth: int = -1
    alpha: float = 1.0
    all_ops: bool = True
    interpolation: _Interpolation = InterpolationMode.BILINEAR
    fill: _Fill = None

    def _arguments(self) -> dict[str, Any]:
        return super()._arguments() | ({"chain_depth": None} if self.chain_depth == -1 else {})


@dataclass(frozen=True, eq=False)
class Cutout(Transform, row="cutout"):
    """Fills a rectangle that is centred on a random pixel. torchvision has none."""

    size: Size
    p: float = 1.0
    fill: _Fill = 0


@dataclass(frozen=True, eq=False)
class RandomErasing(Transform, row="erase"):
    """Fills a random rectangle with `value`, or with noise for "random". It takes floats too."""

    p: float = 0.5
    scale: Sequence[float] = (0.02, 0.33)
    ratio: Sequence[float] = (0.3, 3.3)
    value: _Range | str = 0.0
    inplace: bool = False

    def _arguments(self) -> dict[str, Any]:
        is_noise = isinstance(self.value, str) and self.value == "random"
        return super()._arguments() | ({"value": None, "noise": True} if is_noise else {})


# Types and batches


class ToImage(Transform):
    """Makes the image (channels, height, width), for the functions after it."""

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        pipeline.channels_first = True
        return []


class PILToTensor(ToImage):
    """As `ToImage`."""


class ToPureTensor(Transform):
    """Changes nothing, since images are plain arrays already."""

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        return []


class ToTensor(Transform):
    """Gives float32 from 0 to 1. Floats stay as they are."""

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        was_float, pipeline.gives_floats = pipeline.gives_floats, True
        return [] if was_float else [_core.step("to-float", {})]


@dataclass(frozen=True, eq=False)
class ToDtype(ToTensor):
    """`ToDtype(float32, scale=True)` is `ToTensor`, and `ToDtype(uint8)` keeps uint8 as it is.

    With float16 or bfloat16, the steps after it still work in float32, and the result is rounded.
    """

    dtype: Any
    scale: bool = False

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        name = getattr(self.dtype, "__name__", str(self.dtype)).removeprefix("torch.")
        if _checks.choice("dtype", name, ("uint8", "float32", "float16", "bfloat16")) == 0:
            if pipeline.gives_floats:
                raise ValueError("ToDtype cannot go back to uint8 after ToTensor or Normalize")
            pipeline.asks_for_uint8 = True
            return []
        pipeline.float_type = name
        if pipeline.gives_floats:
            return []
        pipeline.gives_floats, pipeline.scales = True, _checks.flag("scale", self.scale)
        return [_core.step("to-float", as_texts({"scale": pipeline.scales}))]


@dataclass(frozen=True, eq=False)
class Normalize(Transform, row="normalize"):
    """Gives float32 `(value / 255 - mean) / std`, whether or not `ToTensor` comes before it.

    A raster of uint16 is divided by 65535, and one of floats by nothing. With `scale=False`, or
    after a `ToDtype` that does not scale, `mean` and `std` are in the image's own units.
    """

    mean: _Range
    std: _Range
    inplace: bool = False
    _: KW_ONLY
    scale: bool = True

    def __post_init__(self) -> None:
        self._step(scale=False)  # Only the steps before it say what the units are.

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        pipeline.gives_floats = True
        return [self._step(_checks.flag("scale", self.scale) and pipeline.scales)]

    def _step(self, scale: bool) -> _core.Step:
        return _core.step(self._row, as_texts(self._arguments() | {"scale": scale}))


@dataclass(frozen=True, eq=False)
class _Mixing(Transform):
    _: KW_ONLY
    alpha: float = 1.0
    num_classes: int | None = None

    def _arguments(self) -> dict[str, Any]:
        return {"alpha": self.alpha}

    def _steps(self, pipeline: Pipeline) -> list[_core.Step]:
        classes = _checks.optional(_checks.integer, "num_classes", self.num_classes, 1)
        pipeline.mixed_classes = classes or pipeline.classes
        return super()._steps(pipeline)


class MixUp(_Mixing, row="mixup"):
    """Blends each image of a batch with the one before it. It comes last.

    Labels become (N, num_classes) weights. By default that is the number of the data's classes.
    Labels that are vectors or reals are mixed as they are.
    """


class CutMix(_Mixing, row="cutmix"):
    """Takes a rectangle of each image, and of its mask, from the one before it. Else as `MixUp`."""
