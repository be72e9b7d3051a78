# RUN: %python %s
# REQUIRES: sklearn
# UNSUPPORTED: device-sim, sanitizer
"""At equal settings, the held-out loss is at most 2% above scikit-learn's."""

import itertools

import numpy as np
from harness import DEVICE
from ingot.boost import Classifier, Regressor
from sklearn import datasets, ensemble, metrics
from sklearn.model_selection import RepeatedKFold

rng = np.random.default_rng(0)
FOLDS = RepeatedKFold(n_splits=4, n_repeats=5, random_state=0)
SHARED = {"max_depth": 4, "max_bins": 64, "l2_regularization": 1.0}
THEIRS = {"min_samples_leaf": 1, "max_leaf_nodes": None, "early_stopping": False}
DEVIANCES = {
    "squared_error": metrics.mean_squared_error,
    "poisson": metrics.mean_poisson_deviance,
    "gamma": metrics.mean_gamma_deviance,
}


def compare(name, X, y, loss=None, weight=None, folds=20, rounds=40):
    kind = {"loss": loss} if loss else {}
    ours = Regressor if loss else Classifier
    theirs = getattr(ensemble, f"HistGradientBoosting{ours.__name__}")
    models = [
        ours(n_estimators=rounds, random_state=0, device=DEVICE, **kind, **SHARED),
        theirs(max_iter=rounds, random_state=0, **kind, **SHARED, **THEIRS),
    ]
    totals = np.zeros(2)
    for train, test in itertools.islice(FOLDS.split(X), folds):
        # In small data several features often split a node alike. Rounding then picks
        # scikit-learn's, which moves its loss on `wine` by 4% either way.
        X = X[:, rng.permutation(X.shape[1])]
        w = (None, None) if weight is None else (weight[train], weight[test])
        for place, model in enumerate(models):
            model.fit(X[train], y[train], sample_weight=w[0])
            predicted = (model.predict if loss else model.predict_proba)(X[test])
            measure = DEVIANCES.get(loss, metrics.log_loss)
            totals[place] += measure(y[test], predicted, sample_weight=w[1]) / folds
    print(f"{name:16} {totals[0]:10.5g} {totals[1]:10.5g} {totals[0] / totals[1]:.4f}")
    assert 0.95 < totals[0] / totals[1] < 1.02, name


for loss in DEVIANCES:
    compare(f"diabetes {loss[:7]}", *datasets.load_diabetes(return_X_y=True), loss)
for name in ["iris", "wine", "breast_cancer"]:
    compare(name, *getattr(datasets, f"load_{name}")(return_X_y=True))
compare("digits", *datasets.load_digits(return_X_y=True), folds=4)

X, y = datasets.make_friedman1(300_000, 12, noise=1, random_state=0)
compare("friedman", X.astype(np.float32), y, "squared_error", folds=1, rounds=100)
X, y = X[:60_000], y[:60_000]
compare("counts", X, rng.poisson(np.exp(y / 8 - 2)), "poisson", folds=1)
compare(
    "weighted", X, y, "squared_error", weight=1 + rng.exponential(size=len(y)), folds=1
)
# Values are missing where they are high, so the side that NaN takes matters.
compare(
    "missing",
    np.where(rng.random(X.shape) < X**4, np.nan, X),
    y,
    "squared_error",
    folds=1,
)
for classes in [2, 5]:
    X, y = datasets.make_classification(
        60_000, 20, n_informative=10, n_classes=classes, random_state=0
    )
    compare(f"{classes} classes", X, y, folds=1)
