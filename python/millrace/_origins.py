"""Finds the file that a sample's decoded image may have come from.

Each is only a guess. The library stores a file in place of pixels once it has decoded that file to
the very same pixels.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _sample_values as values
from . import _tables
from ._checks import Array

# By a sample's keys: a path, or Hugging Face's {"bytes": ..., "path": ...}.
Origins = Mapping[str, Any]
# What a file may hold besides its pixels. A larger one is not read, such as a stack of frames.
METADATA_BYTES = 1 << 20


def origins_of(source: Any) -> Iterator[Origins]:
    """What `source` says of the files of each of its samples, in their order. It may end early."""
    if columns := _decoded_columns(source):
        for table in source.with_format("arrow", columns=columns).iter(_tables.ROWS_AT_A_TIME):
            yield from table.to_pylist()
    else:
        yield from ({"image": path} for path in _listed_paths(source))


def file_bytes(origin: Any, pixels: Array) -> bytes | None:
    path = values.file_of(origin)
    try:
        if path is None:
            return origin["bytes"] if isinstance(origin, Mapping) else None
        is_modest = 0 < Path(path).stat().st_size <= 2 * pixels.nbytes + METADATA_BYTES
        return Path(path).read_bytes() if is_modest else None
    except OSError:
        return None


def _decoded_columns(source: Any) -> list[str]:
    """Those in which a Hugging Face dataset gives Pillow's images.

    A streamed dataset, which has no length, would be downloaded twice.
    """
    if not all(hasattr(source, name) for name in ("features", "with_format", "__len__")):
        return []
    features = source.features.items()
    return [name for name, each in features if type(each).__name__ == "Image" and each.decode]


def _listed_paths(source: Any) -> Iterator[Any]:
    """Of torchvision's ImageFolder and the like, also inside torch's Subset and ConcatDataset."""
    if type(source).__name__ == "ConcatDataset":
        for part in source.datasets:
            paths = _listed_paths(part)
            yield from (next(paths, None) for _ in range(len(part)))
    elif type(source).__name__ == "Subset":
        whole = dict(enumerate(_listed_paths(source.dataset)))
        yield from (whole.get(int(index)) for index in source.indices)
    elif isinstance(listed := getattr(source, "samples", getattr(source, "images", None)), list):
        for entry in listed:
            path = entry[0] if isinstance(entry, tuple) and entry else entry
            yield path if isinstance(path, str | os.PathLike) else None
