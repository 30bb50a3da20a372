"""Tables to files for the program, and its files back to tables. No library is imported until it is needed."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._errors import RowcallError

# The program reads a batch of this size in place, where it would first copy a larger one.
BATCH_ROWS = 100_000

Reader = Callable[[Path], Any]


def library_of(table: object) -> set[str]:
    return {kind.__module__.split(".")[0] for kind in type(table).__mro__}


def pyarrow(module: str = "") -> Any:
    if not importlib.util.find_spec("pyarrow"):
        raise RowcallError("this needs pyarrow; install it with `pip install pyarrow`")
    return importlib.import_module(f"pyarrow{module}")


def write(name: str, table: Any, path: Path) -> Reader:
    """Writes it as Arrow IPC. The result reads Parquet as a table of the same library, with the same types."""
    if "polars" in library_of(table) and hasattr(table, "lazy"):
        table = table.lazy().collect()
        table.write_ipc(path, compression="uncompressed")
        return functools.partial(as_polars, schema=table.schema)
    reader: Reader = read
    if "pandas" in library_of(table) and hasattr(table, "columns"):
        # An index without a name only numbers the rows.
        index = [level for level in table.index.names if level is not None and level not in table.columns]
        flat = table.reset_index(index) if index else table
        types = {str(column): dtype for column, dtype in flat.dtypes.items()}
        reader = functools.partial(as_pandas, types=types, index=index)
        try:
            table = pyarrow().Table.from_pandas(flat.rename(columns=str), preserve_index=False)
        except (ValueError, TypeError, NotImplementedError) as error:
            # Its first argument quotes a cell, and its last names the column.
            cause = f"'{name}' has no form in Arrow ({error.args[-1]}); give each column one name and one type"
            raise RowcallError(cause) from None
    if not hasattr(table, "__arrow_c_stream__"):
        raise RowcallError(f"'{name}' is a {type(table).__name__}; pass a pandas, Polars, DuckDB or Arrow table")
    batches = pyarrow().RecordBatchReader.from_stream(table)
    # Only a stream lets a dictionary change from one batch to the next.
    has_dictionary = any(pyarrow().types.is_dictionary(field.type) for field in batches.schema)
    start_file = pyarrow(".ipc").new_stream if has_dictionary else pyarrow(".ipc").new_file
    with start_file(str(path), batches.schema) as writer:
        for batch in batches:
            for start in range(0, batch.num_rows, BATCH_ROWS):
                writer.write_batch(batch.slice(start, BATCH_ROWS))
    return reader


def read(path: Path) -> Any:
    """As an Arrow table, or for Polars where only that is installed."""
    if importlib.util.find_spec("polars") and not importlib.util.find_spec("pyarrow"):
        return as_polars(path, {})
    return pyarrow(".parquet").ParquetFile(path).read()


def as_polars(path: Path, schema: Any) -> Any:
    polars = importlib.import_module("polars")
    frame = polars.read_parquet(path.read_bytes())
    for name, dtype in schema.items():
        found = frame.schema.get(name)
        if found == polars.String and dtype in (polars.Categorical, polars.Enum):
            frame = frame.cast({name: dtype})
        elif found == polars.Datetime and dtype == polars.Datetime and found.time_zone and dtype.time_zone:
            frame = frame.with_columns(polars.col(name).dt.convert_time_zone(dtype.time_zone))
    return frame


def as_pandas(path: Path, types: dict[str, Any], index: list[Any]) -> Any:
    # As floats, integers beside a NULL would lose digits.
    frame = read(path).to_pandas(integer_object_nulls=True)
    for name in types.keys() & set(frame.columns):
        # A query may have given the name to something else, and a cast must change no value.
        with contextlib.suppress(ValueError, TypeError, NotImplementedError):
            column, cast = frame[name], frame[name].astype(types[name])
            if cast.isna().equals(column.isna()) and (cast.dropna() == column.dropna()).all():
                frame[name] = cast
    levels = [str(level) for level in index]
    return frame.set_index(levels) if levels and set(levels) <= set(frame.columns) else frame
