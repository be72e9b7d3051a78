# RUN: %python %s
"""An absent entry is a hard zero, in every format and wherever it is used."""

import numpy as np
import scipy.sparse as sp
from harness import evaluate, run, same

nan, inf = np.nan, np.inf
rng = np.random.default_rng(5)


def whole(shape, density=1.0):
    return rng.integers(1, 9, shape) * (rng.random(shape) < density).astype(float)


for kind in [sp.csr_array, sp.csc_array, sp.coo_array]:
    cases = {
        "dense(S * D)": [2, 0],
        "dense(S * T)": [2, 0],
        "dense(Z * D)": [2, nan],
        "dense(inf * S)": [inf, 0],
        "dense(S / [1, 0])": [2, 0],
        "dense(S / S)": [1, 0],
        "1 / S": [0.5, inf],
        "S + a": [2, 0],
        "dense(sqrt(S ^ 2) * D)": [2, 0],
        "dense(maximum(S, 0) * D)": [2, 0],
        "maximum(S, a) * D": [2, nan],
        "dense(S) * D": [2, nan],
        "[1, -0.0] + S": [3, -0.0],
        "S - [1, -0.0]": [1, 0],
    }
    got = evaluate(
        list(cases),
        S=kind([[2.0, 0]]),
        T=kind([[1.0, nan]]),
        Z=kind(([2.0, 0], ([0, 0], [0, 1]))),
        D=np.array([1, nan]),
        a=0,
    )
    for (text, expected), value in zip(cases.items(), got, strict=True):
        same(value, np.array([expected], float), f"{text} {kind.__name__}")

    U, S, T = whole((41, 41)), whole((41, 41), 0.2), whole((41, 41), 0.3)
    d = whole(41)
    cases = {
        "U + 2 * S * d[:, None]": 1,
        "S.T * d + U": 1,
        "U - S * T.T": 1,
        "U + (S - 3 * T)": 2,
        "S": 1,
        "2 * U - abs(S)": 2,
        "cos(S) * U": 1,
    }
    for text, launches in cases.items():
        source = f"kernel k(inout U, S, T, d) {{ U = {text} }}"
        got = run(source, U=U, S=kind(S), T=sp.csr_array(T), d=d)
        same(got["U"], eval(text, vars(np), globals()), text, ulps=4)
        assert got.launches == launches, (text, got.launches)


# A size is no literal, even where the kernel is specialised on its being 1.
for n in [1, 2]:
    source = "kernel k(S, x: f64[N], out y) { y = S^N * inf }"
    same(run(source, S=kind([[2.0, 0]]), x=np.ones(n))["y"], [[inf, nan]])

U = whole((41, 41))
got = run("kernel k(inout U, S, out y) { y = 2 * (U + S) }", U=U, S=kind(S))
same(got["U"], U)
same(got["y"], 2 * (U + S))
