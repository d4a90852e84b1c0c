"""The masks and keypoints of a sample's boxes, in the forms that Python's datasets give them."""

from collections.abc import Mapping
from importlib import import_module
from numbers import Real
from typing import Any

import numpy as np

from . import _checks, _core
from ._checks import Array

ROTATED_FORMATS = ("XYWHR", "CXCYWHR", "XYXYXYXY")


class Outlines(list[Any]):
    """For each box, COCO's polygons or run lengths."""


def rank_of(value: Any) -> int:
    """Of an array, or of nested lists by their first items."""
    if isinstance(value, list | tuple):
        return 1 + (rank_of(value[0]) if value else 0)
    return int(getattr(value, "ndim", 0))


def instance_fields(sample: Mapping[str, Any]) -> dict[str, str]:
    """The keys that hold a mask or keypoints for each box, and their fields."""
    kinds = {key: type(value).__name__ for key, value in sample.items()}
    boxes = next((key for key in sample if key == "boxes" or kinds[key] == "BoundingBoxes"), None)
    if boxes is None:
        return {}
    fields: dict[str, str] = {}
    for key, value in sample.items():
        if key in ("box_masks", "box_keypoints"):
            fields[key] = key
        elif rank_of(value) != 3:
            continue
        elif key == "keypoints" or kinds[key] == "KeyPoints":
            fields[key] = "box_keypoints"
        elif key == "masks" or kinds[key] == "Mask":
            may_be_one = key == "masks" and len(sample[boxes]) == 1
            if not _is_index_mask(_checks.array(key, value), may_be_one):
                fields[key] = "box_masks"
    if len(set(fields.values())) != len(fields):
        raise ValueError(f"of {', '.join(map(repr, fields))}, two have one role: leave one `still`")
    return fields


def _is_index_mask(masks: Array, may_be_one_instance: bool) -> bool:
    """Whether three axes are one mask of class indices, with an axis of channels."""
    if len(masks) != 1:
        return bool(masks.shape[2] == 1)
    is_binary = any(np.isin(masks, (0, value)).all() for value in (1, 255))
    return not (may_be_one_instance and is_binary)


def packed_masks(value: Any, image: bytes | Array) -> bytes:
    """The value of "box_masks", from (N, H, W) or from `Outlines` in `image`."""
    if isinstance(value, Outlines):
        return _core.pack_masks([_outline(each) for each in value], *size_of(image))
    masks = _checks.array("masks", value)
    if masks.size == 0:
        return _core.pack_masks([], 0, 0)
    if masks.ndim != 3 or masks.dtype.kind not in "biuf":
        raise ValueError(
            f"masks must be numbers of the shape (N, height, width), not {masks.shape}"
        )
    if masks.dtype.kind == "f" and not np.isin(masks, (0, 1)).all():
        raise ValueError("masks of floats must hold only 0 and 1")
    flags = masks if masks.dtype.itemsize == 1 else masks != 0
    return _core.pack_masks(list(np.ascontiguousarray(flags).view(np.uint8)), *masks.shape[1:])


def size_of(image: bytes | Array) -> tuple[int, int]:
    """The height and width of a file or of pixels."""
    return _core.size_of_image(image) if isinstance(image, bytes) else (len(image), image.shape[1])


def _outline(given: Any) -> Any:
    try:
        if not isinstance(given, Mapping):
            parts = [] if given is None else list(given)
            parts = [parts] if parts and isinstance(parts[0], Real) else parts
            return [[float(number) for number in part] for part in parts if len(part) != 0]
        height, width = (_checks.integer("a side", side) for side in given["size"])
        counts = given["counts"]
        if isinstance(counts, bytes | str):
            return height, width, counts if isinstance(counts, str) else counts.decode("latin-1")
        return height, width, [_checks.integer("a run", run, 0, 2**32 - 1) for run in counts]
    except (KeyError, TypeError) as error:
        raise ValueError(f"a segmentation is neither polygons nor run lengths: {error}") from None


def keypoints(value: Any, joints: int) -> Array:
    """float32, (N, joints, 3). Keypoints that come with no visibility are visible, unless NaN."""
    if isinstance(value, list) and (counts := {len(each) for each in value} - {joints}):
        raise ValueError(f"a box has {min(counts)} keypoints, but the first has {joints}")
    if isinstance(value, list) and len({len(row) for each in value for row in each}) > 1:
        raise ValueError("each keypoint must be x, y and visibility")
    rows = _checks.array("keypoints", value)
    if rows.size == 0 and len(rows) == 0:
        return np.zeros((0, joints, 3), np.float32)
    if rows.shape[1:] not in ((joints, 2), (joints, 3)):
        raise ValueError(f"keypoints must have the shape (N, {joints}, 3), not {rows.shape}")
    if rows.shape[2] == 2:
        rows = np.dstack([rows, np.full(rows.shape[:2], 2)])
    return rows.astype(np.float32, order="C")


def has_keypoints_tensor(sample: Mapping[str, Any]) -> bool:
    """Whether `sample` has torchvision's KeyPoints, whose positions are pixel indices."""
    return any(type(each).__name__ == "KeyPoints" for each in sample.values())


def box_format_of(boxes: Any) -> str:
    """Of torchvision's BoundingBoxes. Any other boxes are corners."""
    return str(getattr(getattr(boxes, "format", None), "name", "XYXY"))


def converted_boxes(boxes: Any, old: str, new: str) -> Array:
    """Between torchvision's formats. A rotated box gives the upright box around it."""
    torch = import_module("torch")
    convert = import_module("torchvision.transforms.v2.functional").convert_bounding_box_format
    formats = import_module("torchvision.tv_tensors").BoundingBoxFormat
    rows = torch.tensor(_checks.array("boxes", boxes), dtype=torch.float64)
    if old not in ROTATED_FORMATS:
        return np.asarray(convert(rows, formats[old], formats[new]))
    corners = np.asarray(convert(rows, formats[old], formats["XYXYXYXY"])).reshape(-1, 4, 2)
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def flip_pairs(given: Any) -> list[list[int]] | None:
    """Checks the argument `flip_pairs`. "none" gives no pairs."""
    if given is None:
        return None
    if isinstance(given, str):
        _checks.choice("flip_pairs", given, ("none",))
        return []
    pairs = _checks.items(
        "flip_pairs", given, lambda name, pair: _checks.items(name, pair, _checks.integer)
    )
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("flip_pairs must be pairs of positions, such as [(1, 2), (3, 4)]")
    return pairs
