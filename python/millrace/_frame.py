"""Transforms on one sample, with no loader."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from . import _checks, _core, _instances
from . import _sample_values as values
from ._checks import Array
from ._pipeline import Pipeline
from ._sample_parts import TV_TENSORS, field_names, role_of
from ._step_errors import unwrapping

PipelineMaker = Callable[[Iterable[str]], Pipeline]  # From the names of a sample's fields.


def transformed(
    make: PipelineMaker,
    sample: Any,
    seed: int,
    mask_fill: int | None,
    max_value: int | None,
    flip_pairs: list[list[int]] | None,
) -> Any:
    """`sample`, in the same structure, with its image and targets transformed."""
    is_sequence = isinstance(sample, tuple | list)
    items = list(sample) if is_sequence else [sample]
    keyed = [_keyed(item, is_first=at == 0) for at, item in enumerate(items)]
    parts = {key: value for each in keyed for key, value in each.items()}
    if len(parts) != sum(map(len, keyed)):
        raise ValueError("give one image, and at most one mask, set of boxes and set of labels")
    if parts and all(type(value).__name__ in TV_TENSORS for value in parts.values()):
        parts["image"] = _blank_image(next(iter(parts.values())))
    names = field_names(parts, None, None)
    moved = _moved(
        make, {names[key]: parts[key] for key in parts}, seed, mask_fill, max_value, flip_pairs
    )
    results = [
        {key: moved[names[key]] for key in each} if each is item else moved[names[next(iter(each))]]
        for item, each in zip(items, keyed, strict=True)
    ]
    return tuple(results) if is_sequence else results[0]


def _keyed(item: Any, is_first: bool) -> Mapping[str, Any]:
    if isinstance(item, Mapping) and not values.is_picture(item):
        return item
    role = TV_TENSORS.get(type(item).__name__, "image") if is_first else role_of(item)
    return {"labels" if role == "label" else role: item}


def _blank_image(target: Any) -> Array:
    """For one of torchvision's targets that comes alone."""
    size = getattr(target, "canvas_size", None) or values.mask_indices(target).shape
    return np.zeros((*size, 3), np.uint8)


def _moved(
    make: PipelineMaker,
    fields: dict[str, Any],
    seed: int,
    mask_fill: int | None,
    max_value: int | None,
    flip_pairs: list[list[int]] | None,
) -> dict[str, Any]:
    steps = make(fields)
    if steps.has_views or steps.mixed_classes is not None:
        raise TypeError("Views, MixUp and CutMix work on batches, so they need a Loader")
    if steps.float_type == "bfloat16":
        raise TypeError('NumPy has no bfloat16, so it needs a Loader with tensors="torch"')
    source = values.image(fields["image"])
    mask = _Mask(fields["mask"], mask_fill) if "mask" in fields else None
    given = {
        name: values.numbers(name, fields.get(name, []), np.dtype(float), (None, width))
        for name, width in (("boxes", 4), ("points", 2))
    }
    if (given["boxes"][:, 2:] < given["boxes"][:, :2]).any():
        raise ValueError("each box must be left, top, right and bottom")
    box_masks = (
        _instances.packed_masks(fields["box_masks"], source) if "box_masks" in fields else None
    )
    keypoints = fields.get("box_keypoints", np.zeros((0, 0, 3)))
    _, joints, numbers = _checks.array("keypoints", keypoints).shape
    image, targets = unwrapping(
        _core.to_floats if steps.gives_floats else _core.to_levels,
        steps.views[0],
        source,
        {
            **given,
            "seed": seed,
            "max_value": max_value,
            "points_are_indices": _instances.has_keypoints_tensor(fields),
            "box_masks": box_masks,
            "box_keypoints": _instances.keypoints(keypoints, joints),
            "flip_pairs": flip_pairs,
            "mask": mask and mask.indices,
            "mask_fill": mask.fill if mask else 0,
        },
    )
    for name in fields.keys() - {"image", "mask", "boxes", "points", "box_masks", "box_keypoints"}:
        if _is_left_behind(fields[name], targets["source_size"], bool(targets["moved"])):
            raise ValueError(f'"{name}" is a second image: transform it alone, with the same seed')
    image = image.astype(steps.float_type, copy=False) if steps.gives_floats else image
    channels_first = steps.channels_first or steps.gives_floats
    moved = {"image": image.transpose(2, 0, 1).copy() if channels_first else image}
    moved |= {name: targets[name].astype(np.float32) for name in given if name in fields}
    if (form := _instances.box_format_of(fields.get("boxes"))) in _instances.ROTATED_FORMATS:
        raise ValueError(f"{form} boxes would lose their angle: convert them to XYXY first")
    if form != "XYXY":
        moved["boxes"] = _instances.converted_boxes(moved["boxes"], "XYXY", form).astype(np.float32)
    if box_masks is not None:
        moved["box_masks"] = targets["box_masks"].astype(
            _checks.array("masks", fields["box_masks"]).dtype
        )
    if "box_keypoints" in fields:
        rows = targets["box_keypoints"].reshape(len(targets["rows"]), joints, 3)
        moved["box_keypoints"] = (
            rows if numbers == 3 else np.where(rows[..., 2:], rows[..., :2], np.nan)
        )
    if mask:
        moved["mask"] = mask.as_given(targets["mask"])
    for name in ("box_labels", "box_crowd"):
        if "boxes" in fields and (each := _checks.array(name, fields.get(name))).ndim != 0:
            if len(each) != len(given["boxes"]):
                raise ValueError(f"there are {len(given['boxes'])} boxes but {len(each)} {name}")
            moved[name] = each[targets["rows"]]
    return fields | moved


def _is_left_behind(value: Any, size: tuple[int, ...], pixels_moved: bool) -> bool:
    """Whether torchvision would have transformed it, or it no longer lines up with the image."""
    if values.is_pillow(value):
        return pixels_moved and value.size[::-1] == size
    shape = tuple(getattr(value, "shape", ()))
    lines_up = len(shape) in (2, 3) and size in (shape[:2], shape[-2:])
    return type(value).__name__ in ("Image", "Video") or (pixels_moved and lines_up)


class _Mask:
    """A mask as the library takes it, and its index of padding."""

    def __init__(self, value: Any, fill: int | None) -> None:
        stored = values.mask(value)
        decoded = _core.decode_mask(stored) if isinstance(stored, bytes) else value
        self._given = _checks.array("a mask", decoded)
        self.indices = values.mask_indices(self._given).astype(np.uint16, order="C")
        self._is_unsettled = (
            fill is None and self._given.dtype != np.uint16 and int(self.indices.max()) > 255
        )
        is_wide = self._is_unsettled or self._given.dtype == np.uint16
        self.fill = _core.fill_of_lone_mask(self.indices, is_wide) if fill is None else fill

    def as_given(self, moved: Array) -> Array:
        """With the axes and, if that holds the padding, the type that it came with."""
        if self._is_unsettled and moved.max() == self.fill > self.indices.max():
            raise ValueError("the mask has indices over 255, so 255 cannot pad it: give mask_fill")
        dtype = self._given.dtype
        if (moved.astype(dtype) != moved).any():
            dtype = np.promote_types(dtype, np.min_scalar_type(self.fill))
        if self._given.ndim == 3:
            moved = moved[:, :, None] if self._given.shape[2] == 1 else moved[None]
        return moved.astype(dtype)
