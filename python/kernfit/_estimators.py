"""The scikit-learn estimators."""

from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from ._base import Estimator, FilePath
from ._child import Model, Settings, call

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
        return self._fit(X, self._targets(y), self._spec())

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


def load(path: FilePath) -> KernfitRegressor:
    """Returns the fitted estimator in a .kf file, whether Python or the command wrote it."""
    model = Model(Path(path).read_bytes())
    try:
        info = call("load", Settings(), model)["model"]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return KernfitRegressor()._open(model, info)
