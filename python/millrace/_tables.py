"""Rows of Parquet files and Arrow tables, through pyarrow, such as Hugging Face's datasets."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

from . import _checks

ROWS_AT_A_TIME, BYTES_AT_A_TIME = 64, 16 << 20


class ParquetShards:
    """Files that are read a page at a time. pyarrow's dataset would hold whole row groups."""

    def __init__(self, dataset: Any) -> None:
        self.files, self.schema, self.get_fragments = (
            dataset.files,
            dataset.schema,
            dataset.get_fragments,
        )

    def iter_batches(self, rows: int, columns: list[str] | None) -> Iterator[Any]:
        parquet = import_module("pyarrow.parquet")
        for path in self.files:
            with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                for number in range(file.num_row_groups):
                    group = file.metadata.row_group(number)
                    fitting = BYTES_AT_A_TIME * group.num_rows // max(group.total_byte_size, 1)
                    count = max(1, min(rows, fitting))
                    yield from file.iter_batches(count, [number], columns, use_threads=False)


def as_table(source: Any) -> Any:
    """Something of pyarrow's with the rows of `source`, or None if it is no table."""
    if type(source).__module__.partition(".")[0] == "pyarrow":
        return ParquetShards(source) if _is_plain_parquet(source) else source
    paths = source if isinstance(source, list | tuple) else [source]
    if not paths or not all(map(_is_parquet, paths)):
        return None
    try:
        reader = import_module("pyarrow.dataset")
    except ImportError:
        raise ImportError("reading Parquet needs pyarrow: pip install pyarrow") from None
    return ParquetShards(reader.dataset([os.fsdecode(_checks.path("source", p)) for p in paths]))


def _is_parquet(path: Any) -> bool:
    return _checks.is_path(path) and os.fsencode(path)[-8:].lower() == b".parquet"


def _has_files(table: Any) -> bool:
    return hasattr(table, "get_fragments") and hasattr(table, "files")


def _shards_of(table: Any) -> list[Any]:
    try:
        return list(table.get_fragments()) if _has_files(table) else []
    except ValueError:  # pyarrow does not show those of a filtered dataset.
        return []


def _is_plain_parquet(table: Any) -> bool:
    """Whether pyarrow's dataset is whole local files, with no filter, partition or cast."""
    shards = _shards_of(table)
    return bool(shards) and all(
        each.format.default_extname == "parquet"
        and each.filesystem.type_name == "local"
        and each.physical_schema == table.schema
        and each.num_row_groups == each.metadata.num_row_groups
        for each in shards
    )


def files_of(table: Any) -> list[str]:
    """Of pyarrow's dataset, or of Hugging Face's."""
    cached = [each["filename"] for each in getattr(table, "cache_files", [])]
    return list(table.files) if _has_files(table) else cached


def _check_shards(table: Any, columns: list[str] | None) -> None:
    shards = [(each.path, set(each.physical_schema.names)) for each in _shards_of(table)]
    for path, names in shards:
        differing = sorted(each for each in names ^ shards[0][1] if each in (columns or [each]))
        if differing:
            has, lacks = (path, shards[0][0]) if differing[0] in names else (shards[0][0], path)
            raise ValueError(
                f"{has} has the column {differing[0]!r}, and {lacks} does not: prepare them apart, "
                "or give the `columns` that all have"
            )


def _schema_of(table: Any) -> Any:
    return getattr(table, "schema_arrow", None) or getattr(table, "schema", None)


def rows_of(table: Any, columns: list[str] | None) -> Iterator[dict[str, Any]]:
    """With those columns, or all. A null is empty or NaN, where its column's type has such."""
    _check_shards(table, columns)
    known = getattr(_schema_of(table), "names", columns) or []
    if unknown := [name for name in columns or [] if name not in known]:
        raise ValueError(f"there is no column {unknown[0]!r}, only {', '.join(map(repr, known))}")
    for batch in _batches_of(table, columns):
        blanks = {
            name: _blank(batch.schema.field(name).type) for name in columns or batch.schema.names
        }
        for start in range(0, len(batch), ROWS_AT_A_TIME):
            for row in batch.slice(start, ROWS_AT_A_TIME).to_pylist():
                yield {
                    name: blank if row[name] is None else row[name]
                    for name, blank in blanks.items()
                }


def _blank(kind: Any) -> Any:
    types = import_module("pyarrow.types")
    kind = kind.value_type if types.is_dictionary(kind) else kind
    if types.is_string(kind) or types.is_large_string(kind) or types.is_null(kind):
        return ""
    if types.is_binary(kind) or types.is_large_binary(kind):
        return b""
    return math.nan if types.is_floating(kind) else None


def _batches_of(table: Any, columns: list[str] | None) -> Any:
    if hasattr(table, "iter_batches"):
        return table.iter_batches(ROWS_AT_A_TIME, columns=columns)
    if hasattr(table, "scanner"):
        return table.to_batches(
            columns=columns, batch_size=ROWS_AT_A_TIME, batch_readahead=1, fragment_readahead=1
        )
    if hasattr(table, "to_batches"):
        return table.to_batches()
    return [table] if hasattr(table, "to_pylist") else table


def class_names(source: Any, *column: str) -> list[str] | None:
    """The names that Hugging Face keeps for a column of labels, or for a key within a column.

    Shards must agree on them.
    """
    if isinstance(features := getattr(source, "features", None), Mapping):
        return _names_of(dict(features), column)
    if not (shards := _shards_of(source)):
        return _names_in(_schema_of(source), column)
    named = [(s.path, names) for s in shards if (names := _names_in(s.physical_schema, column))]
    for path, names in named:
        if names != named[0][1]:
            raise ValueError(
                f"{named[0][0]} and {path} name different classes: prepare each, and renumber them "
                "alike with prepare(data, classes=...)"
            )
    return named[0][1] if named else None


def _names_in(schema: Any, column: tuple[str, ...]) -> list[str] | None:
    notes = json.loads((getattr(schema, "metadata", None) or {}).get(b"huggingface", "{}"))
    return _names_of(notes.get("info", {}).get("features", {}), column)


def _names_of(feature: Any, keys: tuple[str, ...]) -> list[str] | None:
    """Of the ClassLabel, or the list of them, under `keys`. Features are objects or JSON."""
    if isinstance(feature, list):
        return _names_of(feature[0], keys) if feature else None
    parts = feature if isinstance(feature, dict) else getattr(feature, "__dict__", {})
    if keys and keys[0] in parts:
        return _names_of(parts[keys[0]], keys[1:])
    if "feature" in parts:
        return _names_of(parts["feature"], keys)
    names: list[str] | None = None if keys else parts.get("names")
    return names
