"""Datasets of any format, and their samples."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from . import _checks, _core
from ._checks import Array, PathLike
from ._views import View
from ._work import Progress, Work

OWN_PREFIX = "millrace."  # Of fields that are the library's business.


def field_value(stored: Any) -> Any:
    """Gives an array, which the binding passes as (bytes, type, shape), its type and shape."""
    if not isinstance(stored, tuple):
        return stored
    contents, element, shape = stored
    if element == "bfloat16":  # NumPy has none, and float32 holds it exactly.
        return (contents.view(np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(shape)
    return contents.view(element).reshape(shape)


class Sample(tuple[Any, Any]):
    """The pair (image, target), as from a torchvision dataset. `sample["name"]` is any field.

    The image is (height, width, channels), and uint8 unless it is a raster. The target is the
    label, or failing that the mask, or the boxes, or None.
    """

    fields: dict[str, Any]

    def __getitem__(self, key: Any) -> Any:
        return self.fields[key] if isinstance(key, str) else super().__getitem__(key)


class Dataset:
    """Numbered samples, read in place from files. `open` and `prepare` make one."""

    def __init__(self, source: _core.Source) -> None:
        if not isinstance(source, _core.Source):
            raise TypeError("a Dataset comes from millrace.open or millrace.prepare")
        self._source = source
        self._view = View(source)
        self._roles = source.roles()  # The field of "image", "mask", "boxes" and "points", if any.
        self._rasters = source.rasters()
        self._fields = {
            name: kind for name, kind in source.fields() if not name.startswith(OWN_PREFIX)
        }

    def __len__(self) -> int:
        return self._source.size()

    def __repr__(self) -> str:
        return f"<millrace.Dataset of {len(self)} samples: {', '.join(self.fields)}>"

    @property
    def classes(self) -> list[str]:
        """The name of each label, if labels have names."""
        return self._source.classes()

    @property
    def class_ids(self) -> list[int] | None:
        """The source's own id of each class, such as COCO's, which `Batch.targets` has as labels.

        It is -1 for a class that the source lacks. None for a sum of datasets whose ids differ.
        """
        return self._source.class_ids()

    @property
    def fields(self) -> dict[str, str]:
        """The type of each field, such as "image", "integer" or "float32[?, 4]"."""
        return dict(self._fields)

    @property
    def mask_fill(self) -> int | None:
        """The index with which all its masks are padded, for a loss to ignore. None without any."""
        return self._source.mask_fill()

    @cached_property
    def labels(self) -> Array | None:
        """Every sample's label, stacked, or None. Its first use reads each record, undecoded."""
        work = Work(None)
        found: Array | None = field_value(work.run(_core.labels, work.job, self._source))
        return found

    @cached_property
    def image_sizes(self) -> Array:
        """int64, (N, 2): each upright image's height and width. It is read as `labels` is."""
        return self._sizes({"image_field": None, "on_bad": None, "decoder": 0})

    def _sizes(self, loader_options: dict[str, Any]) -> Array:
        work = Work(None)
        return work.run(_core.image_sizes, work.job, self._source, loader_options)

    @overload
    def __getitem__(self, key: SupportsIndex) -> Sample: ...
    @overload
    def __getitem__(self, key: slice) -> Dataset: ...
    def __getitem__(self, key: SupportsIndex | slice) -> Sample | Dataset:
        """A decoded sample, or for a slice a `subset`."""
        if isinstance(key, slice):
            return self.subset(np.arange(*key.indices(len(self))))
        fields = self.read(key)
        names = ("label", self._roles.get("mask", "mask"), "boxes")
        target = next((fields[name] for name in names if name in fields), None)
        sample = Sample((fields.get(self._roles.get("image", "")), target))
        sample.fields = fields
        return sample

    def __iter__(self) -> Iterator[Sample]:
        return (self[index] for index in range(len(self)))

    def read(self, index: SupportsIndex, *, decode: bool = True) -> dict[str, Any]:
        """A copy of each field of a sample. Without `decode`, an image file stays `bytes`."""
        number, count = operator.index(index), len(self)
        if not -count <= number < count:
            raise IndexError(f"there is no sample {number} in the dataset, which has {count}")
        stored = self._source.read(number % count, _checks.flag("decode", decode))
        return {name: field_value(stored[name]) for name in self.fields}

    def subset(self, indices: Sequence[int] | Array) -> Dataset:
        """A view of those samples, in that order. Nothing is copied."""
        chosen = _checks.indices("indices", indices, len(self))
        return _of_view(self._source.subset(chosen), self._view.subset(chosen))

    def __add__(self, other: Dataset) -> Dataset:
        """A view of both in turn. Their fields and classes must agree."""
        if not isinstance(other, Dataset):
            return NotImplemented
        return _of_view(self._source.followed_by(other._source), self._view + other._view)

    def _with_roles(self, roles: dict[str, Any]) -> Dataset:
        if not any(roles.values()) and roles["flip_pairs"] is None:
            return self
        return Dataset(self._source.with_roles(roles))

    def _further_rasters(self, image_field: str | None = None) -> list[str]:
        image = image_field or self._roles.get("image")
        return [name for name in self._rasters if name != image]

    def __reduce__(self) -> Any:
        raise TypeError("a Dataset cannot be pickled: open it in each process, which is quick")


def _of_view(written: _core.Source, view: View) -> Dataset:
    made = Dataset(view.source.standing_for(written))
    made._view = view
    return made


def fetched_bytes() -> int:
    """The bytes of blocks that this process has had from servers."""
    return _core.fetched_bytes()


def open(
    path: PathLike | Iterable[PathLike],
    *,
    cache: PathLike | None = None,
    storage: Literal["mapped", "streamed"] = "mapped",
    memory: int | None = None,
    max_unpacked_bytes: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    progress: Progress = None,
) -> Dataset:
    """Opens .mill, .beton, RecordIO, WebDataset, CIFAR or MNIST files as one dataset.

    Args:
        path: A file, several, or a pattern such as "train-{000..146}.tar". Each may be an
            http://, https:// or s3:// URL.
        cache: A folder for indexes, unpacked gzip files and fetched blocks, in place of the user's
            cache. With one, a file is read from any identical copy that it knows to be in RAM, and
            a URL from any on a disk.
        storage: "streamed" suits data that is larger than RAM.
        memory: The bytes that streamed storage may keep. It implies "streamed".
        max_unpacked_bytes: What a gzip file may expand to: 128 MiB, or 20 times its size.
        timeout: The seconds for which a server may send nothing: 20.
        retries: How often a request to a server is repeated after a passing fault: 7.
        progress: As for `prepare`.
    """
    paths: Any = path if isinstance(path, Iterable) and not _checks.is_path(path) else [path]
    streamed = _checks.choice("storage", storage, ("mapped", "streamed")) == 1
    seconds = _checks.optional(_checks.real, "timeout", timeout, 0.001, 1e6)
    options = {
        "paths": _checks.items("path", paths, _checks.path),
        "cache": _checks.optional(_checks.path, "cache", cache),
        "streamed": streamed or memory is not None,
        "memory": _checks.optional(_checks.integer, "memory", memory),
        "max_unpacked": _checks.optional(_checks.integer, "max_unpacked_bytes", max_unpacked_bytes),
        "timeout_ms": None if seconds is None else math.ceil(1000 * seconds),
        "retries": _checks.optional(_checks.integer, "retries", retries),
    }
    work = Work(progress)
    return Dataset(work.run(_core.open, work.job, options))
