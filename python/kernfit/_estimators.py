"""The scikit-learn estimators."""

import json
from typing import Any, Literal, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.multiclass import type_of_target

from ._base import Estimator, FilePath, has_names, read_model
from ._child import Message, Model

Array = NDArray[np.float64]


class KernfitRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Learns a function from a table and from what you already know, with error bars.

    Parameters
    ----------
    spec : dict or path, optional
        What is known beforehand, with the keys of a spec file, or the path of one. With none, all is learned.
        The columns of an array are named x1, x2 and so on.
    random_state : int, RandomState or None, default=0
        The seed of all that is random.
    memory_limit : str, optional
        A size such as "4GB". The default is three quarters of what the process may use.
    progress : bool, optional
        Whether a long call shows a bar. By default it does on a terminal and in a notebook.

    Attributes
    ----------
    spec_ : dict
        The spec, with every number that was learned written in.
    target_names_ : list of str
        The names of y's columns, which begin those of the results.
    n_features_in_, feature_names_in_
        As in all of scikit-learn.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learns y, which has a column for each target, from X. Both may have blanks."""
        self._forget()
        return self._fit(X, self._targets(y))

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False, *, interval: str = ...) -> Array: ...
    @overload
    def predict(self, X: Any, return_std: Literal[True], *, interval: str = ...) -> tuple[Array, Array]: ...
    def predict(
        self, X: Any, return_std: bool = False, *, interval: str = "measurement"
    ) -> Array | tuple[Array, Array]:
        """Returns the mean at each row, and with return_std the sd too. Several targets have a column each.

        The sd is that of a new measurement. With interval="function" it leaves out the noise.
        """
        if not return_std:
            return self._results(X, ["mean"], mean_only=True, interval=interval)[0]
        mean, sd = self._results(X, ["mean", "sd"], interval=interval)
        return mean, sd

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class KernfitClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Learns the chance of one of two outcomes, such as pass and fail.

    It has the parameters and attributes of KernfitRegressor, and classes_. In the tables that it returns,
    COL_mean is the chance of the second of spec_["outcomes"], which is the word that affirms if there is one.
    """

    classes_: NDArray[Any]

    def fit(self, X: Any, y: Any) -> Self:
        """Learns y, which holds two classes and perhaps blanks, from X."""
        self._forget()
        outcomes = self._outcomes(y)
        known = np.array(outcomes.dropna().tolist())
        kind = type_of_target(known, input_name="y", raise_unknown=True)
        if kind.startswith("continuous"):
            raise ValueError("Unknown label type: y is continuous, which KernfitRegressor is for")
        classes = np.unique(known)
        if len(classes) != 2:
            counted = "1 class" if len(classes) == 1 else f"{len(classes)} classes"
            raise ValueError(f"Only binary classification is supported. y has {counted}, and needs two")
        self.classes_, self._words = classes, [str(each).strip() for each in classes]
        if "" in self._words or self._words[0].casefold() == self._words[1].casefold():  # one word, to kernfit
            self._words = ["0", "1"]
        return self._fit(X, self._known_targets(outcomes))

    def predict_proba(self, X: Any) -> Array:
        """Returns the chance of each of classes_, at each row."""
        [chance] = self._results(X, ["mean"], mean_only=True)
        chances = np.column_stack([1 - chance, chance])
        is_second = self.spec_.get("outcomes", self._words)[1].casefold() == self._words[1].casefold()
        return chances if is_second else chances[:, ::-1]

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns the likelier class at each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def _outcomes(self, y: Any) -> pd.Series:
        table = self._targets(y)
        values = column_or_1d(np.asarray(table, object), warn=table.shape[1] == 1 and np.ndim(np.asarray(y)) == 2)
        return pd.Series(values, name=table.columns[0] if has_names(table) else None)

    def _known_targets(self, y: Any) -> pd.DataFrame:
        outcomes = self._outcomes(y)
        words = outcomes.map(dict(zip(self.classes_, self._words, strict=True)))
        if len(strange := outcomes[words.isna() & outcomes.notna()]):
            raise ValueError(f"y holds {strange.iloc[0]!r}, and the classes are {self.classes_.tolist()}")
        # A file whose target was 0 or 1 has no words.
        has_words = not self.__sklearn_is_fitted__() or "outcomes" in self.spec_
        return words.astype("category" if has_words else float).to_frame()

    def _adopt(self, model: Model, info: Message) -> None:
        if not is_pass_or_fail(info):
            raise ValueError("the model is not of one pass-or-fail target; use KernfitRegressor")
        super()._adopt(model, info)

    def _open(self, model: Model, info: Message) -> Self:
        super()._open(model, info)
        words = self.spec_.get("outcomes", ["0", "1"])
        self.classes_, order = np.unique(classes_of(words), return_index=True)
        self._words = [words[i] for i in order]
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def classes_of(words: list[str]) -> NDArray[Any]:
    """Returns the truth values or numbers that a file's two words spell, or else the words."""
    if set(words) == {"False", "True"}:
        return np.array(words) == "True"
    numbers = pd.to_numeric(words, errors="coerce")
    return numbers if [str(number) for number in numbers] == words else np.array(words)


def is_pass_or_fail(info: Message) -> bool:
    return json.loads(info["spec"]).get("noise", {}).get("distribution") == "bernoulli"


def load(path: FilePath) -> KernfitRegressor | KernfitClassifier:
    """Returns the fitted estimator in a .kf file: a classifier if its one target is pass or fail."""
    model, info = read_model(path)
    return (KernfitClassifier() if is_pass_or_fail(info) else KernfitRegressor())._open(model, info)
