"""Samples in Python, as the rows of a record file. The first sample decides the fields."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from . import _checks, _instances, _objects, _origins, _tables
from . import _sample_values as values
from ._rasters import Raster
from ._sample_parts import field_names, parts_of

ROLES = {
    "boxes": ("float32", (None, 4)),
    "box_labels": ("int64", (None,)),
    "box_crowd": ("uint8", (None,)),
    "points": ("float32", (None, 2)),
}
LEAVE_OUT = "convert it or leave it out, which for a table `columns` does"
# Rows cross to the library in runs, which end at any of these.
RUN_ROWS, RUN_BYTES, RUN_SECONDS = 256, 16 << 20, 0.05


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    convert: Callable[[Any], Any]
    element: str = "uint8"
    shape: tuple[int | None, ...] = ()


class Keys(NamedTuple):
    """The keys of a sample that the user gave a role, or left still."""

    image: str | None
    label: str | None
    mask: str | None
    still: list[str]
    rasters: list[Raster]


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


def _vector_label_field(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Field:
    """Of one shape, so that a batch's labels are one array."""

    def convert(value: Any) -> Any:
        if (found := _checks.array("the label", value).shape) != shape:
            raise ValueError(
                f"its label has the shape {found}, but the first has {shape}: make them alike, or "
                'keep them as a plain field with label_column="none"'
            )
        return values.numbers("label", value, dtype, shape)

    return Field("label", "array", convert, dtype.name, shape)


def _integer(name: str, value: Any) -> int:
    value = values.plain(value)
    return _checks.integer(name, int(value) if isinstance(value, bool) else value, -(2**63))


def _typed(name: str, kind: type | tuple[type, ...], value: Any) -> Any:
    value = values.plain(value)
    if not isinstance(value, kind):
        raise _checks.wrong_type(f'"{name}"', "of the same type as in the first sample", value)
    return value


def _mask(key: str, value: Any) -> Any:
    try:
        return values.mask(value)
    except (TypeError, ValueError) as error:
        raise type(error)(f'{error}; if "{key}" is no mask, give still="{key}"') from None


def _field(name: str, example: Any, classes: list[str] | None, has_boxes: bool) -> Field:
    if name == "image" or values.is_picture(example):
        return Field(name, "image", values.image)
    if name in ROLES:
        return _array_field(name, *ROLES[name])
    if name == "box_masks" and has_boxes:
        return Field(name, "bytes", lambda v: v)  # Packed by the row, which knows the image.
    if name == "box_keypoints" and has_boxes:
        joints = len(example[0]) if len(example) else np.shape(example)[1]
        return Field(
            name,
            "array",
            partial(_instances.keypoints, joints=joints),
            "float32",
            (None, joints, 3),
        )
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
        raise TypeError(f'"{name}" is a {kind} that no field can hold: {LEAVE_OUT}')
    if name == "label" and not has_boxes:
        return _vector_label_field(found.dtype, found.shape)
    varies = has_boxes or isinstance(example, list)
    return _array_field(name, found.dtype.name, (None, *found.shape[1:]) if varies else found.shape)


def _raster_of(given: Raster, name: str, example: Any) -> Raster:
    """Under its field's name, and with the layout that its library has."""
    if values.is_pillow(example):
        return replace(given, field=name, layout="hwc")
    is_torch = hasattr(example, "detach")
    return replace(given, field=name, layout=given.layout or ("chw" if is_torch else None))


def _size(value: Any) -> int:
    if type(value) is tuple:
        return sum(map(_size, value))
    return len(value) if type(value) is bytes else getattr(value, "nbytes", 8)


def _with_nulls_filled(first: Any, rows: Iterator[Any], ahead: list[Any]) -> Any:
    """A null shows no type, so a later row's value stands in. The rows read go into `ahead`."""
    rows = islice(rows, RUN_ROWS)
    while isinstance(first, Mapping) and any(value is None for value in first.values()):
        if (row := next(rows, None)) is None:
            break
        ahead.append(row)
        first = {key: row.get(key) if value is None else value for key, value in first.items()}
    return first


def _first_with_objects(
    first: Any, samples: Iterator[Any], ahead: list[Any], parts: Callable[[Any], Mapping[str, Any]]
) -> Mapping[str, Any]:
    """The parts of the sample to learn the fields from: `first`, unless it is bare.

    Samples that the search reads are added to `ahead`.
    """
    if _objects.is_bare(own := parts(first)):
        for at in range(1, RUN_ROWS):
            ahead.extend(islice(samples, max(0, at + 1 - len(ahead))))
            if at < len(ahead) and not _objects.is_bare(later := parts(ahead[at])):
                return later
    return own


class Rows:
    """Reads the first sample at once, and the rest as `take` is called."""

    def __init__(
        self,
        source: Any,
        classes: list[str] | None,
        keys: Keys,
        columns: list[str] | None,
        box_format: str | None,
    ) -> None:
        table = _tables.as_table(source)
        samples = _iterate(source) if table is None else _tables.rows_of(table, columns)
        self._origins = _origins.origins_of(source)
        counted = source if table is None else table
        self.expected = len(counted) if isinstance(counted, Sized) else 0
        self._taken = 0
        try:
            first = next(samples)
        except StopIteration:
            raise ValueError("there are no samples to prepare") from None
        ahead = [first]
        if table is not None or hasattr(source, "features"):
            first = _with_nulls_filled(first, samples, ahead)
        further = [each.field for each in keys.rasters if each.field != "image"]
        self._parts_of = partial(parts_of, target_key=further[0] if len(further) == 1 else None)
        example = self._naming_sample(_first_with_objects, first, samples, ahead, self._parts_of)
        self._samples = chain(ahead, samples)
        self._objects = None
        if _objects.are_objects(example.get("objects")):
            self._objects = _objects.Objects(example["objects"], box_format)
        elif box_format is not None:
            raise ValueError('box_format is for samples with "objects"')
        self._image_ids = (
            (_objects.coco_selection(source) or (None, []))[1] if self._objects else []
        )
        self.classes = classes
        self.has_keypoints = False
        self._fields: dict[str, Field] = {}
        self._naming_sample(lambda: self._learn(example, counted, keys))
        self.inputs = [*map(os.fsencode, _tables.files_of(counted)), *self._files_of(first)]

    def _learn(self, first: Mapping[str, Any], source: Any, keys: Keys) -> None:
        object_classes = None
        if self._objects:
            object_classes = _tables.class_names(source, "objects", self._objects.label_key or "")
            self._objects.classes = self.classes or object_classes
        first = self._expanded(first)
        raster_keys = [each.field for each in keys.rasters]
        names = field_names(first, keys.image, keys.label, keys.mask, keys.still, raster_keys)
        self.rasters = [
            _raster_of(each, names[each.field], first[each.field]) for each in keys.rasters
        ]
        self.still = [names[key] for key in keys.still]
        column = next((key for key, name in names.items() if name in ("label", "box_labels")), "")
        class_label = _tables.class_names(source, column)
        own = object_classes or class_label or getattr(source, "classes", None)
        own = [str(name) for name in own] if isinstance(own, list | tuple) else None
        if own and self.classes and own != self.classes:
            raise ValueError("the source has classes of its own, which differ from `classes`")
        self.classes = self.classes or own
        self.has_keypoints = _instances.has_keypoints_tensor(first)
        for key, name in names.items():
            if key in raster_keys:
                self._fields[key] = Field(name, "image", values.raster)
            elif name == "mask" and key not in keys.still:
                self._fields[key] = Field(name, "image", partial(_mask, key))
            else:
                self._fields[key] = _field(
                    name, first[key], self.classes, "boxes" in names.values()
                )
        if class_label and names[column] == "label" and np.ndim(first[column]) == 1:
            self._fields[column] = _array_field("label", "int64", (None,))  # Any number of classes.

    @property
    def fields(self) -> list[tuple[str, str, str, tuple[int | None, ...]]]:
        return [(each.name, each.kind, each.element, each.shape) for each in self._fields.values()]

    def take(self) -> tuple[list[list[Any] | bytes], list[bytes]]:
        """The next run of rows, which is empty at the end, and the files that they come from."""
        rows, files, size, due = [], [], 0, time.monotonic() + RUN_SECONDS
        for sample in self._samples:
            rows.append(self._naming_sample(self._row, sample, next(self._origins, {})))
            files += self._files_of(sample)
            self._taken += 1
            size += sum(map(_size, rows[-1]))
            if len(rows) == RUN_ROWS or size > RUN_BYTES or time.monotonic() > due:
                break
        if self._objects and not rows:
            self._objects.check_format()
        return rows, files

    def _expanded(self, parts: Mapping[str, Any]) -> Mapping[str, Any]:
        """With a key for each field, where objects come in one piece or are left out."""
        if self._objects:
            ids = {"image_id": self._image_ids[self._taken]} if self._image_ids else {}
            return self._objects.expand(parts) | ids
        if "boxes" in self._fields and parts.keys() == {"image", "image_id"}:
            return {key: parts.get(key, []) for key in self._fields}  # From torchvision's wrapper.
        return parts

    def _files_of(self, sample: Any) -> list[bytes]:
        parts = self._parts_of(sample)
        images = (parts[key] for key, field in self._fields.items() if field.kind == "image")
        return [os.fsencode(file) for each in images if (file := values.file_of(each))]

    def _row(self, sample: Any, origins: _origins.Origins) -> list[Any] | bytes:
        """A value for each field, or else the reason why the sample is a bad image.

        Pixels that may have come from a file are a pair, with that file's bytes.
        """
        parts = self._expanded(given := self._parts_of(sample))
        if parts.keys() != self._fields.keys():
            raise ValueError(f"it has {list(parts)}, but the first sample has {list(self._fields)}")
        row = []
        image: Any = None
        for key, field in self._fields.items():
            if field.kind == "image" and values.is_null(parts[key]):
                return f"its {field.name} is null".encode(errors="surrogateescape")
            if parts[key] is None:
                raise TypeError(f'"{key}" is None: {LEAVE_OUT}')
            try:
                value = field.convert(parts[key])
                if field.name == "box_masks" and field.kind == "bytes":
                    value = _instances.packed_masks(value, image)
            except ValueError as error:
                if field.name not in ("box_masks", "box_keypoints"):
                    raise
                return str(error).encode(errors="backslashreplace")
            except OSError as error:
                reason = f"its {field.name} cannot be read: {error}"
                return reason.encode(errors="backslashreplace")
            image = value if image is None else image
            if field.kind == "image" and isinstance(value, np.ndarray):
                file = _origins.file_bytes(values.file_of(parts[key]) or origins.get(key), value)
                value = (value, file) if file else value
            row.append(value)
        if self._objects:
            self._objects.weigh_format(given, image)
        return row

    def _naming_sample(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"sample {self._taken}: {error}") from error.__cause__
