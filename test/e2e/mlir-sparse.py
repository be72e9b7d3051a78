# RUN: %python %s
"""MLIR input with sparse_tensor encodings, against SciPy."""

import numpy as np
import scipy.sparse as sp
from harness import fails, run, same, same_entries, variants

MAPS = {
    "csr": "(i, j) -> (i : dense, j : compressed)",
    "csc": "(i, j) -> (j : dense, i : compressed), posWidth = 32, crdWidth = 32",
    "coo": "(i, j) -> (i : compressed(nonunique), j : singleton(soa))",
}


def module(format_name, text):
    return f"""#E = #sparse_tensor.encoding<{{map = {MAPS[format_name]}}}>
    !S = tensor<?x?xf64, #E>
    !M = tensor<?x?xf64>
    !V = tensor<?xf64>
    {text}"""


def generic(maps, iterators, operands, body):
    loops = "ijk"[: len(iterators)]
    listed = ", ".join(
        f"affine_map<({', '.join(loops)}) -> ({', '.join(m)})>" for m in maps
    )
    kinds = ", ".join(
        '"parallel"' if kind == "p" else '"reduction"' for kind in iterators
    )
    names = ", ".join(f"%e{i}: f64" for i in range(len(maps)))
    return f"""linalg.generic {{indexing_maps = [{listed}], iterator_types = [{kinds}]}}
      {operands} {{ ^bb0({names}): {body}
      linalg.yield %r : f64 }}"""


EMPTY = """%c0 = arith.constant 0 : index
  %n = tensor.dim %A, %c0 : !S
  %empty = tensor.empty(%n, %n) : !S"""
PRODUCTS = """func.func @f(%A: !S, %x: !V, %X: !M) -> (!V, !M, !M, index) {
  %y = linalg.matvec ins(%A, %x : !S, !V) outs(%x : !V) -> !V
  %Y = linalg.matmul ins(%A, %X : !S, !M) outs(%X : !M) -> !M
  %Z = linalg.matmul ins(%X, %A : !M, !S) outs(%X : !M) -> !M
  %n = sparse_tensor.number_of_entries %A : !S
  return %y, %Y, %Z, %n : !V, !M, !M, index
}"""
BLEND = generic(
    ["ij", "ji", "i", "ij"],
    "pp",
    "ins(%A, %A, %x : !S, !S, !V) outs(%empty : !S)",
    "%p = arith.mulf %e0, %e2 : f64\n %q = math.absf %e1 : f64\n %r = arith.addf %p, %q : f64",
)
SAMPLED = generic(
    ["ij", "ik", "jk", "ij"],
    "ppr",
    "ins(%A, %X, %X : !S, !M, !M) outs(%empty : !S)",
    "%p = arith.mulf %e1, %e2 : f64\n %q = arith.mulf %e0, %p : f64\n %r = arith.addf %e3, %q : f64",
)
RESULTS = f"""func.func @f(%A: !S, %x: !V, %X: !M) -> (!S, !S, !M, !S) {{
  {EMPTY}
  %blend = {BLEND} -> !S
  %sampled = {SAMPLED} -> !S
  %square = arith.mulf %A, %A : !S
  %dense = sparse_tensor.convert %square : !S to !M
  %sparse = sparse_tensor.convert %X : !M to !S
  return %blend, %sampled, %dense, %sparse : !S, !S, !M, !S
}}"""

rng = np.random.default_rng(0)
present = rng.random((12, 12)) < 0.2
A = rng.choice([-2.0, 1, 3], (12, 12)) * present
x, X = rng.integers(-3, 4, 12) + 0.0, rng.integers(-3, 4, (12, 12)) + 0.0
for name in MAPS:
    inputs = {"arg0": sp.coo_array(A).asformat(name), "arg1": x, "arg2": X}
    got = run(module(name, PRODUCTS), **inputs)
    for found, expected in zip(
        got.values(), [x + A @ x, X + A @ X, X + X @ A, present.sum()], strict=True
    ):
        same(found, expected, name, atol=1e-300)

    # Absent times infinity is absent.
    d = np.where(np.arange(12) == 3, np.inf, abs(x) + 1)
    blend, sampled, dense, sparse = run(
        module(name, RESULTS), **inputs | {"arg1": d}
    ).values()
    assert {blend.format, sampled.format, sparse.format} == {name}
    same_entries(
        blend, A * np.where(present, d[:, None], 0) + abs(A.T), present | present.T
    )
    same_entries(sampled, A * (X @ X.T), present, ulps=1)
    same(dense, A * A)
    same_entries(sparse, X, X != 0)

SQUARE = f"""func.func @f(%A: !S) -> !S {{
  {EMPTY}
  %square = linalg.matmul ins(%A, %A : !S, !S) outs(%empty : !S) -> !S
  return %square : !S
}}"""
(square,) = run(module("csc", SQUARE), arg0=sp.csc_array(A)).values()
same_entries(square, A @ A, present @ present, zero_signs=False)

inputs["arg0"] = sp.csr_array(A)
assert "stream32" in variants(module("csr", PRODUCTS), **inputs)
LARGEST = generic(
    ["ij", "i"],
    "pr",
    "ins(%A : !S) outs(%x : !V)",
    "%r = arith.maximumf %e0, %e1 : f64",
)
for body, message in [
    (f"%y = {LARGEST} -> !V", "sparse_tensor.convert makes an operand dense"),
    (
        f"{EMPTY}\n %y = tensor.extract %A[%n, %n] : !S",
        "cannot take or give a sparse tensor",
    ),
]:
    fails(
        module("csr", f"func.func @f(%A: !S, %x: !V) {{ {body}\n return }}"),
        message,
        arg0=inputs["arg0"],
        arg1=x,
    )
