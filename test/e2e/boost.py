# RUN: %python %s
"""The boosting example agrees with closed forms, and with trees that NumPy grows."""

import os
import tempfile
from pathlib import Path

import numpy as np
import scipy.optimize
import scipy.special
import scipy.stats
from harness import DEVICE, EXAMPLES, IS_SLOW, attempt, ingot, run

scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
os.chdir(folder)
# Most calls share their kernel with another, and it takes seconds to compile.
os.environ["INGOT_CACHE_DIR"] = str(folder / "cache")
rng = np.random.default_rng(3)


def call(kernel, *words, **inputs):
    for name, value in inputs.items():
        if isinstance(value, np.ndarray):
            np.save(folder / name, value)
            value = f"{name}.npy"
        elif isinstance(value, str):
            value = f'"{value}"'
        words += (f"{name}={value}",)
    source = EXAMPLES / "boost.ing"
    return attempt("ingot", "run", source, kernel, *words, "--device", DEVICE)


def train(**inputs):
    done = call("train", "-o", "model.npz", **inputs)
    assert done.returncode == 0, done.stderr
    return dict(np.load(folder / "model.npz"))


def predict(X, model="model.npz"):
    done = call("predict", model, "-o", "y=p.npy", X=X)
    assert done.returncode == 0, done.stderr
    return np.load(folder / "p.npy")


def refuses(message, kernel="train", *words, **inputs):
    done = call(kernel, *words, **inputs)
    assert done.returncode == 1 and message in done.stderr, (message, done.stderr)


def grow(X, g, h, w, depth, L2, gamma, min_weight):
    """The step of each row, from an exhaustive search."""
    rate = lambda rows: g[rows].sum() ** 2 / (h[rows].sum() + L2) / 2  # noqa: E731
    best, everything = (gamma, None), np.ones(len(g), bool)
    for column in X.T if depth else []:
        for limit in np.unique(column[~np.isnan(column)]):
            for left in [column <= limit, ~(column > limit)]:
                gain = rate(left) + rate(~left) - rate(everything)
                if min(w[left].sum(), w[~left].sum()) >= min_weight and gain > best[0]:
                    best = gain, left
    steps = np.full(len(g), -g.sum() / (h.sum() + L2))
    for rows in [] if best[1] is None else [best[1], ~best[1]]:
        parts = X[rows], g[rows], h[rows], w[rows]
        steps[rows] = grow(*parts, depth - 1, L2, gamma, min_weight)
    return steps


def tweedie(p, y):
    return y**0.7 / (-0.3 * 0.7) + y * np.exp(-0.3 * p) / 0.3 + np.exp(0.7 * p) / 0.7


# Each has few values, so that binning loses nothing. One is constant, and one all NaN.
N = 240
X = rng.integers(0, 12, (N, 6)).astype(float)
signal = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 60 + rng.normal(size=N) / 4
X[:, 3], X[:, 4] = 5, np.nan
X[rng.random(N) < 0.2, 1] = np.nan
X[:, 2] = np.select([X[:, 2] == 0, X[:, 2] == 11], [-np.inf, np.inf], X[:, 2])
w = rng.integers(0, 4, N).astype(float)
RULES = {"depth": 3, "L2": 0.5, "gamma": 0.2, "min_weight": 6.0}
counts = rng.poisson(np.exp(signal)).astype(float)
# For each loss: targets, the loss itself, the link and its inverse.
LOSSES = {
    "squared": (signal, lambda p, y: (p - y) ** 2 / 2, lambda p: p, lambda p: p),
    "logistic": (
        (signal > 0.5).astype(float),
        lambda p, y: np.log1p(np.exp(p)) - y * p,
        scipy.special.logit,
        scipy.special.expit,
    ),
    "poisson": (
        counts,
        lambda p, y: scipy.special.kl_div(y, np.exp(p)),
        np.log,
        np.exp,
    ),
    "gamma": (
        np.exp(signal),
        lambda p, y: p + y / np.exp(p) - np.log(y) - 1,
        np.log,
        np.exp,
    ),
    "tweedie": (counts, tweedie, np.log, np.exp),
}
DATA = {"X": X, "weight": w, "X_eval": X, "weight_eval": w, "rounds": 3, "eta": 0.5}
# Each loss is a kernel of its own, and a slow device adds nothing to what one of them shows.
for name in ["poisson"] if IS_SLOW else LOSSES:
    y, loss, link, inverse = LOSSES[name]
    model = train(y=y, y_eval=y, loss=name, power=1.3, **DATA, **RULES)
    p, losses = np.full(N, link(np.average(y, weights=w))), []
    for _ in range(3):
        below, here, above = (loss(p + shift, y) for shift in (-1e-4, 0, 1e-4))
        g, h = (above - below) / 2e-4, (above - 2 * here + below) / 1e-8
        p = p + 0.5 * grow(X, w * g, w * h, w, **RULES)
        losses.append(np.average(loss(p, y), weights=w))
    # A row without weight may fall on either side of a split.
    np.testing.assert_allclose(
        predict(X)[w > 0, 0], inverse(p)[w > 0], 1e-5, 1e-6, err_msg=name
    )
    np.testing.assert_allclose(model["losses"], losses, rtol=1e-5, err_msg=name)

refuses("Poisson and Tweedie losses need", y=-y, y_eval=y, loss=name, **DATA)
refuses("y must be finite", y=y, y_eval=y * np.nan, loss=name, **DATA)
refuses("one value for each row", y=y[1:], y_eval=y, loss=name, **DATA)
refuses("depth must be from 1 to 10", y=y, y_eval=y, loss=name, depth=11, **DATA)
refuses("each weight must be", y=y, y_eval=y, loss=name, **DATA | {"weight": w - 1})
refuses("the columns that the model", "predict", "model.npz", X=X[:, 1:])

# A model in the first format, which every release must read.
stored = Path(__file__).parent / "Inputs" / "boost-1.npz"
at = np.array([[0.5, 9.0], [1.5, 2.0], [np.nan, 2.5], [1.5, np.nan]])
np.testing.assert_allclose(predict(at, stored)[:, 0], np.exp([0.0, 1.0, 2.0, 1.0]))

model = dict(np.load(stored))
for message, changes in [
    ("do not agree", {"feature": model["feature"][:, :, :1]}),
    ("not among its columns", {"feature": model["feature"] - 1}),
    ("does not suit", {"link": np.int64(4)}),
]:
    np.savez(folder / "changed.npz", **model | changes)
    refuses(message, "predict", "changed.npz", X=at)

if IS_SLOW:
    raise SystemExit

refuses("error: loss must be a fn, or one of squared", X=X, y=signal, loss="mse")
refuses("error: y must be a vector", X=X, y=X)
refuses("nothing can split", X=X, y=signal, weight=w / w.sum())

# Where a feature tells groups apart, the scores converge on each group's own fit.
group = rng.integers(0, 2, 4000)
G = np.column_stack([group, np.zeros(4000)])
labels = rng.binomial(3, 0.2 + 0.5 * group)
model = train(
    X=G, y=labels, loss="multiclass", depth=1, eta=0.5, X_eval=G, y_eval=labels
)
shares = np.array(
    [np.bincount(labels[group == k]) / (group == k).sum() for k in (0, 1)]
)
np.testing.assert_allclose(predict(np.eye(2)[::-1] * [1, 0]), shares, rtol=1e-5)
np.testing.assert_allclose(model["losses"][-1], -np.log(shares[group, labels]).mean())

y = 1e6 * rng.normal(group, 1 + 2 * group)
model = train(X=G, y=y, loss="gaussian", depth=1, eta=0.5, X_eval=G, y_eval=y)
fits = np.array([scipy.stats.norm.fit(y[group == k]) for k in (0, 1)])
np.testing.assert_allclose(predict(np.eye(2)[::-1] * [1, 0]), fits, rtol=1e-5)
np.testing.assert_allclose(
    model["losses"][-1], -scipy.stats.norm.logpdf(y, *fits[group].T).mean()
)

y = rng.normal(100 + group) + 5 * (rng.random(4000) < 0.1)
got = run(
    """import boost
    fn smooth(p, y) { return sqrt(1 + (p - y)^2) }
    kernel k(X, y, out p) {
      p = boost.predict(boost.train(X, y, smooth, depth = 1, eta = 0.5)[0], X)
    }""",
    X=G,
    y=y,
)["p"][:, 0]
for k in (0, 1):
    slope = lambda p, y=y[group == k]: ((p - y) / np.hypot(1, p - y)).sum()  # noqa: E731
    np.testing.assert_allclose(got[group == k], scipy.optimize.brentq(slope, 0, 200))

# Deep trees on noise soon overfit, and the best round is the last that is kept.
X, y = rng.normal(size=(600, 8)), rng.normal(size=600)
y += X[:, 0]
held = {"X_eval": X[400:], "y_eval": y[400:]}
model = train(X=X[:400], y=y[:400], **held, depth=10, bins=16, eta=0.2, patience=4)
losses = model["losses"]
assert (
    len(losses) == losses.argmin() + 5 < 100 and len(model["leaf"]) == len(losses) - 4
)
np.testing.assert_allclose(
    np.mean((predict(X[400:])[:, 0] - y[400:]) ** 2) / 2, losses.min()
)

# Each tree sees a sample of the features, and of the rows: 20 allow 19 splits.
model = train(X=X, y=y, depth=4, colsample=0.25, rounds=40)
used = [
    set(f[t < np.inf])
    for f, t in zip(model["feature"], model["threshold"], strict=True)
]
assert max(map(len, used)) == 2 and set().union(*used) == set(range(8))
y = np.where(np.arange(200) % 2, 1.0, -1.0) * 2.0 ** -(np.arange(200) % 5)
seen = []
for seed in range(8):
    train(X=np.arange(200.0)[:, None] * [1, 1], y=y, depth=10, bins=255, rounds=1, eta=1.0,
          L2=0.0, rowsample=0.1, seed=seed)  # fmt: skip
    leaves = np.load(folder / "model.npz")["threshold"]
    seen.append(frozenset(leaves[leaves < np.inf].tolist()))
assert max(map(len, seen)) <= 19 and len(set(seen)) == 8

# The host reads sizes before the first round, and nothing after that.
code = ingot(
    "compile",
    """import boost
    kernel k(X: f32[N, F], y: i32[N], out leaf, out losses) {
      let (model, history) = boost.train(X, y, "multiclass", X_eval = X, y_eval = y)
      leaf = model[3]; losses = history
    }""",
    "--emit=gpu",
    "--arch=sm_90",
)
host = code[code.index("func.func") :].partition("gpu.module")[0]
rounds = host.rindex("\n    %", 0, host.index("scf.while"))
assert "host.read" in host[:rounds] and "host.read" not in host[rounds:]
assert "_slabs" in host[rounds:]
