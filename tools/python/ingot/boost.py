"""Gradient-boosted trees as scikit-learn estimators, which `import boost` trains."""

import functools
import numbers
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state, check_scalar, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _programs
from ._errors import DataError
from ._programs import Program

__all__ = ["Classifier", "Regressor"]

_MODEL = ("feature", "threshold", "nan_left", "leaf", "link", "columns")
_GAUSSIAN_LINK = 4
_LOSSES = {
    "squared_error": "squared",
    "poisson": "poisson",
    "gamma": "gamma",
    "tweedie": "tweedie",
    "gaussian": "gaussian",
}

# A user's loss goes first, so that its errors have its own line numbers.
_TRAIN = """{definition}
import boost
kernel train(X, y, weight = None, X_eval = None, y_eval = None, weight_eval = None,
             rounds: i64, depth: i64, bins: i64, eta: f64, L2: f64, gamma: f64,
             min_weight: f64, rowsample: f64, colsample: f64, patience: i64,
             power: f64, seed: i64, out feature, out threshold, out nan_left, out leaf,
             out link, out columns, out losses) {{
  let (model, history) = boost.train(X, y, {loss}, weight = weight, rounds = rounds,
    depth = depth, bins = bins, eta = eta, L2 = L2, gamma = gamma,
    min_weight = min_weight, rowsample = rowsample, colsample = colsample,
    X_eval = X_eval, y_eval = y_eval, weight_eval = weight_eval, patience = patience,
    power = power, seed = seed)
  feature = model[0]; threshold = model[1]; nan_left = model[2]; leaf = model[3]
  link = model[4]; columns = model[5]; losses = history
}}
"""
_USE = """import boost
kernel predict(X, feature, threshold, nan_left, leaf, link, columns, out y) {
  y = boost.predict((feature, threshold, nan_left, leaf, link, columns), X)
}
kernel scores(X, feature, threshold, nan_left, leaf, link, columns, out y) {
  y = boost.scores((feature, threshold, nan_left, leaf, link, columns), X)
}
kernel fetch(x, out y) { y = x }
"""


@functools.lru_cache(maxsize=32)
def _compile(source: str, device: str) -> Program:
    return _programs.compile(source, device, arrays="numpy")


def _is_on_gpu(array: Any) -> bool:
    locate = getattr(array, "__dlpack_device__", None)
    return locate is not None and locate()[0] in (2, 13)


def _call(program: Program, kernel: str, **arguments: Any) -> Any:
    """Copies the host's arrays to the program's device first."""
    return program[kernel](
        **{
            name: program.device._upload(value)
            if isinstance(value, np.ndarray)
            else value
            for name, value in arguments.items()
        }
    )


def _as_floats(vector: Any, name: str) -> Any:
    if vector is None or _is_on_gpu(vector):
        return vector
    array = check_array(vector, ensure_2d=False, dtype=np.float64, input_name=name)
    if array.ndim != 1:
        raise DataError(f"{name} must have one axis, not the shape {array.shape}")
    return array


# scikit-learn reads the settings from the signature, and prints them itself.
@dataclass(eq=False, repr=False)
class _Boosting(BaseEstimator):  # type: ignore[misc]
    _: KW_ONLY
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int = 6
    max_bins: int = 64
    l2_regularization: float = 1.0
    min_split_gain: float = 0.0
    min_weight_leaf: float = 1.0
    subsample: float = 1.0
    colsample: float = 1.0
    n_iter_no_change: int | None = None
    random_state: Any = None
    device: str = "cuda"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _check_features(self, X: Any, reset: bool) -> Any:
        if _is_on_gpu(X):
            if X.ndim != 2:
                raise DataError(f"X must have two axes, not {X.ndim}")
            return validate_data(self, X, reset=reset, skip_check_array=True)
        floats = [np.float64, np.float32]
        return validate_data(
            self, X, reset=reset, dtype=floats, ensure_all_finite=False
        )

    def _check_settings(self) -> dict[str, Any]:
        """They are checked here too, so that an error has the name that was used."""

        def check(name: str, kind: type, *limits: Any) -> Any:
            low, high, closed = limits
            value = getattr(self, name)
            return check_scalar(
                value, name, kind, min_val=low, max_val=high, include_boundaries=closed
            )

        whole, real = numbers.Integral, numbers.Real
        waits = self.n_iter_no_change is not None
        return {
            "rounds": check("n_estimators", whole, 1, None, "left"),
            "depth": check("max_depth", whole, 1, 10, "both"),
            "bins": check("max_bins", whole, 2, 255, "both"),
            "eta": check("learning_rate", real, 0, None, "neither"),
            "L2": check("l2_regularization", real, 0, None, "left"),
            "gamma": check("min_split_gain", real, 0, None, "left"),
            "min_weight": check("min_weight_leaf", real, 0, None, "left"),
            "rowsample": check("subsample", real, 0, 1, "right"),
            "colsample": check("colsample", real, 0, 1, "right"),
            "patience": check("n_iter_no_change", whole, 1, None, "left")
            if waits
            else 0,
            "seed": self.random_state
            if isinstance(self.random_state, whole)
            else check_random_state(self.random_state).randint(2**31),
        }

    def _start_fit(self, X: Any, y: Any, X_val: Any, y_val: Any) -> Any:
        """Forgets the last fit, so that one that fails leaves no mixture."""
        self.__dict__.pop("model_", None)
        if y is None:
            raise DataError("fit requires y to be passed, but the target y is None")
        if (X_val is None) != (y_val is None):
            raise DataError("pass both X_val and y_val, or neither")
        if self.n_iter_no_change is not None and X_val is None:
            raise DataError("n_iter_no_change needs X_val and y_val")
        return self._check_features(X, reset=True)

    def _train(self, source: str, X_val: Any, **arguments: Any) -> None:
        if X_val is not None:
            arguments["X_eval"] = self._check_features(X_val, reset=False)
        settings = self._check_settings()
        program = _compile(source, self.device)
        *model, self.validation_loss_ = _call(program, "train", **arguments, **settings)
        self.model_ = dict(zip(_MODEL, model, strict=True))
        self.n_estimators_ = len(self.model_["leaf"])

    def _apply(self, kernel: str, X: Any) -> Any:
        check_is_fitted(self)
        X = self._check_features(X, reset=False)
        return _call(_compile(_USE, self.device), kernel, X=X, **self.model_)


@dataclass(eq=False, repr=False)
class Regressor(RegressorMixin, _Boosting):  # type: ignore[misc]
    """`loss` is "squared_error", "poisson", "gamma", "tweedie" (with `power`),
    "gaussian", or the source of an Ingot function: "fn loss(p, y) { ... }"."""

    loss: str = "squared_error"
    _: KW_ONLY
    power: float = 1.5

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        X = self._start_fit(X, y, X_val, y_val)
        if self.loss in _LOSSES:
            source = _TRAIN.format(definition="", loss=f'"{_LOSSES[self.loss]}"')
        elif isinstance(self.loss, str) and "fn loss" in self.loss:
            source = _TRAIN.format(definition=self.loss, loss="loss")
        else:
            raise DataError(
                f"loss is {self.loss!r}, but must be one of {', '.join(_LOSSES)}, "
                "or the source of 'fn loss(p, y)'"
            )
        self._train(
            source,
            X_val,
            X=X,
            y=_as_floats(y if _is_on_gpu(y) else column_or_1d(y, warn=True), "y"),
            weight=_as_floats(sample_weight, "sample_weight"),
            y_eval=_as_floats(y_val, "y_val"),
            weight_eval=_as_floats(sample_weight_val, "sample_weight_val"),
            power=self.power,
        )
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The means, and if asked for the standard deviations of "gaussian"."""
        predicted = self._apply("predict", X)
        if not return_std:
            return predicted[:, 0]
        if self.model_["link"] != _GAUSSIAN_LINK:
            raise DataError('return_std needs a model with the loss "gaussian"')
        return predicted[:, 0], predicted[:, 1]


class Classifier(ClassifierMixin, _Boosting):  # type: ignore[misc]
    """Has the logistic loss for two classes, and a tree for each of more."""

    def _read_labels(self, y: Any) -> Any:
        if _is_on_gpu(y):
            y = _compile(_USE, self.device).fetch(y)
        labels = column_or_1d(y, warn=True)
        check_array(labels, ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
        return labels

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        X = self._start_fit(X, y, X_val, y_val)
        self.classes_, codes = np.unique(self._read_labels(y), return_inverse=True)
        if len(self.classes_) < 2:
            raise DataError("y has 1 class, but needs two or more")
        if y_val is not None:
            labels = self._read_labels(y_val)
            if not np.isin(labels, self.classes_).all():
                raise DataError("y_val has a class that y does not")
            y_val = np.searchsorted(self.classes_, labels)
        loss = '"logistic"' if len(self.classes_) == 2 else '"multiclass"'
        self._train(
            _TRAIN.format(definition="", loss=loss),
            X_val,
            X=X,
            y=codes,
            weight=_as_floats(sample_weight, "sample_weight"),
            y_eval=y_val,
            weight_eval=_as_floats(sample_weight_val, "sample_weight_val"),
            power=1.5,
        )
        return self

    def decision_function(self, X: Any) -> Any:
        scores = self._apply("scores", X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> Any:
        shares = self._apply("predict", X)
        return np.hstack([1 - shares, shares]) if len(self.classes_) == 2 else shares

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)
        best = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return self.classes_[best]
