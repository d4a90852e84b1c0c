"""Samples in Python, as the rows of a record file. The first sample decides the fields."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from . import _checks, _tables
from . import _sample_values as values
from ._dataset import Sample

IMAGE_NAMES = ("image", "img", "pixel_values", "jpg", "jpeg", "png", "webp")
LABEL_NAMES = ("label", "labels", "target", "class", "cls", "fine_label")
MASK_NAMES = ("mask", "masks", "annotation", "segmentation")
BESIDE_BOXES = {"labels": "box_labels", "iscrowd": "box_crowd"}  # torchvision's names.
TV_TENSORS = {"BoundingBoxes": "boxes", "Mask": "mask", "KeyPoints": "points"}
# These have several layouts in the wild, so they can neither be moved nor safely be left behind.
UNCLEAR = {"bbox": "boxes", "bboxes": "boxes", "keypoints": "points", "landmarks": "points"}
ROLES = {
    "boxes": ("float32", (None, 4)),
    "box_labels": ("int64", (None,)),
    "box_crowd": ("uint8", (None,)),
    "points": ("float32", (None, 2)),
}
# Rows cross to the library in runs, which end at any of these.
RUN_ROWS, RUN_BYTES, RUN_SECONDS = 256, 16 << 20, 0.05


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    convert: Callable[[Any], Any]
    element: str = "uint8"
    shape: tuple[int | None, ...] = ()


def _iterate(source: Any) -> Iterator[Any]:
    if isinstance(source, Mapping):
        raise TypeError(f"source is a mapping: choose one of {', '.join(map(repr, source))}")
    if getattr(source, "ndim", 0) == 3 and source.shape[2] in (3, 4):
        raise ValueError(
            "source looks like one image: give a list, or (N, height, width, channels)"
        )
    if isinstance(source, Iterable):
        return iter(source)
    if not hasattr(source, "__getitem__"):
        raise _checks.wrong_type("source", "a path, a Dataset, or an iterable of samples", source)
    # Many a torch Dataset raises no IndexError at its end.
    if hasattr(source, "__len__"):
        return (source[at] for at in range(len(source)))
    return (sample for sample in source)


def _parts(sample: Any) -> Mapping[str, Any]:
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
    role = TV_TENSORS.get(type(target).__name__, "mask" if _is_mask(target) else "label")
    return {"image": image, role: target}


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
            raise ValueError(
                f'"{key}" would not follow the image: call it "{role}", with rows of {layout} in '
                "pixels, or give it another name to keep it as it is"
            )
    return roles


def _is_mask(target: Any) -> bool:
    return values.is_picture(target) or isinstance(target, bytes) or getattr(target, "ndim", 0) > 1


def _names(first: Mapping[str, Any], image: str | None, label: str | None) -> dict[str, str]:
    """The field for each of a sample's keys."""
    for key in (image, label):
        if key is not None and key not in first:
            raise ValueError(f'it has no "{key}", only {", ".join(map(repr, first))}')
    pictures = [key for key, value in first.items() if values.is_picture(value)]
    image = image or next((key for key in [*IMAGE_NAMES, *pictures] if key in first), None)
    if image is None:
        raise ValueError(f"which of {', '.join(map(repr, first))} is the image? Give image_field")
    renamed = {image: "image"} | _typed_targets(first)
    renamed |= BESIDE_BOXES if "boxes" in [*first, *renamed.values()] else {}
    free = [key for key in first if key not in renamed]
    if label := label or next((key for key in LABEL_NAMES if key in free), None):
        renamed[label] = "mask" if _is_mask(first[label]) and "mask" not in first else "label"
    masks = [key for key in MASK_NAMES if key in free and _is_mask(first[key])]
    if masks and "mask" not in renamed.values():
        renamed[masks[0]] = "mask"
    taken = {name for key, name in renamed.items() if key in first}
    kept = {key: f"other_{key}" if key in taken else _checks.text("a key", key) for key in first}
    return {image: "image"} | {key: renamed.get(key, kept[key]) for key in first}


def _array_field(name: str, element: str, shape: tuple[int | None, ...]) -> Field:
    dtype = np.dtype(element)
    return Field(name, "array", lambda v: values.numbers(name, v, dtype, shape), element, shape)


def _label_field(classes: list[str] | None) -> Field:
    numbers = {name: number for number, name in enumerate(classes or [])}

    def convert(value: Any) -> int:
        value = values.plain(value)
        if isinstance(value, str):
            if value not in numbers:
                cure = "is not among the classes" if classes else "is a name: give `classes`"
                raise ValueError(f"the label {value!r} {cure}")
            return numbers[value]
        number = _integer("the label", value)
        if classes and number >= len(classes):
            raise ValueError(f"the label is {number}, but there are {len(classes)} classes")
        return number

    return Field("label", "integer", convert)


def _integer(name: str, value: Any) -> int:
    value = values.plain(value)
    return _checks.integer(name, int(value) if isinstance(value, bool) else value, -(2**63))


def _typed(name: str, kind: type | tuple[type, ...], value: Any) -> Any:
    value = values.plain(value)
    if not isinstance(value, kind):
        raise _checks.wrong_type(f'"{name}"', "of the same type as in the first sample", value)
    return value


def _field(name: str, example: Any, classes: list[str] | None, has_boxes: bool) -> Field:
    if name == "mask":
        return Field(name, "image", values.mask)
    if name == "image" or values.is_picture(example):
        return Field(name, "image", values.image)
    if name in ROLES:
        return _array_field(name, *ROLES[name])
    example = values.plain(example)
    if name == "label" and isinstance(example, int | str):
        return _label_field(classes)
    if isinstance(example, int):
        return Field(name, "integer", lambda v: _integer(f'"{name}"', v))
    if isinstance(example, float):
        return Field(name, "real", lambda v: float(_typed(name, (int, float), v)))
    if isinstance(example, str):
        return Field(name, "text", lambda v: _typed(name, str, v).encode(errors="surrogateescape"))
    if isinstance(example, bytes):
        return Field(name, "bytes", lambda v: _typed(name, bytes, v))
    found = _checks.array(f'"{name}"', example)
    if found.dtype.kind not in "biuf":
        kind = type(example).__name__
        raise TypeError(f'"{name}" is a {kind} that no field can hold: convert it or leave it out')
    varies = has_boxes or isinstance(example, list)
    return _array_field(name, found.dtype.name, (None, *found.shape[1:]) if varies else found.shape)


class Rows:
    """Reads the first sample at once, and the rest as `take` is called."""

    def __init__(
        self, source: Any, classes: list[str] | None, image: str | None, label: str | None
    ) -> None:
        table = _tables.as_table(source)
        samples = _iterate(source) if table is None else _tables.rows_of(table)
        counted = source if table is None else table
        self.expected = len(counted) if isinstance(counted, Sized) else 0
        self._taken = 0
        try:
            first = next(samples)
        except StopIteration:
            raise ValueError("there are no samples to prepare") from None
        self._samples = chain([first], samples)
        self.classes = classes
        self._fields: dict[str, Field] = {}
        self._naming_sample(lambda: self._learn(_parts(first), counted, image, label))

    def _learn(
        self, first: Mapping[str, Any], source: Any, image: str | None, label: str | None
    ) -> None:
        names = _names(first, image, label)
        column = next((key for key, name in names.items() if name == "label"), "")
        own = _tables.class_names(source, column) or getattr(source, "classes", None)
        own = own or getattr((getattr(source, "features", None) or {}).get(column), "names", None)
        own = [str(name) for name in own] if isinstance(own, list | tuple) else None
        if own and self.classes and own != self.classes:
            raise ValueError("the source has classes of its own, which differ from `classes`")
        self.classes = self.classes or own
        for key, name in names.items():
            self._fields[key] = _field(name, first[key], self.classes, "boxes" in names.values())

    @property
    def fields(self) -> list[tuple[str, str, str, tuple[int | None, ...]]]:
        return [(each.name, each.kind, each.element, each.shape) for each in self._fields.values()]

    def take(self) -> list[list[Any]]:
        """The next run of rows, which is empty at the end."""
        rows, size, due = [], 0, time.monotonic() + RUN_SECONDS
        for sample in self._samples:
            rows.append(self._naming_sample(self._row, sample))
            self._taken += 1
            size += sum(len(v) if type(v) is bytes else getattr(v, "nbytes", 8) for v in rows[-1])
            if len(rows) == RUN_ROWS or size > RUN_BYTES or time.monotonic() > due:
                break
        return rows

    def _row(self, sample: Any) -> list[Any]:
        parts = _parts(sample)
        if parts.keys() != self._fields.keys():
            raise ValueError(f"it has {list(parts)}, but the first sample has {list(self._fields)}")
        return [field.convert(parts[key]) for key, field in self._fields.items()]

    def _naming_sample(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"sample {self._taken}: {error}") from error.__cause__
