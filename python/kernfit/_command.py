"""Calls that run a command, with keywords for its flags."""

import datetime
import html
import numbers
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from . import _tables
from ._child import Message, Model, Settings, call

# The child puts a file of its own in the place of each of these words.
MODEL, RESULT = "model.kf", "result.parquet"

ROW = "kernfit_candidate"

SEQUENCES = (list, tuple, set, range, np.ndarray, pd.Index, pd.Series)


class Report(str):
    """The report's page, as HTML. A notebook shows it."""

    def __repr__(self) -> str:
        return f"<kernfit report, {len(self):,} characters of HTML>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles apart from the notebook's.
        return f'<iframe title="kernfit report" srcdoc="{html.escape(self)}" width="100%" height="800"></iframe>'


def design(
    over: Mapping[str, Any] | list[str] | None = None,
    n: int | None = None,
    *,
    candidates: pd.DataFrame | None = None,
    random_state: Any = 0,
    **flags: Any,
) -> pd.DataFrame:
    """Returns a first set of n runs, spread over the allowed settings.

    Keywords are the flags of `kernfit design`, and candidates is the table of `--from`:

    >>> design({"heat": (150, 220), "passes": (1, 5, 1), "solvent": ["water", "ethanol"]}, n=12, target="yield")
    """
    return run_for_table("design", Settings(random_state), None, {"over": over, "n": n, **flags}, {}, candidates)


def run(command: str, settings: Settings, model: Model | None, words: list[str], **fields: Any) -> Message:
    words = [command, *([MODEL] if model else []), *words]
    # The child clears its files away, unless it dies.
    with tempfile.TemporaryDirectory(prefix="kernfit-", ignore_cleanup_errors=True) as folder:
        return call("command", settings, model, words=words, path=folder, **fields)


def run_for_table(
    command: str,
    settings: Settings,
    model: Model | None,
    flags: Mapping[str, Any],
    dtypes: Mapping[str, Any],
    candidates: pd.DataFrame | None = None,
) -> pd.DataFrame:
    words = [*spell_flags(flags), "--output", RESULT]
    if candidates is None:
        return _tables.restore(_tables.decode(run(command, settings, model, words)), dtypes)
    # Where the inputs are named, other columns pass through, and one can tell which rows were chosen.
    numbered = candidates.assign(**{ROW: range(len(candidates))}) if model or flags.get("over") else candidates
    reply = run(
        command, settings, model, [*words, "--from=candidates"], table=_tables.encode(numbered, numbered.columns)
    )
    result = _tables.decode(reply)
    if ROW not in result:
        return _tables.restore(result, dict(candidates.dtypes))
    chosen = candidates.iloc[result.pop(ROW).astype(int)]
    result.index = chosen.index
    for name, column in chosen.items():
        result[f"{name}_input" if f"{name}_input" in result and f"{name}_input" not in chosen else name] = column.array
    return result


def spell_flags(flags: Mapping[str, Any]) -> Iterator[str]:
    for name, value in flags.items():
        if name in ("output", "o", "help", "h"):
            raise TypeError(f"{name} is a flag of the command alone")
        flag = ("-" if len(name) == 1 else "--") + name.replace("_", "-")
        if value is None or isinstance(value, bool | np.bool_):
            yield from [flag] if value else []
        elif isinstance(value, Mapping | pd.Series):
            yield from (f"{flag}={spell_list(key)}={spell_setting(setting)}" for key, setting in value.items())
        elif isinstance(value, SEQUENCES):
            yield from (f"{flag}={spell(item)}" for item in value)
        else:
            yield f"{flag}={spell(value)}"


def spell_option(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={spell(each)}" for name, each in value.items())
    return spell(value)


def spell_setting(setting: Any) -> str:
    """Two numbers or dates are a range, to which a tuple can add a step or a scale. The rest are levels."""
    if not isinstance(setting, SEQUENCES):
        return spell(setting)
    if isinstance(setting, set):
        return spell_list(sorted(setting, key=str))
    items = list(setting)
    if len(items) == 2 or (len(items) > 2 and isinstance(setting, tuple)):
        if all(isinstance(end, numbers.Real | datetime.timedelta) and not isinstance(end, bool) for end in items[:2]):
            return ":".join(map(spell, items))
        if all(isinstance(end, datetime.date | np.datetime64) for end in items[:2]):
            return "..".join(map(spell, items))
    return spell_list(items)


def spell_list(items: Any) -> str:
    return ",".join(map(spell, items)) if isinstance(items, SEQUENCES) else spell(items)


def spell(value: Any) -> str:
    if isinstance(value, datetime.date | np.datetime64):
        return pd.Timestamp(value).isoformat()
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return str(value / _tables.SECOND)
    return str(value)
