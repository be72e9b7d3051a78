# REQUIRES: device-cpu
# RUN: %python %s
"""What `cpu` cuts into a part for each core is right for any number of them."""

import json
import os
import tempfile

import native
import numpy as np
import scipy.sparse as sp
from harness import added, evaluate, fails, ingot, run, same

rng = np.random.default_rng(0)
folder = tempfile.TemporaryDirectory()
library = native.build(native.INPUTS / "Cores.c", folder.name, "m", "-shared", "-fPIC")
os.environ["LD_PRELOAD"] = str(library)


def chosen(source, **inputs):
    report = json.loads(ingot("explain", source, "--json", "--device", "cpu", **inputs))
    listed = [variant for launch in report["details"] for variant in launch["variants"]]
    return {variant["name"].split()[0] for variant in listed if "chosen" in variant}


def whole(shape, dtype=np.float32):
    """Their sums are exact in any order."""
    return rng.integers(1, 9, shape).astype(dtype)


def make(rows, columns, count):
    """It has a full row, a full column, and runs of empty ones at each end and between."""
    row, column = (
        rng.choice(np.r_[9 : size // 3, size // 2 : size - 9], count)
        for size in (rows, columns)
    )
    row[:columns], column[:columns] = rows // 2, np.arange(columns)
    row[-rows:], column[-rows:] = np.arange(rows), columns // 2
    matrix = sp.csr_array((whole(count), (row, column)), (rows, columns))
    return sp.vstack([sp.csr_array((9000, columns), dtype=np.float32), matrix]).tocsr()


def same_matrix(actual, expected, label):
    expected = expected.asformat(actual.format)
    expected.sum_duplicates()
    assert actual.shape == expected.shape, label
    for part in ["row", "col"] if actual.format == "coo" else ["indptr", "indices"]:
        np.testing.assert_array_equal(
            getattr(actual, part), getattr(expected, part), err_msg=label
        )
    same(actual.data, expected.data, label)


def check_matrices():
    A, B, C = (make(3001, 12_001, 150_000) for _ in range(3))
    x, X = whole(A.shape[0]), whole((A.shape[0], 3))
    cases = {
        "csr(A.T)": A.T,
        "csc(A * x[:, None])": A * x[:, None],
        "csc(L)": A,
        "coo(A.T)": A.T.tocsr(),
        "2 * A + B": 2 * A + B,
        "A + B + C": A + B + C,
        "A * B": A * B,
        "csr(A + A.T)": A + A.T,
        "csc(L + B)": A + B,
        "coo(A + B)": A + B,
        "keep(A + B, A > 4)": (A + B) * (A > 4),
        "keep(A, A > 4)": A * (A > 4),
    }
    *matrices, y, Y, lengths = evaluate(
        [*cases, "A.T @ x", "A.T @ X", "A @ x"], A=A, B=B, C=C, L=A.tocoo(), x=x, X=X
    )
    for (text, expected), got in zip(cases.items(), matrices, strict=True):
        same_matrix(got, expected, text)
    same(y, A.T @ x)
    same(Y, A.T @ X)
    same(lengths, A @ x)
    assert "copies" in chosen("kernel k(A, x, out y) { y = A.T @ x }", A=A, x=x)


SCATTERS = """kernel k(inout a, inout b, at, w, keep) {
  a[at] += where(keep, w, 0)
  b[at, 1:] -= w[:, None]
}"""


def check_scatters():
    for size, count in [(20_001, 300_000), (20_001, 50_000), (40_000, 9000), (9, 0)]:
        a, b = whole(size, np.float64), np.asfortranarray(whole((size, 3), np.int32))
        at, w = rng.integers(-size, size, count), whole(count, np.int32)
        keep = rng.random(count) < 0.7
        got = run(SCATTERS, a=a, b=b, at=at, w=w, keep=keep)
        same(got["a"], added(a, at[keep], w[keep]))
        same(got["b"], added(b, (at, slice(1, None)), -w[:, None]))
    at = np.zeros(300_000, np.int64)
    at[-1] = 20_001
    fails(
        "kernel k(inout a, at) { a[at] += 1 }",
        "index 20001 is out of range",
        a=np.zeros(20_001),
        at=at,
    )


def check_sorts():
    x, rows = rng.integers(-999, 999, 70_001), rng.standard_normal((2, 30_001))
    order, row_order = evaluate(["argsort(x)", "argsort(rows)"], x=x, rows=rows)
    same(order, np.argsort(x, kind="stable"))
    same(row_order, np.argsort(rows, kind="stable"))


for cores in [1, 3, 7]:
    os.environ["CORES"] = str(cores)
    check_matrices()
    check_scatters()
    check_sorts()

# With many cores and few points for each element, atomics win.
os.environ["CORES"] = "64"
SCATTER = "kernel k(inout a, at) { a[at] += 1 }"
assert "copies" in chosen(SCATTER, a=np.zeros(20_000), at="zeros(9000000, dtype = i32)")
assert "copies" not in chosen(
    SCATTER, a=np.zeros(900_000), at="zeros(900000, dtype = i32)"
)

# What is just for speed must not take memory that a call needs.
os.environ["CORES"] = "4"
at = rng.integers(0, 250_000, 2_000_000, dtype=np.int32)
got = run(SCATTER, "--memory-limit=11M", a=np.zeros(250_000), at=at)
assert got.launches == 1, got.messages
same(got["a"], np.bincount(at, minlength=250_000).astype(float))
rows, columns = rng.integers(0, [[100], [5_000_000]], (2, 20_000), dtype=np.int32)
columns[::3] = columns[0]
A = sp.csr_array((whole(20_000), (rows, columns)), (100, 5_000_000))
got = run("kernel k(A, out C) { C = csc(A) }", "--memory-limit=48M", A=A)
same_matrix(got["C"], A, "few entries")
x = whole((2000, 260))
got = run("kernel k(x, out y) { y = argsort(x) }", "--memory-limit=30M", x=x)
assert "batches" not in got.messages, got.messages
same(got["y"], np.argsort(x, kind="stable"))

# Tiles that the edges cut, of one element up to all but one.
TILES = "kernel k(x, z, flags, out y) { y = where(flags.T, x + 2 * z.T, x) }"
for shape in [(8, 600), (257, 263), (519, 9), (256, 512)]:
    x, z, flags = whole(shape), whole(shape[::-1], float), rng.random(shape[::-1]) < 0.8
    same(run(TILES, x=x, z=z, flags=flags)["y"], np.where(flags.T, x + 2 * z.T, x))
    assert chosen(TILES, x=x, z=z, flags=flags) == {"tiles"}

COLUMNS = "kernel k(x, out y, out at) {\ny = sum(x * x, axis = 0)\nat = argmax(x, axis = 0)\n}"
for shape in [(50, 64), (7, 131), (9000, 65)]:
    x = whole(shape)
    got = run(COLUMNS, x=x)
    same(got["y"], (x * x).sum(0))
    same(got["at"], x.argmax(0))
    assert chosen(COLUMNS, x=x) <= {"wide_down", "wide_down_split"}
