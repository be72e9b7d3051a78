# RUN: %python %s
"""Sparse products in each format and semiring, and the rewrites that avoid them."""

import json

import numpy as np
import scipy.sparse as sp
from harness import EXAMPLES, evaluate, fails, ingot, run, same, same_entries

rng = np.random.default_rng(0)

# Semirings skip absent terms.
a, b = (sp.random_array((30, 30), density=0.4, format="csr", rng=rng) for _ in range(2))
x, y = a.toarray()[:, :, None], b.toarray()
linked = (x != 0) & (y != 0)
texts = [
    f'matmul(A, B, semiring = "{name}")' for name in ("min_plus", "max_times", "or_and")
]
expected = [
    np.where(linked, x + y, np.inf).min(1),
    np.where(linked, x * y, 0).max(1),
    linked.any(1),
]
for got, wanted in zip(evaluate(texts, A=a, B=b), expected, strict=True):
    same_entries(got, wanted, linked.any(1))
fails('kernel k(A, out C) { C = matmul(A, A, semiring = "x") }', '"min_plus"', A=a)

for kind in [sp.csr_array, sp.csc_array, sp.coo_array]:
    P = kind([[1, 1, 0], [1, 0, 1], [1, 1, 0]], dtype=np.int32)
    got = evaluate(
        ["P @ P.T", "offdiag(P @ P.T) @ Y"], P=P, Y=np.int32([[1, 0], [0, 1], [1, 0]])
    )
    same_entries(got[0], np.int32([[2, 1, 2], [1, 2, 1], [2, 1, 2]]), np.ones((3, 3)))
    same(got[1], np.int32([[2, 1], [2, 0], [2, 1]]))

got = evaluate(
    ["U @ V.T", "topk(K @ K.T, 1)", "E @ F", "sum(L * (L @ L))"],
    U=sp.csr_array([[1.0, 1]]),
    V=sp.coo_array([[1.0, -1]]),
    K=sp.csc_array([[1.0, 0], [2, 1], [0, 3]]),
    E=sp.coo_array((2, 0)),
    F=sp.csr_array((0, 3)),
    L=sp.csc_array(np.tril(np.ones((4, 4)), -1)),
)
same_entries(got[0], [[0.0]], [[True]])
best = np.array([[0.0, 2, 0], [0, 5, 0], [0, 0, 9]])
same_entries(got[1], best, best)
same_entries(got[2], np.zeros((2, 3)), np.zeros((2, 3)))
same(got[3], 4.0)

# Matrices that are stored by columns fuse with their uses too, in either direction.
A, B = (
    sp.csc_array(rng.permutation(63).reshape(s) * (rng.random(s) < 0.3) + 0.0)
    for s in [(9, 7), (7, 9)]
)
C = (A @ B).toarray()
source = """kernel k(A, B, inout F, inout D, out low, out best, out most) {
  let P = A @ B
  F = 2 * P; D += P; low = tril(P); best = argtopk(P, 1); most = max(P, axis = 0)
}"""
inputs = {"A": A, "B": B, "F": sp.csc_array(np.ones((9, 9))), "D": np.ones((9, 9))}
got = run(source, **inputs)
same_entries(got["F"], 2 * C, np.ones((9, 9)))
same(got["D"], C + 1)
same_entries(got["low"], np.tril(C), np.tril(C))
same(got["best"][:, 0], np.where(C.any(1), C.argmax(1), -1))
same(got["most"], C.max(0))
assert ingot("explain", source, **inputs).count("to store its entries") == 1

# Rewrites, for a product that is not square. `explain` names each.
A, B = (
    sp.csr_array(rng.integers(1, 4, s) * (rng.random(s) < 0.3) + 0.0)
    for s in [(9, 6), (6, 7)]
)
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
    for got, wanted in zip(
        run(source, *options, A=A, B=B, X=X).values(), cases.values(), strict=True
    ):
        same(got, wanted, atol=1e-300)
    report = ingot("explain", source, "--json", *options, A=A, B=B, X=X)
    assert len(json.loads(report).get("rewrites", [])) == count
    assert ("rows of a product" in report) == bool(options)

# An infinite weight that meets an empty row is in no term of the product.
A = sp.csr_array([[0, 1.0, 1], [1, 0, 1], [0, 0, 0]])
got = evaluate(
    ["sum(P)", "P @ ones(3)", "offdiag(P) @ ones(3)"],
    "",
    "let P = (A * (1 / sum(A, axis = 1))) @ A",
    A=A,
)
for value, wanted in zip(got, [2.0, [1.0, 1, 0], [0.5, 0.5, 0]], strict=True):
    same(value, wanted)

# Sums that cancel but for rounding pass a filter alike when counted and when stored.
for copies in 1, 20:
    half = np.tile(rng.choice(np.float32([0.1, 0.2, 0.3, 0.7]), (6, 16)), copies)
    A = sp.csr_array(np.ones((12, 12), np.float32))
    B = sp.csr_array(np.vstack([half, -half[::-1]]))
    (got,) = evaluate(["keep(P, P > 0)"], "", "let P = A @ B", A=A, B=B)
    in_order = (A @ B).toarray()
    same_entries(got, in_order, in_order > 0)

# A node with no neighbour sees nothing of its own label.
alone = sp.diags_array(np.float32(rng.random(50)), format="csr")
(got,) = evaluate(["offdiag(P @ P.T) @ Y"], P=alone, Y=np.float32(rng.random((50, 8))))
assert not got.any()

P = sp.random_array((40, 12), density=0.4, format="csr", rng=rng)
unit = P.toarray() / np.linalg.norm(P.toarray(), axis=1, keepdims=True)
source = (EXAMPLES / "similar.ing").read_text().partition("# For each item")[0]
nearest = run(source, P=P, k=1)["C"].toarray()
same(nearest.max(1), (unit @ unit.T - np.eye(40)).max(1), atol=1e-14)
