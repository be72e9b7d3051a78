# RUN: %python %s
"""Rows of a sparse product of every size, for each use of them, against SciPy."""

import numpy as np
import scipy.sparse as sp
from harness import evaluate, fails, run, same, same_entries
from sparse_oracle import make, rank

rng = np.random.default_rng(0)


def ones_at(matrix):
    return sp.csr_array(
        (np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape
    )


def multiply(A, B):
    """The values, and where there are entries: SciPy drops the sums that cancel."""
    return (A @ B).toarray(), (ones_at(A) @ ones_at(B)).toarray() > 0


def from_rows(rows, width, dtype):
    columns = np.concatenate([np.sort(row) for row in rows]).astype(np.int32)
    offsets = np.cumsum([0, *map(len, rows)]).astype(np.int32)
    values = rng.choice([-2, -1, 1, 3], len(columns)).astype(dtype)
    return sp.csr_array((values, columns, offsets), (len(rows), width))


def make_bins(dtype):
    """Rows on both sides of each bin's limits, and of the bitmap's windows and runs."""
    width = 300_000
    limits = [0, 16, 32, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768]
    lengths = [limit + more for limit in limits for more in (0, 1)]
    right = [rng.choice(width, length, replace=False) for length in lengths]
    right += [
        np.arange(131_000, 134_100),
        np.array([0, 65_535, 65_536, 131_071, 131_072, 262_144, width - 1]),
    ]
    first_short = len(right)
    right += [rng.choice(40, 3, replace=False) for _ in range(600)]
    left = [[k] for k in range(first_short)] + [[], [14, 24, 25], [8, 25]]
    left += [first_short + np.arange(count) for count in (8, 9, 32, 33, 129, 257, 600)]
    # Many terms in few columns: on both sides of what a warp and a block will take.
    first_equal = len(right)
    right += [np.arange(128)] * 513
    left += [first_equal + np.arange(count) for count in (64, 65, 256, 257, 512, 513)]
    left += [np.arange(len(right))]
    return from_rows(left, len(right), dtype), from_rows(right, width, dtype)


A, B = make_bins(np.float64)
same_entries(
    run("kernel k(A, B, out C) { C = A @ B }", A=A, B=B)["C"],
    *multiply(A, B),
    zero_signs=False,
)

# Among more than 8,192 rows, a thread takes longer ones than it does among few.
short = A[[*range(9), 27, 28, 29, 30, 31]]
tall = sp.vstack([short, sp.csr_array((8193 - short.shape[0], A.shape[1]))], "csr")
both = "kernel k(A, B, out C, inout D) {\n C = A @ B\n D = 2 * (A @ B)\n}"
results = run(both, A=tall, B=B, D=(ones_at(tall) @ ones_at(B)).sorted_indices())
for got in results["C"], results["D"] / 2:
    same_entries(got[: short.shape[0]], *multiply(short, B), zero_signs=False)
    assert got[short.shape[0] :].nnz == 0
(got,) = evaluate(["keep(P, P > 0)"], "", "let P = A @ B", A=tall, B=B)
values, present = multiply(short, B)
same_entries(got[: short.shape[0]], values, present & (values > 0), zero_signs=False)

# Consumers, none of which stores the product.
A, B = make_bins(np.float32)
values, present = multiply(A, B)
ranks = rank(make("", values + 0.0, present))
mask = rng.random(values.shape) < rng.choice([0, 1e-4, 2e-3, 0.03], (len(values), 1))
cases = {
    "keep(2 * P, P > 0)": (2 * values, present & (values > 0)),
    "M * P": (values, present & mask),
    "topk(P, k)": (values, present & (ranks < 5)),
    "topk(P, 40 * k)": (values, present & (ranks < 200)),
}
inputs = {"A": A, "B": B, "M": sp.csr_array(mask), "k": 5}
for (text, expected), got in zip(
    cases.items(), evaluate(list(cases), "", "let P = A @ B", **inputs), strict=True
):
    same_entries(got, *expected, text, zero_signs=False)
cases = {
    "nnz(P)": present.sum(),
    "nnz(triu(P, 1000))": np.triu(present, 1000).sum(),
    "sum(abs(P), axis = 1)": abs(values).sum(1),
    "stored_min(P, axis = 1)": np.where(present, values, np.inf).min(1),
    "ones(shape(P), dtype = f32) - P": 1 - values,
}
for (text, expected), got in zip(
    cases.items(), evaluate(list(cases), "", "let P = A @ B", A=A, B=B), strict=True
):
    same(got, expected, text, atol=1e-30)

# Each semiring in each bin.
terms = [(A[[row]], B[A[[row]].indices]) for row in range(A.shape[0])]
for name, times, best, absent in [
    ("min_plus", np.add, np.minimum, np.inf),
    ("max_times", np.multiply, np.maximum, -np.inf),
]:
    wanted = np.full(values.shape, absent, np.float32)
    for row, (left, right) in zip(wanted, terms, strict=True):
        weights = np.repeat(left.data, np.diff(right.indptr))
        best.at(row, right.indices, times(weights, right.data))
    (got,) = evaluate([f'matmul(A, B, semiring = "{name}")'], A=A, B=B)
    same_entries(got, wanted, present, name, zero_signs=False)
(got,) = evaluate(['matmul(A, B, semiring = "or_and")'], A=A, B=B)
same_entries(got, present, present)

# An inout matrix takes the values alone.
kept = sp.csr_array(np.float32(present | mask))
got = run("kernel k(A, B, inout C) { C = A @ B }", A=A, B=B, C=kept)["C"]
same_entries(got, values, present | mask, zero_signs=False)

fails(
    "kernel k(A, B, inout C) { C = A @ B }",
    "keeps its pattern",
    A=A,
    B=B,
    C=sp.csr_array(np.float32(mask)),
)

# With --deterministic, a sum is in the order of the left matrix's row.
for matrix in A, B:
    matrix.data = np.float32(rng.choice([1, 1 << 12, -(1 << 12)], matrix.nnz))
got = run("kernel k(A, B, out C) { C = A @ B }", "--deterministic", A=A, B=B)["C"]
same_entries(got, (A @ B).toarray(), present, zero_signs=False)
