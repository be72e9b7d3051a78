# RUN: %python %s
"""Products of two sparse matrices, and what fuses with them, against SciPy and NumPy."""

import json

import numpy as np
import scipy.sparse as sp
from harness import DEVICE, evaluate, fails, ingot, run, same, same_entries
from sparse_oracle import make, rank

rng = np.random.default_rng(0)


def ones_at(matrix):
    return sp.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)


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
    lengths = [0, 1, 128, 129, 256, 257, 1024, 1025, 2048, 2049, 5000]
    right = [rng.choice(width, length, replace=False) for length in lengths]
    right += [np.arange(131_000, 134_100), np.array([0, 65_535, 65_536, 131_071, 131_072, 262_144, width - 1])]
    first_short = len(right)
    right += [rng.choice(40, 3, replace=False) for _ in range(600)]
    left = [[k] for k in range(first_short)] + [[], [10, 11, 12], [6, 12]]
    left += [first_short + np.arange(count) for count in (8, 9, 32, 33, 129, 257, 600)]
    left += [np.arange(len(right))]
    return from_rows(left, len(right), dtype), from_rows(right, width, dtype)


for dtype, options in [(np.float32, []), (np.float64, ["--deterministic"]), (np.int32, [])]:
    A, B = make_bins(dtype)
    values, present = multiply(A, B)
    got = run("kernel k(A, B, out C) { C = A @ B }", *options, A=A, B=B)["C"]
    same_entries(got, values, present, zero_signs=False)

# Consumers, none of which stores the product.
A, B = make_bins(np.float32)
values, present = multiply(A, B)
ranks = rank(make("", values + 0.0, present))
mask = rng.random(values.shape) < 0.01
cases = {
    "keep(2 * P, P > 0)": (2 * values, present & (values > 0)),
    "M * P": (values, present & mask),
    "topk(P, k)": (values, present & (ranks < 5)),
    "topk(P, 40 * k)": (values, present & (ranks < 200)),
}
inputs = {"A": A, "B": B, "M": sp.csr_array(mask), "k": 5}
for (text, expected), got in zip(cases.items(), evaluate(list(cases), "", "let P = A @ B", **inputs), strict=True):
    same_entries(got, *expected, text, zero_signs=False)
cases = {
    "nnz(P)": present.sum(),
    "nnz(triu(P, 1000))": np.triu(present, 1000).sum(),
    "sum(abs(P), axis = 1)": abs(values).sum(1),
    "stored_min(P, axis = 1)": np.where(present, values, np.inf).min(1),
    "ones(shape(P), dtype = f32) - P": 1 - values,
}
for (text, expected), got in zip(cases.items(), evaluate(list(cases), "", "let P = A @ B", A=A, B=B), strict=True):
    same(got, expected, text, atol=1e-30)

# An inout matrix takes the values alone.
kept = sp.csr_array(np.float32(present | mask))
got = run("kernel k(A, B, inout C) { C = A @ B }", A=A, B=B, C=kept)["C"]
same_entries(got, values, present | mask, zero_signs=False)

# Semirings skip absent terms.
a, b = (sp.random_array((30, 30), density=0.4, format="csr", rng=rng) for _ in range(2))
x, y = a.toarray()[:, :, None], b.toarray()
linked = (x != 0) & (y != 0)
texts = [f'matmul(A, B, semiring = "{name}")' for name in ("min_plus", "max_times", "or_and")]
expected = [np.where(linked, x + y, np.inf).min(1), np.where(linked, x * y, 0).max(1), linked.any(1)]
for got, wanted in zip(evaluate(texts, A=a, B=b), expected, strict=True):
    same_entries(got, wanted, linked.any(1))
fails('kernel k(A, out C) { C = matmul(A, A, semiring = "x") }', '"min_plus"', A=a)

for kind in [sp.csr_array, sp.csc_array, sp.coo_array]:
    P = kind([[1.0, 1, 0], [1, 0, 1], [1, 1, 0]])
    Y = np.array([[1.0, 0], [0, 1], [1, 0]])
    got = evaluate(["P @ P.T", "P.T @ P.T", "offdiag(P @ P.T) @ Y"], P=P, Y=Y)
    same_entries(got[0], [[2.0, 1, 2], [1, 2, 1], [2, 1, 2]], np.ones((3, 3)))
    same_entries(got[1], (P.T @ P.T).toarray(), (P.T @ P.T).toarray())
    same(got[2], [[2.0, 1], [2, 0], [2, 1]])
    got = evaluate(
        ["U @ V.T", "topk(K @ K.T, 1)", "E @ F", "sum(L * (L @ L))"],
        U=kind([[1.0, 1]]),
        V=kind([[1.0, -1]]),
        K=kind([[1.0, 0], [2, 1], [0, 3]]),
        E=kind((2, 0)),
        F=kind((0, 3)),
        L=kind(np.tril(np.ones((4, 4)), -1)),
    )
    same_entries(got[0], [[0.0]], [[True]])
    best = np.array([[0.0, 2, 0], [0, 5, 0], [0, 0, 9]])
    same_entries(got[1], best, best)
    same_entries(got[2], np.zeros((2, 3)), np.zeros((2, 3)))
    same(got[3], 4.0)

# Rewrites, for a product that is not square. `explain` names each.
A, B = (sp.csr_array(rng.integers(1, 4, s) * (rng.random(s) < 0.3) + 0.0) for s in [(9, 6), (6, 7)])
C, X = (A @ B).toarray(), rng.integers(-3, 4, (7, 4)) + 0.0
off = C * (1 - np.eye(9, 7))
cases = {
    "P @ X": C @ X,
    "ones(9) @ P": C.sum(0),
    "sum(P)": C.sum(),
    "diag(P)": C.diagonal(),
    "offdiag(P) @ X": off @ X,
    "sum(offdiag(P), axis = 0)": off.sum(0),
}
names = ", ".join(f"out y{i}" for i in range(len(cases)))
body = "; ".join(f"y{i} = {text}" for i, text in enumerate(cases))
source = f"kernel k(A, B, X, {names}) {{ let P = A @ B; {body} }}"
for options, count in [([], 4), (["--no-reassociate"], 0)]:
    for got, wanted in zip(run(source, *options, A=A, B=B, X=X).values(), cases.values(), strict=True):
        same(got, wanted, atol=1e-300)
    report = ingot("explain", source, "--json", *options, A=A, B=B, X=X)
    assert len(json.loads(report).get("rewrites", [])) == count
    assert ("rows of a product" in report) == bool(options)

# A node with no neighbour sees nothing of its own label.
alone = sp.diags_array(np.float32(rng.random(50)), format="csr")
(got,) = evaluate(["offdiag(P @ P.T) @ Y"], P=alone, Y=np.float32(rng.random((50, 8))))
assert not got.any()

# Too large is an answer.
column = sp.csr_array(np.ones((46_341, 1), np.float32))
fails("kernel k(P, out C) { C = P @ P.T }", "at least 2147488281 entries", "--memory-limit=1G", P=column)
if DEVICE != "sim":
    same(evaluate(["nnz(P @ P.T)"], P=column)[0], np.int64(2_147_488_281))
    identity = sp.eye_array(100_000, format="csr")
    got = run("kernel k(I, out C) { C = I @ I }", "--memory-limit=16M", I=identity)["C"]
    assert got.nnz == 100_000 and (got != identity).nnz == 0
if DEVICE == "cuda":
    full = sp.csr_array(np.ones((1291, 1291), np.float32))
    got = run("kernel k(A, out C) { C = A @ A }", "--memory-limit=64M", A=full)["C"]
    same(got.data, np.full(1_666_681, 1291, np.float32))
