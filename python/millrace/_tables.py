"""Rows of Parquet files and Arrow tables, through pyarrow, such as Hugging Face's datasets."""

import json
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


def rows_of(table: Any) -> Iterator[dict[str, Any]]:
    if hasattr(table, "iter_batches"):
        batches = table.iter_batches(ROWS_AT_A_TIME)
    elif hasattr(table, "scanner"):
        batches = table.to_batches(
            batch_size=ROWS_AT_A_TIME, batch_readahead=1, fragment_readahead=1
        )
    elif hasattr(table, "to_batches"):
        batches = table.to_batches()
    else:
        batches = [table] if hasattr(table, "to_pylist") else table
    for batch in batches:
        for start in range(0, len(batch), ROWS_AT_A_TIME):
            yield from batch.slice(start, ROWS_AT_A_TIME).to_pylist()


def class_names(table: Any, column: str) -> list[str] | None:
    """The names that Hugging Face keeps for a column of labels."""
    schema = getattr(table, "schema_arrow", None) or getattr(table, "schema", None)
    notes = json.loads((getattr(schema, "metadata", None) or {}).get(b"huggingface", "{}"))
    names: list[str] | None = notes.get("info", {}).get("features", {}).get(column, {}).get("names")
    return names
