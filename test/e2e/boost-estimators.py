# RUN: %python %s
# REQUIRES: sklearn
# UNSUPPORTED: sanitizer
"""`ingot.boost` keeps scikit-learn's conventions, and trains what the example does."""

import importlib.util
import pickle
import warnings

import ingot
import numpy as np
from harness import DEVICE, EXAMPLES
from ingot.boost import Classifier, Regressor
from sklearn.utils.estimator_checks import check_estimator

rng = np.random.default_rng(1)
X = rng.normal(size=(300, 5))
y = X[:, 0] * X[:, 1] + rng.normal(size=300) / 10
SMALL = {"n_estimators": 3, "max_depth": 2, "device": DEVICE}


def raises(message, call):
    try:
        call()
    except (ValueError, TypeError, ingot.Error) as error:
        assert message in str(error), error
    else:
        raise AssertionError(message)


# A weighted gradient rounds differently from a repeated one, which breaks ties otherwise.
EXPECTED = {"check_sample_weight_equivalence_on_dense_data": "ties"}
if DEVICE != "sim":
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for kind in [Regressor, Classifier]:
            estimator = kind(n_estimators=20, max_depth=3, device=DEVICE)
            check_estimator(estimator, expected_failed_checks=EXPECTED)

# Squared error takes only sums and quotients, so every device grows the same trees.
sampled = SMALL | {"subsample": 0.6, "colsample": 0.6, "random_state": 7}
model = Regressor(**sampled).fit(X, y)
on_cpu = Regressor(**sampled | {"device": "cpu"}).fit(X, y)
for name, array in model.model_.items():
    np.testing.assert_allclose(array, on_cpu.model_[name], rtol=1e-7, err_msg=name)
other = Regressor(**sampled | {"random_state": 8}).fit(X, y)
assert not np.array_equal(other.model_["leaf"], model.model_["leaf"])
np.testing.assert_array_equal(
    pickle.loads(pickle.dumps(model)).predict(X), model.predict(X)
)

example = ingot.compile_file(EXAMPLES / "boost.ing", "cpu")
arrays = example.train(X, y, rounds=3, depth=2, rowsample=0.6, colsample=0.6, seed=7)
for got, expected in zip(on_cpu.model_.values(), arrays, strict=False):
    np.testing.assert_array_equal(got, expected)

own = Regressor("fn loss(p, y) { return (p - y)^2 / 2 }", **sampled).fit(X, y)
np.testing.assert_allclose(own.predict(X), model.predict(X), atol=1e-7)

if DEVICE != "sim":
    # One row outweighs the others by far more than 2^31.
    weights = np.r_[1e12, np.ones(299)]
    coarse = X.round(1)
    assert Regressor(device=DEVICE).fit(coarse, y, weights).score(coarse, y) > 0.95
    # These have no curvature over most of their range.
    huber = "fn loss(p, y) { let r = abs(p - y); return where(r < 0.1, r^2 / 0.2, r - 0.05) }"
    assert Regressor(huber, device=DEVICE).fit(X, y).score(X, y) > 0.8
    wild, ignored = np.r_[1e6, y[1:]], np.r_[0, np.ones(299)]
    robust = Regressor(huber, device=DEVICE).fit(X, wild, ignored)
    assert robust.score(X[1:], y[1:]) > 0.8
    upper = "fn loss(p, y) { return where(y > p, 0.9 * (y - p), 0.1 * (p - y)) }"
    covered = y <= Regressor(upper, max_depth=3, device=DEVICE).fit(X, y).predict(X)
    assert 0.85 < covered.mean() < 0.97, covered.mean()
    whole = Regressor("fn loss(p, y) { return mean(p - y)^2 }", **SMALL)
    raises("must be elementwise", lambda: whole.fit(X, y))

labels = np.array(["low", "middle", "high"])[np.digitize(X[:, 2], [-0.5, 0.5])]
classifier = Classifier(**SMALL).fit(X, labels, X_val=X[:50], y_val=labels[:50])
assert (classifier.predict(X) == labels).mean() > 0.97
shares = classifier.predict_proba(X[:50])
truth = shares[np.arange(50), np.searchsorted(classifier.classes_, labels[:50])]
np.testing.assert_allclose(classifier.validation_loss_[-1], -np.log(truth).mean())

if DEVICE == "cuda" and importlib.util.find_spec("cupy"):
    import cupy

    there = Regressor(**sampled).fit(cupy.asarray(X), cupy.asarray(y))
    np.testing.assert_array_equal(there.predict(cupy.asarray(X)), model.predict(X))
    there = Classifier(**SMALL).fit(cupy.asarray(X), cupy.asarray(y > 0))
    assert there.classes_.tolist() == [False, True]

raises("max_depth == 11", lambda: Regressor(**SMALL | {"max_depth": 11}).fit(X, y))
raises("must be one of squared_error", lambda: Regressor("mse", **SMALL).fit(X, y))
raises("needs X_val", lambda: Regressor(n_iter_no_change=2, **SMALL).fit(X, y))
raises(
    "a class that y does not",
    lambda: classifier.fit(X, labels, X_val=X[:1], y_val=["?"]),
)
raises("not fitted", lambda: classifier.predict(X))
raises(
    'needs a model with the loss "gaussian"', lambda: model.predict(X, return_std=True)
)
