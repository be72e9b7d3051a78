# RUN: %python %s
"""Sparse results and destinations, in each format."""

import json

import numpy as np
import scipy.sparse as sp
from harness import evaluate, fails, ingot, run, same, same_entries

rng = np.random.default_rng(0)
NAN, INF = np.nan, np.inf
_ = None


def make(kind, rows, dtype=float):
    """From lists in which None is absent."""
    values, present = split(rows, dtype)
    return kind((values[present], present.nonzero()), present.shape)


def split(rows, dtype=float):
    present = np.array([[value is not None for value in row] for row in rows])
    return np.array([[value or 0 for value in row] for row in rows], dtype), present


def expect(cases, /, **inputs):
    for (text, rows), got in zip(
        cases.items(), evaluate(list(cases), **inputs), strict=True
    ):
        same_entries(got, *split(rows), text)


def waits(source, **inputs):
    return "waits_at_lines" in json.loads(ingot("explain", source, "--json", **inputs))


for kind in [sp.csr_array, sp.csc_array, sp.coo_array]:
    # Absent is a hard zero, a stored zero is a number, and nothing is dropped.
    expect(
        {
            "S * [1, nan]": [[2, _]],
            "S * T": [[2, _]],
            "Z * [1, nan]": [[2, NAN]],
            "big * S": [[INF, _]],
            "zero * S": [[0, _]],
            "S / [1, 0]": [[2, _]],
            "S / S": [[1, _]],
            "S - S": [[0, _]],
            "S + T": [[3, NAN]],
        },
        S=make(kind, [[2, _]]),
        T=make(kind, [[1, NAN]]),
        Z=make(kind, [[2, 0]]),
        big=INF,
        zero=0.0,
    )
    expect(
        {
            "A * x[:, None]": [[2, _, 4], [_, 9, 12], [_, 20, 24]],
            "A * x": [[2, _, 8], [_, 9, 16], [_, 15, 24]],
            "0.5 * B": [[_, 0.5, _], [_, _, 1], [_, _, _]],
            "A + B.T": [[1, _, 2], [1, 3, 4], [_, 7, 6]],
            "A / sum(A, axis = 1, keepdims = true) * [3, 7, 11][:, None]": [
                [1, _, 2],
                [_, 3, 4],
                [_, 5, 6],
            ],
            "A[[2, -3, 2]]": [[_, 5, 6], [1, _, 2], [_, 5, 6]],
            "A[1:, ::-1]": [[4, 3, _], [6, 5, _]],
            "topk(A, 1)": [[_, _, 2], [_, _, 4], [_, _, 6]],
            "csr(dense(B) - 1)": [[-1, _, -1], [-1, -1, 1], [-1, -1, -1]],
        },
        A=make(kind, [[1, _, 2], [_, 3, 4], [_, 5, 6]]),
        B=make(kind, [[_, 1, _], [_, _, 2], [_, _, _]]),
        x=np.array([2.0, 3, 4]),
    )
    # A row or a column stretches, and its entries repeat.
    row, column = make(kind, [[1, _, 3, 4]]), make(kind, [[_], [2]])
    got = evaluate(
        ["E + O", "R * C", "R + C", "R + ones([2, 4])"],
        E=kind((2, 4)),
        O=kind(np.ones((1, 4))),
        R=row,
        C=column,
    )
    same_entries(got[0], np.ones((2, 4)), np.ones((2, 4)))
    same_entries(got[1], *split([[_, _, _, _], [2, _, 6, 8]], float))
    same_entries(got[2], *split([[1, _, 3, 4], [3, 2, 5, 6]], float))
    same(got[3], [[2.0, 1, 4, 5]] * 2)
    for shape in [(0, 0), (2, 0), (0, 3), (2, 3)]:
        texts = ["A.T.T + B", "csc(A)", "topk(A, 2)", "coo(dense(A))"]
        for got in evaluate(texts, A=kind(shape), B=sp.csc_array(shape)):
            same_entries(got, np.zeros(shape), np.zeros(shape))

    # A matrix that is passed in keeps its pattern.
    add = "kernel k(E, inout F) { F = E + F }"
    F = make(kind, [[_, 2, 3], [4, _, _]])
    got = run(add, E=make(sp.csr_array, [[_, 1, _], [1, _, _]]), F=F)["F"]
    same_entries(got, *split([[_, 3, 3], [5, _, _]]))
    assert got.format == F.format
    stray = make(kind, [[_, 1, _], [_, _, 1]])
    fails(add, "no entry at row 1 and column 2", E=stray, F=F)
    got = run("kernel k(E, inout F) { F *= E }", E=stray, F=F)["F"]
    same_entries(got, *split([[_, 2, 0], [0, _, _]]))
    loop = """kernel k(A, n, inout F, out G) {
      G = A + A.T
      for i in 0..n { if i % 2 == 0 { F = 2 * F; G *= i + 2 } else { F += F.T } }
    }"""
    got = run(loop, A=make(kind, [[_, 1], [_, 2]]), n=3, F=make(kind, [[_, 1], [2, _]]))
    same_entries(got["F"], *split([[_, 12], [12, _]]))
    same_entries(got["G"], *split([[_, 8], [8, 32]]))

    # Only a new pattern has to be counted.
    A = make(kind, [[1, _], [2, 3]])
    assert not waits("kernel k(A, out C) { C = csc(sqrt(A) * A + A) }", A=A)
    assert not waits("kernel k(A, inout F) { F = A * F }", A=A, F=A)
    assert waits("kernel k(A, B, out C) { C = A + B }", A=A, B=A)

# Many words of slots, hubs, empty runs, both index widths, and each kind of element.
for dtype, kinds in [
    (np.float32, "csr csr csr"),
    (np.int32, "coo coo coo"),
    (bool, "csc csr coo"),
]:
    density = rng.choice([0, 0.002, 0.05, 1], (3, 300, 1), p=[0.6, 0.2, 0.19, 0.01])
    present = rng.random((3, 300, 1500)) < density
    values = (rng.integers(1, 9, present.shape) * present).astype(dtype)
    A, B, C = (
        sp.coo_array(v).asformat(k) for v, k in zip(values, kinds.split(), strict=True)
    )
    wide = sp.coo_array((B.tocoo().data, np.int64(B.tocoo().coords)), B.shape).asformat(
        B.format
    )
    texts = ["A + B + C", "A * B + C", "csc(A)", "coo(C.T)"]
    got = evaluate(texts, A=A, B=wide, C=C)
    same_entries(got[0], values.sum(0, dtype), present.any(0))
    same_entries(
        got[1], values[0] * values[1] + values[2], present[0] & present[1] | present[2]
    )
    same_entries(got[2], values[0], present[0])
    same_entries(got[3], values[2].T, present[2].T)
    assert [matrix.format for matrix in got] == [A.format, A.format, "csc", "coo"]

assert "to convert it to be by rows" in ingot(
    "explain", "kernel k(A, B, out C) { C = A + B }", A=A.tocsr(), B=A
)
got = run(
    "kernel k(A, out C: coo<f32>[R, N]) { C = 2 * A }",
    A=make(sp.csc_array, [[_, 1], [2, _]]),
)["C"]
assert got.format == "coo"
same_entries(got, *split([[_, 2], [4, _]], np.float32))

# Nothing grows with the shape of a COO matrix.
A, B = (
    sp.coo_array(([1.0, 2], ([5, 2**40], [at, 7])), (2**41, 2**41)) for at in (1, 2**39)
)
(got,) = evaluate(["A + B.T.T + A.T"], A=A, B=B)
same(np.array(got.coords), np.array([[1, 5, 5, 7, 2**40], [5, 1, 2**39, 2**40, 7]]))
same(got.data, [1.0, 1, 1, 2, 4])

# Triplets, in any order, with one that repeats many times.
expect(
    {
        "coo([0, 0], 0, [1.0, 2], [1, 1])^2": [[9]],
        "csr(0, 1, f64(arange(5)), [1, 3])": [[_, 10, _]],
    }
)
rows, columns = rng.integers(0, [[700], [300]], (2, 20_000), np.int32)
rows[::2], columns[::2] = 3, 4
weights = rng.integers(-3, 4, 20_000) + 0.0
triplets = {"r": rows, "c": columns, "v": weights}
got = evaluate(
    ["S", "i", "j", "cumsum(2 * w)"],
    "",
    "let S = coo(r, c, v, [700, 300]); let (i, j, w) = entries(csc(S))",
    **triplets,
)
counts = sp.coo_array((weights * 0 + 1, (rows, columns)), (700, 300)).toarray()
sums = sp.coo_array((weights, (rows, columns)), (700, 300)).toarray()
same_entries(got[0], sums, counts)
same(np.array(got[1:3]), np.array(counts.nonzero()))
same(got[3], np.cumsum(2 * sums[counts > 0]))
fails(
    "kernel k(out S) { S = coo([0, 2], [1, 1], 1, [2, 3]) }",
    "triplet 1, at row 2 and column 1, is outside the 2 x 3 matrix",
)

# NaN is best, the lower column wins a tie, and absent entries do not compete.
A = make(sp.csr_array, [[-1, NAN, _, INF], [-0.0, _, 0.0, -2], [_, _, -5, _], [_] * 4])
best = [[1, 3], [0, 2], [2, -1], [-1, -1]]
for got in evaluate(["argtopk(A, 2)", "argtopk(f32(A), 2)"], A=A):
    same(got, np.array(best))
same(
    evaluate(
        ["argtopk(A, 3)"], A=sp.csr_array(np.int32([[-7, 0, 2**31 - 1, -(2**31)]]))
    )[0],
    np.array([[2, 0, 3]]),
)

# Sampled products and an edge softmax. Nothing of N x N elements would fit.
N = 20_000
edges = sp.random_array((N, N), density=3 / N, format="csr", rng=rng)
X, Y = rng.normal(size=(2, N, 8))
got = run(
    """kernel k(S, X, Y, out E, out P) {
      E = pattern(S) * (X @ Y.T)
      let shifted = pattern(S) * exp(E - stored_max(E, axis = 1, keepdims = true))
      P = shifted / sum(shifted, axis = 1, keepdims = true)
    }""",
    "--memory-limit=16M",
    S=edges,
    X=X,
    Y=Y,
)
rows, columns = edges.nonzero()
scores = (X[rows] * Y[columns]).sum(1)
same(got["E"].data, scores, ulps=4, atol=1e-14)
same(got["P"].data, np.exp(scores) / np.bincount(rows, np.exp(scores))[rows], ulps=256)

# Chains whose every link reads the one before it twice.
X, W = rng.random((22, 4)), rng.random((4, 2)) / 4
for link, first in [
    ("x{0}[1:] + x{0}[:-1]", "X"),
    ("x{0} - sum(x{0}[:, :, None] * W, axis = 2)", "X[:4]"),
]:
    lines = [f"x0 = {first}"] + [f"x{i + 1} = {link.format(i)}" for i in range(18)]
    names = {"X": X, "W": W, "sum": np.sum}
    exec("\n".join(lines), names)
    (got,) = evaluate(
        ["A * x18"], "", "".join(f"let {line}\n" for line in lines), A=A, X=X, W=W
    )
    same(got.toarray() + 0, A.toarray() * names["x18"] + 0, atol=1e-8)

# A thread's own array, in an update at entries.
source = """fn f(p, q, x) {
  var a = zeros(8, f32)
  a[q] = x; let old = a[p]; a[q] = 100; a[p] = old + x
  return a[q]
}
kernel k(A, inout U) { U += A * [f(i % 8, j % 8, f32(2)) for i in 0..shape(A, 0), j in 0..shape(A, 1)] }"""
got = run(
    source, A=sp.csr_array(np.ones((3, 3), np.float32)), U=np.zeros((3, 3), np.float32)
)
same(got["U"], np.float32(100 - 96 * np.eye(3)))

fails(
    "kernel k(i, out C) { C = coo(i, i, 1.0, [5000000000, 4]) }",
    "too many for its 32-bit indices",
    i=np.arange(3, dtype=np.int32),
)

# A fault ends the call before anything reads indices that it kept from being written.
COO = A.tocoo()
for body in [
    "let z = x[i]; y = A @ x + sum(z)",
    "y = coo([j[k] + j[i[k]] for k in 0..4], j, x, [4, 4]) @ x",
    "y = csc(pattern(A) * [x[i[a]] + b for a in 0..4, b in 0..4]).T @ x",
]:
    fails(
        f"kernel k(A, x, i, j, out y) {{ {body} }}",
        "index 9 is out of range",
        A=COO,
        x=np.ones(4),
        i=np.array([0, 9, 1, 2]),
        j=np.zeros(4, int),
    )

for source, message in [
    (
        "inout A) { A = 2 * cos(A) }",
        "this 'cos' is not 0 wherever its operand is absent",
    ),
    (
        "A, out C: csr<f64>[R, N]) { C = A + 1 }",
        "put the statement in on pattern(S) { }",
    ),
    ("inout A) { A = A[1:] }", "cannot store shape [3, 4] in 'A', of shape [4, 4]"),
    ("inout A) { A[0] = 1 }", "a part of a sparse matrix cannot be assigned to"),
    ("A, out C) { C = A[0] }", "S[i:i + 1] takes one row"),
    ("A, out C) { C = A[[4]] }", "index 4 is out of range"),
    ("A, out C) { C = topk(A, -1) }", "k cannot be -1"),
    (
        "A, out C) { C = A; for i in 0..2 { C += C.T } }",
        "the pattern of 'C' must be the same",
    ),
    (
        "A, out y) { y = [sum(csc(A * i)) for i in 0..2] }",
        "a thread cannot make a sparse matrix",
    ),
]:
    fails(f"kernel k({source}", message, A=A)
