"""Which part of a sample in Python is its image, its label, its mask and so on."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _checks, _core
from . import _sample_values as values
from ._dataset import Sample
from ._instances import instance_fields
from ._objects import are_objects

BESIDE_BOXES = {"labels": "box_labels", "iscrowd": "box_crowd"}  # torchvision's names.
TV_TENSORS = {"BoundingBoxes": "boxes", "Mask": "mask", "KeyPoints": "points"}
# These have several layouts in the wild, so they can neither be moved nor safely be left behind.
UNCLEAR = {"bbox": "boxes", "bboxes": "boxes", "keypoints": "points", "landmarks": "points"}


def parts_of(sample: Any, target_key: str | None = None) -> Mapping[str, Any]:
    """`target_key` is for the second of a pair, which by default goes by what it holds."""
    if isinstance(sample, Sample):
        return sample.fields
    if isinstance(sample, Mapping) and not values.is_picture(sample):
        return sample
    if not isinstance(sample, tuple | list):
        return {"image": sample}
    if len(sample) not in (1, 2):
        raise ValueError(f"it has {len(sample)} parts: give (image, target), or a dict of them")
    if len(sample) == 1 or sample[1] is None:
        return {"image": sample[0]}
    image, target = sample
    if isinstance(target, Mapping) and not values.is_picture(target):
        return {"image": image, **target}
    key = target_key or ("objects" if are_objects(target) else role_of(target))
    return {"image": image, key: target}


def role_of(target: Any) -> str:
    """Of a target that has no key."""
    return TV_TENSORS.get(type(target).__name__, "mask" if _is_mask(target) else "label")


def _typed_targets(first: Mapping[str, Any]) -> dict[str, str]:
    """The role of each value that torchvision would move, whatever its key."""
    roles: dict[str, str] = {}
    for key, value in first.items():
        if role := TV_TENSORS.get(type(value).__name__):
            if role in roles.values() or (role in first and role != key):
                raise ValueError(f'"{key}" is a second "{role}", and only one follows the image')
            roles[key] = role
        elif role := UNCLEAR.get(key):
            layout = "left, top, right and bottom" if role == "boxes" else "x and y"
            beside = '; beside "boxes" it may be (N, K, 3)' if key == "keypoints" else ""
            raise ValueError(
                f'"{key}" would not follow the image: call it "{role}", with rows of {layout} in '
                f"pixels, or give it another name to keep it as it is{beside}"
            )
    return roles


def _is_mask(target: Any) -> bool:
    if isinstance(target, str | os.PathLike):
        return _core.has_image_extension(os.fsencode(target))
    return values.is_picture(target) or isinstance(target, bytes) or getattr(target, "ndim", 0) > 1


def field_names(
    first: Mapping[str, Any],
    image: str | None,
    label: str | None,
    mask: str | None = None,
    still: Sequence[str] = (),
    rasters: Sequence[str] = (),
) -> dict[str, str]:
    """The field for each of a sample's keys. The arguments are the keys that the user named."""
    has_label = label != "none"
    label = label if has_label else None
    for key in (image, label, mask, *still, *rasters):
        if key is not None and key not in first:
            raise ValueError(f'it has no "{key}", only {", ".join(map(repr, first))}')
    pictures = [key for key, value in first.items() if values.is_picture(value)]
    pictures.sort(
        key=lambda key: (key == mask or _core.find_mask_name([str(key)]) == 0, key in rasters)
    )
    image = image or next(
        (key for key in [*_core.image_keys, *pictures, *rasters] if key in first), None
    )
    if image is None:
        raise ValueError(f"which of {', '.join(map(repr, first))} is the image? Give image_field")
    moving = {key: value for key, value in first.items() if key not in (*still, *rasters)}
    renamed = instance_fields({key: value for key, value in moving.items() if key != mask})
    moving = {key: value for key, value in moving.items() if key not in renamed}
    renamed |= {image: "image"} | _typed_targets(moving)
    renamed |= {mask: "mask"} if mask else {}
    renamed |= BESIDE_BOXES if "boxes" in [*first, *renamed.values()] else {}
    free = [key for key in moving if key not in renamed]
    if label := label or next((key for key in _core.label_keys if key in free and has_label), None):
        renamed[label] = (
            "mask"
            if _is_mask(first[label]) and "mask" not in (*first, *renamed.values())
            else "label"
        )
    masks = [str(key) for key in free if key == "masks" or _is_mask(first[key])]
    if "mask" not in renamed.values() and (at := _core.find_mask_name(masks)) is not None:
        renamed[masks[at]] = "mask"
    taken = {name for key, name in renamed.items() if key in first} | {"label"}
    kept = {key: f"other_{key}" if key in taken else _checks.text("a key", key) for key in first}
    return {image: "image"} | {key: renamed.get(key, kept[key]) for key in first}
