"""Arrays and pandas tables, to and from the columns that cross the pipe."""

import datetime
import numbers
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array

from ._child import Message

Table: TypeAlias = pd.DataFrame | NDArray[Any]

NUMBER, TIME = np.dtype("<f8"), np.dtype("<M8[us]")

# What pandas infers of a column of objects.
NUMBERS = {"floating", "integer", "mixed-integer-float", "integer-na", "decimal", "empty"}
TIMES = {"datetime", "datetime64", "date"}
DURATIONS = {"timedelta", "timedelta64"}

CELL_TYPES = (str, numbers.Number, np.bool_, datetime.date, datetime.time, pd.Interval)


def in_pandas(values: Any) -> Any:
    """Converts a table or a column of Polars or Arrow."""
    return values.to_pandas() if hasattr(values, "to_pandas") else values


def as_table(values: Any, name: str, **checks: Any) -> Table:
    """Returns a pandas table as it is, and anything else as an array that scikit-learn has checked."""
    values = in_pandas(values)
    if isinstance(values, pd.DataFrame):
        return values
    # NumPy would turn a list's numbers into text, if it had any text beside them.
    dtype = object if isinstance(values, list | tuple) else None
    return check_array(values, dtype=dtype, ensure_all_finite=False, input_name=name, **checks)


def numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{i + 1}" for i in range(count)]


def encode(table: Table, names: Iterable[str]) -> list[Message]:
    columns = (column for _, column in table.items()) if isinstance(table, pd.DataFrame) else table.T
    return [encode_column(str(name), column) for name, column in zip(names, columns, strict=True)]


def encode_column(name: str, values: Any) -> Message:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiu":
        return {"name": name, "kind": "number", "values": np.asarray(values, NUMBER).tobytes()}
    column = pd.Series(values)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {"name": name, "kind": "label", "cells": cells(name, column)}
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held in NUMBERS:
        return encode_column(name, column.to_numpy(NUMBER, na_value=np.nan))
    if held in DURATIONS:
        return encode_column(name, pd.to_timedelta(column) / pd.Timedelta(days=1))
    if held == "period":
        return encode_column(name, pd.PeriodIndex(column).to_timestamp())
    if held in TIMES:
        times = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy(TIME)
        return {"name": name, "kind": "time", "values": times.tobytes()}
    return {"name": name, "kind": "text", "cells": cells(name, column)}


def cells(name: str, column: pd.Series) -> list[str]:
    """Returns a column as text, with "" for a blank."""
    values = column.to_numpy(object, na_value="")
    for kind in set(map(type, values)):
        if not issubclass(kind, CELL_TYPES) or issubclass(kind, complex | np.complexfloating):
            raise TypeError(
                f"column {name!r} holds a {kind.__name__}; each cell of the argument must be a string, a real number "
                "or a date"
            )
    return list(map(str, values))


def decode_column(column: Message) -> NDArray[Any]:
    if column["kind"] == "label":
        return np.array([cell or None for cell in column.get("cells", ())], object)
    return np.frombuffer(column.get("values", b""), TIME if column["kind"] == "time" else NUMBER).copy()


def decode(reply: Message, rows: Table | None = None) -> pd.DataFrame:
    """Returns a reply's table, with the index of the rows that it answers."""
    columns = {column["name"]: decode_column(column) for column in reply.get("table", ())}
    return pd.DataFrame(columns, index=getattr(rows, "index", None), copy=False)
