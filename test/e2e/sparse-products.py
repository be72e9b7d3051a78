# RUN: %python %s
"""Products of sparse and dense, and reductions, against SciPy and NumPy."""

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg
from harness import EXAMPLES, evaluate, fails, run, same, variants
from numpy.testing import assert_allclose

rng = np.random.default_rng(0)
KINDS = [sp.csr_array, sp.csc_array, sp.coo_array]


def check(expressions, ulps=0, /, *, A, **inputs):
    """Of expressions that mean the same in NumPy with a dense A."""
    names = vars(np) | {"norm": np.linalg.norm, "A": A.toarray()} | inputs
    for text, got in zip(
        expressions, evaluate(expressions, A=A, **inputs), strict=True
    ):
        same(got, eval(text, names), f"{text} {A!r}", ulps=ulps, atol=1e-300)


# A hub, long runs of empty rows, and rows that end just where a piece does.
lengths = [0] * 70 + [900, 52, 127, 128, 1] + [0] * 300 + [3] * 40 + [0] * 5
hub = rng.integers(1, 9, (len(lengths), 900)) * (np.arange(900) < np.c_[lengths])
for kind in KINDS:
    A = kind(hub.astype(np.float32))
    x, y = (
        rng.integers(-5, 5, size).astype(np.float32) for size in (900, len(lengths))
    )
    X = rng.integers(-5, 5, (900, 5)).astype(np.float32)
    check(["2 * (A @ x) + y", "y @ A", "A.T @ (A @ x)", "A @ X"], 4, A=A, x=x, y=y, X=X)
    reductions = [
        f"{f}(A, axis = {axis})" for f in ("mean", "std") for axis in (0, 1, None)
    ]
    check([*reductions, "norm(A, axis = 1)"], 512, A=kind(hub - 0.5 * (hub > 0)))

    small = np.array([[200, 0, 100], [0, 0, 0], [7, 250, 9]])
    for dtype in (bool, np.uint8, np.int32):
        check(
            [
                "A @ x",
                "x @ A",
                "min(A, axis = 0)",
                "max(A, axis = 1)",
                "any(A, axis = 0)",
                "all(A, axis = 1)",
            ],
            A=kind(small.astype(dtype)),
            x=np.array([3, 0, 2]).astype(dtype),
        )

    # The first absent element ties with a stored zero, and a NaN beats both.
    ties = kind(
        (
            [-1, 0, -2, -3, 0, np.nan, -1, -1, -1],
            ([0, 0, 1, 1, 2, 2, 3, 3, 3], [0, 2, 0, 1, 0, 2, 0, 1, 2]),
        ),
        (5, 3),
    )
    check(
        [
            f"{f}(A, axis = {axis})"
            for f in ("argmax", "argmin", "prod")
            for axis in (0, 1, None)
        ],
        A=ties,
    )
    check(["argmax(A)", "argmin(-A)"], A=kind([[-1.0, -2], [-3, 0]]))
    got = evaluate(
        ["stored_max(A, axis = 1)", "stored_min(-A)"], A=kind([[-2.0, 0], [0, 0]])
    )
    same(got[0], [-2, -np.inf])
    same(got[1], 2.0)

    # Absent counts as 0, unless there is none. Nothing may be empty but a maximum's terms.
    check(["max(A, axis = 1)", "max(A, axis = 0)"], A=kind([[-2.0, 0], [-1, -3]]))
    for shape in [(2, 0), (0, 3), (2, 3)]:
        check(
            ["A @ x", "sum(A, axis = 0)", "sum(A)", "all(A)"],
            A=kind(shape),
            x=np.ones(shape[1]),
        )
    fails("kernel k(A, out y) { y = max(A) }", "no max of no elements", A=kind((2, 0)))

    square = kind(small + 0.0)
    got = run("kernel k(A, inout x) { x = A @ x }", A=square, x=np.array([1.0, 2, 3]))
    same(got["x"], small @ [1.0, 2, 3])

# Lines that span many pieces of every schedule, alone and among others.
for counts in [[150_000], [0, 1022, 1024, 0, 150_000, *[0] * 9000, 8191, 49, 48, 5]]:
    columns = np.concatenate([np.arange(count) for count in counts])
    long = sp.csr_array(
        (rng.integers(-3, 4, len(columns)) + 0.0, columns, np.cumsum([0, *counts]))
    )
    x, Y = rng.integers(-3, 4, 150_000) + 0.0, rng.integers(-3, 4, (150_000, 4)) + 0.0
    d = rng.integers(1, 4, len(counts)) + 0.0
    got = evaluate(
        ["A @ x + d", "(A * d[:, None]) @ x", "A @ Y", "A[:1] @ Y[:, :3]"],
        A=long,
        x=x,
        Y=Y,
        d=d,
    )
    for found, expected in zip(
        got, [long @ x + d, d * (long @ x), long @ Y, (long @ Y)[:1, :3]], strict=True
    ):
        same(found, expected, atol=1e-300)

# What comes before and after joins the product, as do other sums of the same rows.
layer = "kernel k(A, X, b, out Y) { Y = maximum(A @ (2 * X) + b, 0) }"
inputs = {"A": sp.csr_array(hub + 0.0), "X": np.ones((900, 8)), "b": np.ones(8)}
assert variants(layer, **inputs) == ["walk", "walk"]
average = "kernel k(A, x, out y) { y = (A @ x) / sum(A, axis = 1) }"
assert variants(average, A=long, x=x) == ["stream32"] * 2

check(["tril(X, -1)", "triu(X, 2)", "diag(X)", "diag(A)", "diag(A.T)"], A=A, X=X)
fails("kernel k(A, out y) { y = A @ ones(2) }", "do not multiply", A=square)
fails("kernel k(A, out y) { y = nnz(dense(A)) }", "expected a sparse matrix", A=square)

# More positions than an integer can count.
vast = sp.coo_array(([1.0, 2], ([5, 2**33], [1, 2**34])), shape=(2**35, 2**35))
got = evaluate(["sum(A)", "max(A)", "min(A)", "nnz(A)", "mean(A)", "var(A)"], A=vast)
assert_allclose(got, [3, 2, 0, 2, 3 / 2**70, 5 / 2**70], rtol=1e-15)

# The array that is updated is read whole first, even at entries.
U = rng.integers(1, 5, (3, 3)) + 0.0
got = run("kernel k(inout U, A) { U -= A * (U @ U.T) }", U=U, A=square)
same(got["U"], U - small * (U @ U.T))

# A row that cancels has the same bits on every run, and so has a column if asked.
row = sp.csr_array(np.tile(np.float32([1e8, 1, -1e8, 1]), (1, 500)))
for source, options in [("A @ x", []), ("x @ B", ["--deterministic"])]:
    source = f"kernel k(A, B, x, out y) {{ y = {source} }}"
    inputs = {"A": row, "B": row.T.tocsr(), "x": np.ones(2000, np.float32)}
    assert len({run(source, *options, **inputs)["y"].tobytes() for _ in range(3)}) == 1

# Attention over a graph's edges. Nothing of N x N elements would fit.
N = 20_000
edges = sp.random_array((N, N), density=3 / N, format="csr", rng=rng) + sp.eye_array(N)
Q, K, V = rng.normal(size=(3, N, 4))
got = run(
    """kernel attend(G, Q, K, V, out y) {
      let weights = pattern(G) * exp(Q @ K.T / 2)
      y = (weights / sum(weights, axis = 1, keepdims = true)) @ V
    }""",
    "--memory-limit=16M",
    G=edges,
    Q=Q,
    K=K,
    V=V,
)
assert "batches" not in got.messages
rows, columns = edges.nonzero()
weights = sp.csr_array((np.exp((Q[rows] * K[columns]).sum(1) / 2), (rows, columns)))
assert_allclose(got["y"], weights @ V / weights.sum(1)[:, None], atol=1e-12)

# In a thread, and in batches.
source = "kernel k(A, X, out y) { y = [sum(A @ X[i] + X[i] @ A) for i in 0..4] }"
X = rng.integers(0, 9, (4, 3)) + 0.0
same(run(source, A=square, X=X)["y"], (X @ (small + small.T)).sum(1))
X = rng.normal(size=(N, 16))
got = run("kernel k(A, X, out y) { y = A @ X }", "--memory-limit=8M", A=edges, X=X)
assert_allclose(got["y"], edges @ X, atol=1e-12)

laplacian = sp.diags_array(
    [-1.0, 2.5, -1], offsets=[-1, 0, 1], shape=(300, 300), format="csr"
)
b = rng.normal(size=300)
got = run(EXAMPLES / "conjugate_gradients.ing", A=laplacian, b=b)
assert_allclose(got["x"], scipy.sparse.linalg.spsolve(laplacian, b), atol=1e-8)

# The ranks are the leading eigenvector of the surfer's matrix.
links = rng.random((60, 60)) < 0.04
counts = links.sum(1, keepdims=True)
moves = 0.85 * np.where(counts > 0, links / np.maximum(counts, 1), 1 / 60) + 0.15 / 60
values, vectors = np.linalg.eig(moves.T)
leading = vectors[:, values.real.argmax()].real
assert (counts == 0).any()
got = run(EXAMPLES / "pagerank.ing", links=sp.csr_array(links))
assert_allclose(got["rank"], leading / leading.sum(), atol=1e-9)
