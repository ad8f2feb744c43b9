"""What the regressor and the classifier share."""

import copy
import dataclasses
import html
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length, estimator_html_repr
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _command, _tables
from ._child import Message, Model, Settings, call

FilePath = str | os.PathLike[str]


class Estimator(BaseEstimator):  # type: ignore[misc]
    feature_names_in_: NDArray[Any]
    n_features_in_: int
    target_names_: list[str]
    spec_: dict[str, Any]

    def __init__(
        self,
        spec: Mapping[str, Any] | FilePath | None = None,
        *,
        random_state: Any = 0,
        memory_limit: str | None = None,
        progress: bool | None = None,
    ) -> None:
        self.spec = spec
        self.random_state = random_state
        self.memory_limit = memory_limit
        self.progress = progress

    def predict_table(self, X: Any = None, **options: Any) -> pd.DataFrame:
        """Returns the columns that `kernfit predict` adds, such as COL_mean, COL_sd, COL_lower and COL_upper.

        With X, the options are those of the server, such as level=0.9 or above=40. With no X, they
        are the command's flags that make the points, such as grid=50 or average=True, with at and over.
        """
        check_is_fitted(self)
        if X is None:
            return _command.run_for_table("predict", self._settings(), self._model, options, self._dtypes)
        X = _tables.as_table(X, "X")
        return _tables.decode(self._predict(X, options), X)

    def sample(self, X: Any, n: int = 10, *, random_state: Any = None) -> pd.DataFrame:
        """Returns n functions drawn from the posterior, with no noise, as the columns COL_1, COL_2 and so on.

        The same random_state gives the same draws. It defaults to the estimator's.
        """
        check_is_fitted(self)
        X, settings = _tables.as_table(X, "X"), self._settings()
        if random_state is not None:
            settings = dataclasses.replace(settings, random_state=random_state)
        return _tables.decode(call("sample", settings, self._model, table=self._inputs(X), draws=int(n)), X)

    def suggest(self, *, candidates: pd.DataFrame | None = None, **flags: Any) -> pd.DataFrame:
        """Returns the best settings, or the next runs to make, with their predictions.

        Keywords are the flags of `kernfit suggest`, and candidates is the table of `--from`:

        >>> model.suggest(maximize=True, at={"age": 28}, over={"water": (150, 200)})
        >>> model.suggest(minimize="cost", require="strength>=40", explore=True, n=4)
        """
        check_is_fitted(self)
        return _command.run_for_table("suggest", self._settings(), self._model, flags, self._dtypes, candidates)

    def update(self, X: Any, y: Any) -> Self:
        """Returns a new estimator with these rows added, which learns again only if they call for it."""
        check_is_fitted(self)
        X, y = _tables.as_table(X, "X"), self._known_targets(y)
        check_consistent_length(X, y)
        if y.shape[1] != len(self.target_names_):
            raise ValueError(f"y has {y.shape[1]} columns, and the model's targets are {self.target_names_}")
        # Several targets that have names match by them, so that their order does not matter.
        names = y.columns if y.shape[1] > 1 and has_names(y) else self.target_names_
        updated = copy.copy(self)
        updated._make("update", self._model, table=self._inputs(X) + _tables.encode(y, names))
        return updated

    def save(self, path: FilePath) -> Self:
        """Writes the model as a .kf file, which every command reads. A file is replaced whole or not at all."""
        check_is_fitted(self)
        call("save", self._settings(), self._model, path=str(Path(path).absolute()))
        return self

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Returns the fitted estimator in a .kf file, whether Python or the command wrote it."""
        return cls()._open(*read_model(path))

    def verdict(self) -> str:
        """Returns the few lines in which `kernfit fit` says how good the model is."""
        check_is_fitted(self)
        return call("verdict", self._settings(), self._model)["text"]

    def inspect(self, **flags: Any) -> dict[str, Any]:
        """Returns the figures of `kernfit inspect --json`. Keywords are its flags, such as spectrum=True."""
        check_is_fitted(self)
        words = ["--json", *_command.spell_flags(flags)]
        return json.loads(_command.run("inspect", self._settings(), self._model, words)["text"])

    def report(self, path: FilePath | None = None) -> _command.Report:
        """Returns the fit in pictures, as a page that a notebook shows. With a path, it writes the page there too."""
        check_is_fitted(self)
        page = _command.run("report", self._settings(), self._model, ["--output=-"])["text"]
        if path is not None:
            call("write", self._settings(), path=str(Path(path).absolute()), text=page)
        return _command.Report(page)

    def _settings(self) -> Settings:
        return Settings(self.random_state, self.memory_limit, self.progress)

    def _forget(self) -> None:
        """Begins a fit, so that one that fails leaves no old model behind, under the new columns' names."""
        self.__dict__.pop("_model", None)

    def _fit(self, X: Any, y: _tables.Table) -> Self:
        X = _tables.as_table(X, "X", ensure_min_samples=2 if self.spec is None else 1)
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(X, y)
        self._columns = list(X.columns) if has_names(X) else _tables.numbered("x", X.shape[1])
        self._dtypes = dict(zip(self._columns, getattr(X, "dtypes", ()), strict=False))
        targets = name_targets(y, self._columns)
        table = _tables.encode(X, self._columns) + _tables.encode(y, targets)
        self._make("fit", None, table=table, targets=targets, **self._spec())
        # Columns with other roles, such as slopes or the bounds of a mean, are no part of a point to predict at.
        self._by_name = self._input_names != self._columns
        return self

    def _make(self, action: str, old: Model | None, **fields: Any) -> None:
        """Takes on the model that a call makes."""
        model = Model()
        info = call(action, self._settings(), old, keep=model.number, **fields)["model"]
        model.file = info["file"]
        self._adopt(model, info)

    def _adopt(self, model: Model, info: Message) -> None:
        self._model, self.target_names_, self.spec_ = model, info["targets"], json.loads(info["spec"])
        self._input_names: list[str] = info["inputs"]

    def _open(self, model: Model, info: Message) -> Self:
        """Takes on a saved model. Its file does not tell the other columns of its table, so inputs match by name."""
        self._adopt(model, info)
        self._columns, self._by_name, self._dtypes = self._input_names, True, {}
        self.n_features_in_ = len(self._columns)
        if self._columns != _tables.numbered("x", self.n_features_in_):
            self.feature_names_in_ = np.array(self._columns, object)
        return self

    def _spec(self) -> Message:
        """Returns the spec's text, and the folder of any file that it names."""
        if isinstance(self.spec, str | os.PathLike):
            path = Path(self.spec).absolute()
            return {"text": path.read_text(encoding="utf-8"), "path": str(path.parent)}
        text = json.dumps(self.spec or {}, default=plain, ensure_ascii=False)
        return {"text": text, "path": str(Path.cwd())}

    def _inputs(self, X: _tables.Table) -> list[Message]:
        if self._by_name and has_names(X):
            return _tables.encode(X, X.columns)
        validate_data(self, X, reset=False, skip_check_array=True)
        return _tables.encode(X, self._columns)

    def _targets(self, y: Any) -> _tables.Table:
        """Returns y as a table, with a column for each target."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        y = _tables.in_pandas(y)
        if isinstance(y, pd.Series):
            return y.to_frame()
        y = _tables.as_table(y, "y", ensure_2d=False)
        return y.reshape(-1, 1) if y.ndim == 1 else y

    def _known_targets(self, y: Any) -> _tables.Table:
        """Returns more values of the fitted model's targets."""
        return self._targets(y)

    def _predict(self, X: _tables.Table, options: Mapping[str, Any]) -> Message:
        spelled = {name: _command.spell_option(value) for name, value in options.items() if value is not None}
        return call("predict", self._settings(), self._model, table=self._inputs(X), options=spelled)

    def _results(self, X: Any, suffixes: list[str], **options: Any) -> list[NDArray[np.float64]]:
        """Returns, for each suffix, that result of each target: a vector for one target, and otherwise a matrix."""
        check_is_fitted(self)
        reply = self._predict(_tables.as_table(X, "X"), options)
        columns = {column["name"]: column for column in reply["table"]}
        results = [[_tables.decode_column(columns[f"{t}_{s}"]) for t in self.target_names_] for s in suffixes]
        return [each[0] if len(each) == 1 else np.column_stack(each) for each in results]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _repr_html_(self) -> str:
        return self._repr_mimebundle_()["text/html"]

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return {"text/plain": repr(self), "text/html": estimator_html_repr(self)}
        verdict = self.verdict()
        return {"text/plain": verdict, "text/html": f"<pre>{html.escape(verdict)}</pre>"}


def read_model(path: FilePath) -> tuple[Model, Message]:
    model = Model(Path(path).read_bytes())
    try:
        return model, call("load", Settings(), model)["model"]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def has_names(table: Any) -> TypeGuard[pd.DataFrame]:
    return isinstance(table, pd.DataFrame) and all(isinstance(name, str) for name in table.columns)


def name_targets(y: _tables.Table, inputs: list[str]) -> list[str]:
    """Returns y's own names, or else y, or y1, y2 and so on. It passes over names that an input has."""
    stem, count, taken = "y", y.shape[1], {name.casefold() for name in inputs}
    if has_names(y) and taken.isdisjoint(map(str.casefold, y.columns)):
        return list(y.columns)
    while not taken.isdisjoint(names := [stem] if count == 1 else _tables.numbered(stem, count)):
        stem = "target" if stem == "y" else stem + "_"
    return names


def plain(value: Any) -> Any:
    """Returns a part of a spec as JSON can hold it."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, _command.SEQUENCES):
        return list(value)
    if isinstance(value, np.number | np.bool_) and not isinstance(value, np.timedelta64):
        return value.item()
    return _command.spell(value)
