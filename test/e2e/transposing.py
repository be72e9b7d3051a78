# RUN: %python %s
"""A sparse matrix that changes its orientation matches SciPy's, entry for entry."""

import numpy as np
import scipy.sparse
from harness import evaluate, run, same

rng = np.random.default_rng(11)


def draw(shape, count, dtype=np.float32):
    """One column has a tenth of the entries, and the last has one."""
    rows, columns = (rng.integers(size, size=count) for size in shape)
    columns[::10] = shape[1] // 3
    columns[-1:] = shape[1] - 1
    values = rng.integers(1, 100, count).astype(dtype)
    return scipy.sparse.csr_array((values, (rows, columns)), shape)


def same_arrays(actual, expected, label):
    assert (actual.format, actual.shape) == (expected.format, expected.shape), label
    assert np.array_equal(actual.indptr, expected.indptr), label
    assert np.array_equal(actual.indices, expected.indices), label
    same(actual.data, expected.data, label)


def check(A):
    (got,) = evaluate(["csr(A.T)"], A=A)
    same_arrays(got, A.T.tocsr(), repr(A))


# These columns take a GPU one, three and five passes, over one tile or several.
for columns in [1, 256, 257, 70_000, 2**24 + 1]:
    check(draw((3000, columns), 9000))
for count in [0, 1]:
    check(draw((5, 300), count))
for dtype in [np.bool_, np.uint8, np.float64, np.int64]:
    check(draw((700, 900), 5000, dtype))

# The sort computes values that are not stored, some from a reduction or from their row.
A = draw((700, 900), 5000, np.float64)
d = rng.integers(1, 5, 700).astype(np.float64)
cases = {
    "csc(A / max(d))": (A * (1 / d.max())).tocsc(),
    "csc(A * d[:, None])": (A * d[:, None]).tocsc(),
    "csc(L)": A.tocsc(),
    "csr(C)": A,
    "csr(csc(A))": A,
}
results = evaluate(list(cases), A=A, L=A.tocoo(), C=A.tocsc(), d=d)
for got, (text, expected) in zip(results, cases.items(), strict=True):
    same_arrays(got, expected, text)

# In a loop, with new values on each pass.
LOOP = """kernel k(A, d, n, out y) {
  y = zeros([shape(A, 1)])
  for i in 1..n { y += csr(A.T * i) @ d }
}"""
same(run(LOOP, A=A, d=d, n=4)["y"], 6 * (A.T @ d))

# A single entry, whose count the compiler knows.
ONE = "kernel k(v, out C) { C = csc([2], [1], [v], (4, 3)) }"
same_arrays(
    run(ONE, v=np.array(5.0))["C"],
    scipy.sparse.csc_array(([5.0], ([2], [1])), (4, 3)),
    ONE,
)
