"""Checks of arguments, which raise a TypeError or ValueError that names the argument."""

import math
import numbers
import operator
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Array: TypeAlias = NDArray[Any]
PathLike = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Size = int | Sequence[int]

DECODERS = ("builtin", "stb", "turbo")
LARGEST = 2**63 - 1
LARGEST_SIDE = 2**31 - 1


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def optional(check: Callable[..., T], name: str, value: object, *limits: Any) -> T | None:
    return None if value is None else check(name, value, *limits)


def integer(name: str, value: Any, least: int = 0, most: int = LARGEST) -> int:
    try:
        number = operator.index(None if isinstance(value, bool) else value)  # type: ignore[arg-type]
    except TypeError:
        raise wrong_type(name, "an integer", value) from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most}"
        raise ValueError(f"{name} must be {bound}, not {number}")
    return number


def real(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    if not (math.isfinite(value) and least <= float(value) <= most):
        bounds = f" from {least:g} to {most:g}" if math.isfinite(least) else ""
        raise ValueError(f"{name} must be a finite number{bounds}, not {value}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    value.encode()  # A lone surrogate is a ValueError.
    return value


def raw_text(name: str, value: object) -> bytes:
    """Text that may have come from a file's name, which need not be UTF-8."""
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    return value.encode(errors="surrogateescape")


def choice(name: str, value: object, choices: Sequence[str]) -> int:
    """The position of `value` among `choices`."""
    if text(name, value) not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def path(name: str, value: Any) -> bytes:
    if not is_path(value):
        raise wrong_type(name, "a path", value)
    encoded = os.fsencode(value)
    if not encoded or b"\0" in encoded:
        raise ValueError(f"{name} must be a path, not {value!r:.80}")
    return os.path.expanduser(encoded)  # noqa: PTH111


def items(name: str, value: Any, check: Callable[..., T], *limits: Any) -> list[T]:
    if is_path(value) or not isinstance(value, Iterable):
        raise wrong_type(name, "a list", value)
    listed = value.tolist() if hasattr(value, "tolist") else value  # Of an array or a tensor.
    return [check(name, each, *limits) for each in listed]


def names(name: str, value: Any) -> list[str]:
    """From None, one name, or several."""
    return [] if value is None else items(name, [value] if isinstance(value, str) else value, text)


def size(name: str, value: Any) -> list[int]:
    """Height and width, from both or from one."""
    many = isinstance(value, Iterable) and not is_path(value) and getattr(value, "ndim", 1) != 0
    limits = 1, LARGEST_SIDE
    sides = items(name, value, integer, *limits) if many else [integer(name, value, *limits)]
    if len(sides) not in (1, 2):
        raise ValueError(f"{name} must have 1 or 2 values, not {len(sides)}")
    return [sides[0], sides[-1]]


def interval(name: str, value: object) -> list[float]:
    ends = items(name, value, real)
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"{name} must be (lowest, highest), not {value}")
    return ends


def channels(value: object) -> int:
    count = integer("channels", value)
    if count not in (1, 3):
        raise ValueError(f"channels must be 1 or 3, not {count}")
    return count


def array(name: str, value: Any) -> Array:
    """NumPy's view of an array of any library, or a copy if it has gaps."""
    if not isinstance(value, np.ndarray):
        try:
            value = np.asarray(value.detach() if hasattr(value, "detach") else value)
        except (TypeError, ValueError, RuntimeError) as error:
            raise TypeError(f"{name} must be an array in the CPU's memory: {error}") from None
    flags = value.flags
    result: Array = value if flags.c_contiguous and flags.aligned else value.copy()
    return result


def indices(name: str, value: Any, count: int) -> Array:
    """Positions among `count` samples, as uint64."""
    found = array(name, value)
    if found.ndim != 1 or (found.size and found.dtype.kind not in "iu"):
        raise TypeError(f"{name} must be a list of integers")
    if found.size and not 0 <= found.min() <= found.max() < count:
        bad = found.min() if found.min() < 0 else found.max()
        raise ValueError(f"there is no sample {bad} in the dataset, which has {count}")
    return found.astype(np.uint64)
