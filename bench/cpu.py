#!/usr/bin/env python3
"""Times the `cpu` device beside NumPy and SciPy. Needs the module `ingot`.

Usage: cpu.py [CASE...], where each is the start of some names. Every call makes a new
result, and is checked first. Ingot uses every core that it may, and its peers one.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ingot
import numpy as np
import scipy.sparse as sp

from matrices import MATRICES

BENCH = Path(__file__).resolve().parent
SAMPLES = 5
ROWS, COLUMNS = 4096, 4096

# A name, Ingot's call and its peer's.
Case = tuple[str, Callable[[], Any], Callable[[], Any]]
random: Callable[..., Any] = partial(np.random.default_rng(0).random, dtype=np.float32)


def softmax(x: Any) -> Any:
    weights = np.exp(x - x.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def logistic_grad(margin: Any, label: Any, weight: Any) -> Any:
    p = 1 / (1 + np.exp(-margin))
    return (p - label) * weight, p * (1 - p) * weight


def list_dense_cases() -> Iterator[Case]:
    program = ingot.compile_file(BENCH / "dense.ing", "cpu")
    x, y, z = random((3, ROWS, COLUMNS))
    formulas: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "affine_tanh": (lambda x, s, b: np.tanh(x * s + b[:, None]), [x, y[0], z[0]]),
        "transpose_add": (lambda x, z: x + 2 * z.T, [x, z]),
        "softmax": (softmax, [x]),
        "column_sum_sq": (lambda x: (x * x).sum(0), [x]),
        "distance": (lambda x, y: np.sqrt(np.square(x - y).sum()), [x, y]),
        "logistic_grad": (logistic_grad, [x, y, z]),
    }
    for name, (formula, inputs) in formulas.items():
        yield name, partial(program[name], *inputs), partial(formula, *inputs)


def list_sparse_cases(matrix: str) -> Iterator[Case]:
    program = ingot.compile_file(BENCH / "sparse.ing", "cpu")
    a = MATRICES[matrix]()
    b, x, wide = a[::-1].tocsr(), random(a.shape[1]), random((a.shape[1], 16))
    formulas: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "blend": (lambda a, b: 2 * a + 3 * b, [a, b]),
        "square_add": (lambda a, b: a * a + b, [a, b]),
        "multiply": (lambda a, x: a @ x, [a, x]),
        "multiply wide": (lambda a, x: a @ x, [a, wide]),
        "multiply_transposed": (lambda a, x: a.T @ x, [a, x]),
        "scale_rows": (lambda a, d: (a * d[:, None]).tocsr(), [a, x]),
        "transpose": (lambda a: a.T.tocsr(), [a]),
    }
    # The other squares are too large for a small machine.
    if matrix == "grid2d":
        formulas["product"] = (lambda a, b: (a @ b).sorted_indices(), [a, a])
    for name, (formula, inputs) in formulas.items():
        kernel = program[name.split()[0]]
        yield f"{name} {matrix}", partial(kernel, *inputs), partial(formula, *inputs)


def check(found: Any, expected: Any) -> None:
    if sp.issparse(expected):
        np.testing.assert_array_equal(found.indptr, expected.indptr)
        np.testing.assert_array_equal(found.indices, expected.indices)
        found, expected = found.data, expected.data
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


def time_once(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def main() -> None:
    for cases in [list_dense_cases(), *map(list_sparse_cases, MATRICES)]:
        for name, own, peer in cases:
            if not name.startswith(tuple(sys.argv[1:]) or ""):
                continue
            check(own(), peer())
            samples = [(time_once(own), time_once(peer)) for _ in range(SAMPLES)]
            ms, peer_ms = map(statistics.median, zip(*samples, strict=True))
            print(f"{name:<28}{ms:9.1f} ms{peer_ms / ms:7.2f}x", flush=True)


if __name__ == "__main__":
    main()
