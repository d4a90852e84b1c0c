"""The parts of a sample in Python, as the values that a record stores. Each result is a copy."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _checks, _instances
from ._checks import Array


def is_pillow(value: Any) -> bool:
    return hasattr(value, "getbands")


def is_picture(value: Any) -> bool:
    """Whether it can only be an image: Pillow's, or Hugging Face's {"bytes": ..., "path": ...}."""
    return is_pillow(value) or (isinstance(value, Mapping) and set(value) == {"bytes", "path"})


def _content(value: Any) -> Any:
    if isinstance(value, Mapping) and is_picture(value):
        return value["bytes"] if value["bytes"] is not None else value["path"]
    return value


def is_null(value: Any) -> bool:
    return _content(value) is None


def file_of(value: Any) -> str | os.PathLike[str] | None:
    """The file from which an image is read, if any."""
    value = getattr(value, "filename", None) if is_pillow(value) else _content(value)
    return value if isinstance(value, str | os.PathLike) and value else None


def _file_bytes(value: Any) -> bytes | None:
    value = _content(value)
    if isinstance(value, str | os.PathLike):
        return Path(value).read_bytes()
    return bytes(value) if isinstance(value, bytes | bytearray | memoryview) else None


def _as_png(picture: Any) -> bytes:
    """Pillow's 16 bits go to the library whole, which knows how to narrow them."""
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(np.asarray(picture).astype("<u2")).save(file, "PNG", compress_level=1)
    return file.getvalue()


def image(value: Any) -> bytes | Array:
    """An image file, or uint8 pixels as (height, width, channels)."""
    if (contents := _file_bytes(value)) is not None:
        return contents
    if is_pillow(value):
        if value.mode.startswith("I;16"):
            return _as_png(value)
        if value.mode not in ("L", "RGB", "I", "F"):
            value = value.convert("L" if value.mode in ("1", "LA") else "RGB")
    pixels = _checks.array("an image", value)
    if pixels.dtype.kind not in "biuf":
        raise _checks.wrong_type("an image", "a Pillow image, an array, bytes or a path", value)
    if pixels.dtype != np.uint8:
        raise TypeError(
            f"an image must be uint8, not {pixels.dtype}: ToTensor belongs in the Loader, and "
            'deeper data need rasters=["image"]'
        )
    if pixels.ndim == 2:
        pixels = pixels[:, :, None]
    elif pixels.ndim == 3 and pixels.shape[0] in (1, 3, 4):
        is_torch = hasattr(value, "detach")
        if is_torch or pixels.shape[2] not in (1, 3, 4):
            pixels = pixels.transpose(1, 2, 0)
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or pixels.size == 0:
        raise ValueError(
            f"an image must be (height, width, 1, 3 or 4), not {pixels.shape}: other bands need "
            'rasters=["image"]'
        )
    return pixels.copy()


def raster(value: Any) -> bytes:
    """An image file, or an array as a .npy file."""
    if (contents := _file_bytes(value)) is not None:
        return contents
    if is_pillow(value) and value.mode in ("P", "CMYK", "YCbCr"):
        value = value.convert("RGB")
    values = _checks.array("a raster", value)
    if values.dtype.kind not in "biuf":
        raise _checks.wrong_type("a raster", "a Pillow image, an array, bytes or a path", value)
    file = io.BytesIO()
    np.save(file, values.astype(values.dtype.newbyteorder("<"), copy=False))
    return file.getvalue()


def mask(value: Any) -> bytes | Array:
    """A PNG or TIFF file, or uint8 or uint16 indices as (height, width, 1)."""
    if (contents := _file_bytes(value)) is not None:
        return contents
    indices = mask_indices(value)
    wide = indices.max() > 255 or indices.dtype == np.uint16
    return indices[:, :, None].astype(np.uint16 if wide else np.uint8, order="C")


def mask_indices(value: Any) -> Array:
    """A view of an array's, as (height, width)."""
    indices = _checks.array("a mask", value)
    if indices.dtype.kind not in "biu":
        raise TypeError(f"a mask must hold integers, not {indices.dtype}")
    if indices.ndim == 3 and 1 in (indices.shape[0], indices.shape[2]):
        indices = indices[:, :, 0] if indices.shape[2] == 1 else indices[0]
    if indices.ndim != 2 or indices.size == 0:
        raise ValueError(f"a mask must be (height, width), an index each, not {indices.shape}")
    low, high = int(indices.min()), int(indices.max())
    if low < 0 or high > 65535:
        raise ValueError(
            f"a mask's indices must be from 0 to 65535, not {low if low < 0 else high}"
        )
    return indices


def numbers(name: str, value: Any, dtype: np.dtype[Any], shape: tuple[int | None, ...]) -> Array:
    """An array of that type and shape, in which None is any extent."""
    if (form := _instances.box_format_of(value)) != "XYXY":
        value = _instances.converted_boxes(value, form, "XYXY")
    values = _checks.array(name, value)
    if values.size == 0 and shape[0] is None:
        return np.zeros((0, *(extent or 0 for extent in shape[1:])), dtype)
    kinds = "biuf" if dtype.kind == "f" else "biu"
    if values.dtype.kind not in kinds:
        raise TypeError(f'"{name}" must hold {dtype}, not {values.dtype}')
    if values.ndim != len(shape) or any(
        extent not in (None, found) for extent, found in zip(shape, values.shape, strict=True)
    ):
        wanted = str(shape).replace("None", "N")
        raise ValueError(f'"{name}" must have the shape {wanted}, not {values.shape}')
    converted = values.astype(dtype)
    if dtype.kind != "f" and (converted != values).any():
        raise ValueError(f'"{name}" has a value that {dtype} cannot hold')
    return converted


def plain(value: Any) -> Any:
    """A Python number for one of NumPy or PyTorch, and anything else as it is."""
    return value.item() if getattr(value, "ndim", None) == 0 else value
