"""Arrays and pandas tables, to and from the columns that cross the pipe."""

import datetime
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array

from ._child import Message

Table: TypeAlias = pd.DataFrame | NDArray[Any]

NUMBER, TIME = np.dtype("<f8"), np.dtype("<M8[us]")
SECOND = pd.Timedelta(seconds=1)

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
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, values.data)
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
        return encode_column(name, pd.to_timedelta(column) / SECOND) | {"unit": "s"}
    if held == "period":
        return encode_column(name, pd.PeriodIndex(column).to_timestamp())
    if held in TIMES:
        times = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy(TIME)
        return {"name": name, "kind": "time", "values": times.tobytes(), "zone": zone(column)}
    return {"name": name, "kind": "text", "cells": cells(name, column)}


def zone(times: pd.Series) -> int:
    """Returns the offset of a column's first time, in seconds east of UTC."""
    known = times.notna().to_numpy()
    offset = pd.Timestamp(times.iloc[known.argmax()]).utcoffset() if known.any() else None
    return int(offset.total_seconds()) if offset else 0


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


def restore(table: pd.DataFrame, dtypes: Mapping[str, Any]) -> pd.DataFrame:
    """Gives settings the types that their columns came in, so that they can be added to the same table."""
    for name in table.columns.intersection(list(dtypes)):
        table[name] = restore_column(table[name], dtypes[name])
    return table


def restore_column(column: pd.Series, dtype: Any) -> pd.Series:
    is_number = column.dtype == NUMBER
    if isinstance(dtype, pd.DatetimeTZDtype) and column.dtype == TIME:
        return column.dt.tz_localize("UTC").dt.tz_convert(dtype.tz)
    if isinstance(dtype, pd.CategoricalDtype) and not is_number:
        levels = column.map({str(level).strip(): level for level in dtype.categories})
        return levels.astype(dtype) if levels.count() == column.count() else column
    if dtype.kind == "m" and is_number:
        return pd.to_timedelta(column, "s")
    if dtype.kind == "b" and column.notna().all():
        truths = column.map({0: False, 1: True, "False": False, "True": True})
        return truths.astype(dtype) if truths.notna().all() else column
    if dtype.kind in "iu" and is_number and (column.abs() < 2**53).all() and (column == column.round()).all():
        return column.astype("int64")
    return column
