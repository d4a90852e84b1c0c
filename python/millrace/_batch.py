"""A batch, as Python sees it."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from . import _core, _pinning
from ._dataset import Dataset, field_value
from ._pipeline import Pipeline

# The field that a part needs, if any, where it does not have the part's name.
FIELD_OF_PART = {
    "masks": "mask",
    "images": None,
    "sizes": None,
    "geometry": None,
    "targets": "boxes",
}


def _on_device(values: Any, device: Any, non_blocking: bool = False) -> Any:
    """Arrays as PyTorch tensors on `device`. A list stays a list."""
    torch = import_module("torch")
    uploads = torch.device(device).type == "cuda"  # CUDA orders an upload before its first use.

    def moved(array: Any) -> Any:
        if not isinstance(array, np.ndarray | torch.Tensor):
            return array
        return torch.as_tensor(array).to(device, non_blocking=non_blocking or uploads)

    return _for_each_array(values, moved)


def _first_array(values: Any) -> Any:
    return _first_array(values[0]) if isinstance(values, list) else values


def _for_each_array(values: Any, change: Callable[[Any], Any]) -> Any:
    """Lists, of views or of a ragged batch's samples, stay lists, and targets stay dicts."""
    if isinstance(values, list):
        return [_for_each_array(each, change) for each in values]
    if isinstance(values, dict):
        return {key: _for_each_array(each, change) for key, each in values.items()}
    return change(values) if hasattr(values, "shape") else values


class Batch(tuple[Any, Any]):
    """The pair (images, labels), with the rest as attributes.

    For data with no labels, the second is the masks, or failing that the boxes, a lone raster or
    None. Arrays lie over the loader's own memory, are yours to change, and stay valid while
    anything refers to them. With `Views`, each of images, masks, boxes, points, targets, sizes and
    geometry is a list.

    The attributes are on the device of the images, also in a batch that a trainer has rebuilt.
    For the models of transformers, `**batch` gives `pixel_values` and `labels`.
    """

    # Trainers rebuild a batch with `type(batch)(items)`, which passes on only the type. So each
    # living batch has a subclass of its own, which refers to its contents.
    _origin: ClassVar[weakref.ref[Contents]]
    _contents: Contents
    _parts: dict[str, Any]
    # DistributedDataParallel keeps a tuple's type only if it looks like a named tuple.
    _fields = ("images", "labels")

    def __new__(cls, *items: Any) -> Batch:
        contents = cls._origin() if cls is not Batch else None
        if contents is None:
            raise TypeError("a Batch comes from a Loader, or from another Batch that is in use")
        batch = super().__new__(cls, items[0] if len(items) == 1 else items)
        batch._contents, batch._parts = contents, {}
        return batch

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def to(self, device: Any, non_blocking: bool = False) -> Batch:
        """The batch as PyTorch tensors on `device`. Each attribute moves when it is first read."""
        return type(self)(_on_device(list(self), device, non_blocking))

    def _part(self, name: str) -> Any:
        if name == self._contents.maker.target:
            return self[1]
        if name not in self._parts:
            self._parts[name] = self._beside_images(self._contents.part(name))
        return self._parts[name]

    def _beside_images(self, values: Any) -> Any:
        leader = self[1] if self[0] is None else self[0]
        first = _first_array(leader)
        if not hasattr(first, "is_cuda"):  # No PyTorch tensor.
            return values
        if (
            len(leader if self._contents.maker.views is None else leader[0])
            != self._contents.filled.size()
        ):
            raise ValueError(
                "this batch was gathered or cut, and its attributes were not: treat each of them "
                "as you did the batch, beginning from the loader's own"
            )
        return _on_device(values, first.device)

    @property
    def images(self) -> Any:
        """(N, C, H, W) or (N, H, W, C). With `ragged`, a list of N images."""
        return self[0]

    @property
    def sizes(self) -> Any:
        """int64, (N, 2): each image's height and width, without any padding."""
        return self._part("sizes")

    @property
    def labels(self) -> Any:
        """int64, (N,), or reals if they are stored so. After mixing, float32 (N, classes)."""
        return self._part("labels")

    @property
    def indices(self) -> Any:
        """Each sample's number in the dataset."""
        return self._part("indices")

    @property
    def padding(self) -> int:
        """How many samples at the end are repeats that only even out the ranks."""
        return self._contents.filled.padding()

    @property
    def mix_weight(self) -> float:
        """After MixUp or CutMix, each image's own share. The rest is of the image before it.

        MixUp leaves masks and boxes unmixed, so weigh the loss: `mix_weight` for `masks`, and the
        rest for `masks.roll(1, 0)`. CutMix mixes the masks itself.
        """
        return self._contents.filled.mix_weight()

    @property
    def masks(self) -> Any:
        """int32, (N, H, W). With `ragged`, a list of N masks."""
        return self._part("masks")

    @property
    def boxes(self) -> Any:
        """float32, (K, 5): rows of the sample's position, left, top, right and bottom."""
        return self._part("boxes")

    @property
    def box_labels(self) -> Any:
        """int64, (K,)."""
        return self._part("box_labels")

    @property
    def box_crowd(self) -> Any:
        """uint8, (K,): 1 for a box around a crowd."""
        return self._part("box_crowd")

    @property
    def targets(self) -> Any:
        """A dict for each sample, as torchvision's detectors take it. None without boxes.

        "boxes" is (K, 4), and "labels" has the dataset's `class_ids`. With "iscrowd" and "area"
        come any "masks", uint8 (K, H, W), and any "keypoints", (K, joints, 3). "image_id" is the
        field of that name, or else the sample's number.
        """
        return self._part("targets")

    @property
    def points(self) -> Any:
        """float32, (K, 4): rows of the sample's position, x, y, and 1 if still in view or 0."""
        return self._part("points")

    @property
    def geometry(self) -> Any:
        """float64, (N, 3, 3): the matrix that takes (x, y, 1) of each original to its image."""
        return self._part("geometry")

    @property
    def substitutions(self) -> list[tuple[int, int, str]]:
        """With `on_bad="substitute"`: each position, the bad sample's number, and the reason."""
        return self._contents.filled.substitutions()

    def field(self, name: str) -> Any:
        """A raster, transformed and shaped as `images` are, or a copy of any other field.

        That is as stored: an array if its size is fixed, or else a list.
        """
        if name == self._contents.maker.target_raster:
            return self[1]
        if name in self._contents.maker.rasters:
            return self._beside_images(self._contents.raster(name))
        values = self._contents.field(name)
        return values if isinstance(values, list) else self._beside_images(values)

    @cached_property
    def _inputs(self) -> dict[str, Any]:
        if isinstance(_first_array(self[0]), np.ndarray):
            raise TypeError('a batch is keyword arguments only in PyTorch: give tensors="torch"')
        if self._contents.maker.target == "masks":
            return {"pixel_values": self[0], "labels": _for_each_array(self[1], lambda m: m.long())}
        inputs = {"pixel_values": self[0], "labels": self.labels}
        return {name: value for name, value in inputs.items() if value is not None}

    def keys(self) -> list[str]:
        """The keyword arguments in `**batch`. `labels` is the labels, or else the masks."""
        return list(self._inputs)

    def get(self, key: str, default: Any = None) -> Any:
        """One of those arguments, as from a dict."""
        return self._inputs.get(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        """Takes one of those arguments out, as from a dict. The pair stays whole."""
        return self._inputs.pop(key, *default)

    def __getitem__(self, key: Any) -> Any:
        return self._inputs[key] if isinstance(key, str) else super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        return key in self._inputs if isinstance(key, str) else super().__contains__(key)

    def __reduce__(self) -> Any:
        return tuple, (tuple(self),)


class Contents:
    """The arrays of one of the library's batches, which a `Batch` and its rebuilt copies share."""

    def __init__(self, filled: _core.Filled, maker: BatchMaker) -> None:
        self.filled = filled
        self.maker = maker

    def part(self, name: str) -> Any:
        if name == "labels":
            return self._labels()
        if name == "indices":
            return self._converted(self.filled.part(name, 0))
        field = FIELD_OF_PART.get(name, name)
        if field is not None and field not in self.maker.roles:
            return None
        if name == "targets":
            return self._of_views(self._targets)
        values = self._of_views(partial(self.filled.part, name))
        if name == "images" and self.maker.bfloat16 is not None:
            return _for_each_array(values, lambda bits: bits.view(self.maker.bfloat16))
        return values

    def raster(self, name: str) -> Any:
        return self._of_views(partial(self.filled.raster, name))

    def _of_views(self, read: Callable[[int], Any]) -> Any:
        if self.maker.views is None:
            return self._converted(read(0))
        return [self._converted(read(view)) for view in range(self.maker.views)]

    def _targets(self, view: int) -> list[dict[str, Any]]:
        targets = self.filled.targets(view)
        for each in targets:
            stored = field_value(each["image_id"])
            each["image_id"] = stored.item() if getattr(stored, "size", 0) == 1 else stored
        return targets

    def field(self, name: str) -> Any:
        fields = self.maker.fields
        if name not in fields:
            raise KeyError(f"there is no field {name!r}, only {', '.join(map(repr, fields))}")
        values, kind = [field_value(each) for each in self.filled.values(name)], fields[name]
        if kind in ("text", "bytes", "image") or "?" in kind:
            return values
        return self._converted(np.array(values))

    def _converted(self, values: Any) -> Any:
        return _for_each_array(values, self.maker.convert)

    def _labels(self) -> Any:
        labels, classes = self.filled.part("labels", 0), self.maker.mixed_classes
        if labels is None and "label" not in self.maker.fields:
            return None
        if classes is None:
            return self.field("label") if labels is None else self._converted(labels)
        rows = self.filled.soft_labels(classes)
        if labels is None:
            rows = rows.reshape(len(rows), *np.shape(field_value(self.filled.values("label")[0])))
        return self._converted(rows)


class BatchMaker:
    """What all of a loader's batches have in common."""

    def __init__(
        self, data: Dataset, rasters: list[str], steps: Pipeline, for_torch: bool, pins: bool
    ) -> None:
        self.fields = data.fields
        self.roles = set(data._roles)
        if "boxes" in self.roles:
            self.roles |= {"box_labels", "box_crowd"}.intersection(self.fields)
        self.rasters = rasters
        if steps.float_type == "bfloat16" and not for_torch:
            raise ValueError('NumPy has no bfloat16: give tensors="torch"')
        self.bfloat16 = import_module("torch").bfloat16 if steps.float_type == "bfloat16" else None
        self.views = len(steps.views) if steps.has_views else None
        self.mixed_classes = steps.mixed_classes
        self.for_torch, self.pins = for_torch, pins
        wrap = import_module("torch").from_numpy if for_torch else np.asarray
        self.convert = _pinning.pinned if pins else wrap
        self.target = ""  # The attribute that is the second of the pair.
        self.target_raster: str | None = None  # Or else the raster that is.
        self._free_types: list[type[Batch]] = []  # Reused, since torch.compile guards on a type.

    def __call__(self, filled: _core.Filled | None) -> Batch | None:
        if filled is None:
            return None
        contents = Contents(filled, self)
        for name in ("labels", "masks", "boxes"):
            if (target := contents.part(name)) is not None:
                self.target = name
                break
        if target is None and len(self.rasters) == 1:
            self.target_raster = self.rasters[0]
            target = contents.raster(self.target_raster)
        free = self._free_types
        kind: type[Batch] = free.pop() if free else type("Batch", (Batch,), {})
        kind._origin = weakref.ref(contents, lambda _: free.append(kind))
        return kind(contents.part("images"), target)
