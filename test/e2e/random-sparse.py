# RUN: %python %s
"""Seeded random sparse expressions, in every mix of formats, against an oracle."""

import random
import sys

import numpy as np
import scipy.sparse as sp
from harness import DEVICE, IS_SLOW, evaluate, same, same_entries
from sparse_oracle import FORMATS, Matrix, draw, make, multiply

SIZE = 45

# The arguments, if any, are the first seed and the one after the last.
for seed in range(
    *map(int, sys.argv[1:] or [40 if DEVICE == "cuda" and not IS_SLOW else 8])
):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    # Small whole numbers add up exactly in any order. Some are stored zeros.
    leaves, inputs = [], {}
    for name in "ABC":
        density = numbers.choice([0, 0.05, 0.3, 1], (SIZE, 1), p=[0.3, 0.3, 0.3, 0.1])
        present = numbers.random((SIZE, SIZE)) < density
        leaves.append(make(name, numbers.integers(-3, 4, present.shape), present))
        stored = sp.coo_array(
            (leaves[-1].value[present], present.nonzero()), present.shape
        )
        inputs[name] = stored.asformat(rng.choice(FORMATS))
    d, X = numbers.integers(-3, 4, SIZE) + 0.0, numbers.integers(-3, 4, (SIZE, 3)) + 0.0
    d[rng.randrange(SIZE)] = rng.choice([np.inf, np.nan])
    dense = {"d": d, "d[:, None]": d[:, None], "(X @ X.T)": X @ X.T, "3": np.array(3.0)}

    cases = {}
    for _ in range(2):
        a = draw(rng, leaves, dense, 3)
        flipped = make("", a.value.T, a.present.T)
        axis = rng.choice([0, 1, None])
        with np.errstate(all="ignore"):
            options = {
                f"{name}({a.text}, axis = {axis})": getattr(a.value, name)(axis)
                for name in ("sum", "min", "max", "argmax")
            } | {
                f"{a.text} @ d": multiply(a, d[:, None])[:, 0],
                f"{a.text} @ X": multiply(a, X),
                f"X.T @ {a.text}": multiply(flipped, X).T,
                f"nnz({a.text})": a.present.sum(),
                f"diag({a.text})": a.value.diagonal(),
                f"X @ X.T - {a.text}": X @ X.T - a.value,
            }
        cases |= rng.sample(list(options.items()), 3)
        cases[
            rng.choice(["{}", "{}", "csr({})", "csc({})", "coo({})"]).format(a.text)
        ] = a
    results = evaluate(list(cases), d=d, X=X, **inputs)
    for (text, expected), got in zip(cases.items(), results, strict=True):
        label = f"seed {seed}: {text}"
        if isinstance(expected, Matrix):
            # NumPy's zeros have other signs, as its absent entries take part.
            same_entries(got, expected.value, expected.present, label, zero_signs=False)
        else:
            same(got, expected, label, atol=1e-300)
