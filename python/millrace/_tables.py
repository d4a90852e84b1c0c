"""Rows of Parquet files and Arrow tables, through pyarrow, such as Hugging Face's datasets."""

import json
import math
import os
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from . import _checks

ROWS_AT_A_TIME = 64


def as_table(source: Any) -> Any:
    """Something of pyarrow's with the rows of `source`, or None if it is no table."""
    if type(source).__module__.partition(".")[0] == "pyarrow":
        return source
    paths = source if isinstance(source, list | tuple) else [source]
    if not paths or not all(map(_is_parquet, paths)):
        return None
    try:
        reader = import_module("pyarrow.dataset")
    except ImportError:
        raise ImportError("reading Parquet needs pyarrow: pip install pyarrow") from None
    return reader.dataset([os.fsdecode(_checks.path("source", each)) for each in paths])


def _is_parquet(path: Any) -> bool:
    return _checks.is_path(path) and os.fsencode(path)[-8:].lower() == b".parquet"


def _schema_of(table: Any) -> Any:
    return getattr(table, "schema_arrow", None) or getattr(table, "schema", None)


def rows_of(table: Any, columns: list[str] | None) -> Iterator[dict[str, Any]]:
    """With those columns, or all. A null is empty or NaN, where its column's type has such."""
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


def class_names(table: Any, column: str) -> list[str] | None:
    """The names that Hugging Face keeps for a column of labels. Shards must agree on them."""
    if not hasattr(table, "files") or not hasattr(table, "get_fragments"):
        return _names_in(_schema_of(table), column)
    shards = (
        (each.path, _names_in(each.physical_schema, column)) for each in table.get_fragments()
    )
    named = [(path, names) for path, names in shards if names]
    for path, names in named:
        if names != named[0][1]:
            raise ValueError(
                f"{named[0][0]} and {path} name different classes: prepare each, and renumber them "
                "alike with prepare(data, classes=...)"
            )
    return named[0][1] if named else None


def _names_in(schema: Any, column: str) -> list[str] | None:
    notes = json.loads((getattr(schema, "metadata", None) or {}).get(b"huggingface", "{}"))
    names: list[str] | None = notes.get("info", {}).get("features", {}).get(column, {}).get("names")
    return names
