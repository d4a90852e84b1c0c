"""torchvision's arguments, as the text that the library's registry of steps reads and checks."""

import enum
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from . import _checks


class InterpolationMode(enum.Enum):
    """torchvision's own, and Pillow's numbers, are accepted too."""

    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"


class AutoAugmentPolicy(enum.Enum):
    """The dataset on which a policy was searched for. torchvision's own is accepted too."""

    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


FILTERS = {0: "nearest", 2: "bilinear", 3: "bicubic", "nearest-exact": "nearest"}
# The library has no such parameters: these values say what it does anyway.
IMPLIED = {"antialias": (True, None), "inplace": (False, True), "labels_getter": ("default",)}
SIZES = ("size", "target_size", "kernel_size")


def filter_name(interpolation: Any) -> str:
    value = getattr(interpolation, "value", interpolation)
    return FILTERS.get(value, str(value))


def filter_of(interpolation: Any) -> int:
    """The position in the library's enum."""
    return _checks.choice(
        "interpolation", filter_name(interpolation), ("bilinear", "bicubic", "nearest")
    )


def as_texts(arguments: Mapping[str, Any]) -> dict[str, str]:
    for name in IMPLIED.keys() & arguments.keys():
        if arguments[name] not in IMPLIED[name]:
            raise ValueError(
                f"{name}={arguments[name]!r} is not supported, only {IMPLIED[name][0]!r}"
            )
    return {
        name: _text(name, value)
        for name, value in arguments.items()
        if value is not None and name not in IMPLIED
    }


def _text(name: str, value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value  # Of an array or a tensor.
    if name == "interpolation":
        return filter_name(value)
    if name in ("padding_mode", "policy"):
        return str(getattr(value, "value", value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Real):
        return str(value) if isinstance(value, int) else repr(float(value))
    if name == "fill" and isinstance(value, Mapping):
        raise TypeError("fill is the image's colour alone: the masks' is mask_fill")
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        raise _checks.wrong_type(name, "a number or a list of numbers", value)
    parts = [_text(name, each) for each in value]
    # torchvision's `size` is (height, width), but `target_size` and `kernel_size` are the reverse.
    return ("x" if name in SIZES else ",").join(parts[::-1] if name == "size" else parts)
