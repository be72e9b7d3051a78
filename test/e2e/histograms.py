# RUN: %python %s
"""Many histograms at once, and masked additions, match NumPy's `add.at`."""

import numpy as np
from harness import added, fails, ingot, run, same, variants

rng = np.random.default_rng(6)
COLUMNS = "kernel k(inout h, bins, w) { h[arange(shape(bins, 1)), bins] += w }"


def check_columns(rows, columns, size, dtype, variant, *, spare=0, order="C"):
    h = np.asarray(rng.integers(0, 9, (columns + spare, size)), dtype, order=order)
    bins = rng.integers(-size, size, (rows, columns))
    # Terms of all sizes carry into the upper half of a 64-bit sum, and borrow from it.
    limit = 2 ** rng.integers(1, 45, (rows, 1)) if dtype is np.int64 else 9
    w = rng.integers(-limit, limit, (rows, 1)).astype(dtype)
    same(
        run(COLUMNS, h=h, bins=bins, w=w)["h"], added(h, (np.arange(columns), bins), w)
    )
    chosen = variants(COLUMNS, h=h, bins=bins, w=w)
    assert [name.removesuffix("_proved") for name in chosen] == [variant], chosen


for dtype in [np.float32, np.float64, np.int32, np.int64]:
    check_columns(4000, 13, 1000, dtype, "slabs")
check_columns(900, 13, 20, np.int64, "private")
# Several runs of slabs, of which the last is short; and slabs that get no points.
check_columns(400, 131, 50, np.int64, "slabs")
check_columns(24_000, 7, 5000, np.int64, "slabs", spare=2)
# Too few points, and a slab that is too large.
check_columns(30, 6, 200, np.int32, "strided32")
check_columns(50, 5, 30_000, np.int64, "strided32")

# More points do not take more copies.
h, bins = np.zeros((13, 1000)), np.zeros((2_000_000, 13), np.uint8)
report = ingot("explain", COLUMNS, "--arch", "sm_90", h=h, bins=bins, w=1)
assert "in 264 blocks of 1024 threads" in report, report

h, bins = np.zeros((4, 8)), rng.integers(0, 8, (500, 5))
fails(COLUMNS, "index 4 is out of range for an axis of size 4", h=h, bins=bins, w=1)
bins[77, 2] = 8
fails(COLUMNS, "index 8 is out of range", h=np.zeros((5, 8)), bins=bins, w=1)

# Several masked values, by gathers whose indices are bad where they are masked.
MASKED = """kernel k(inout a, inout b, table, rows, x, at, keep) {
  let slab = arange(shape(table, 1))
  a[slab, table[rows]] += where(keep, x[at], 0)
  b[slab, table[rows]] -= where(keep, 1, 0)
}"""
table, x = rng.integers(0, 400, (99, 9)), rng.integers(-9, 9, 20).astype(float)
a, b = np.ones((9, 400)), np.zeros((9, 400), np.int64)
for keep_shape, at_shape in [
    ((2000, 1), (2000, 1)),
    ((2000, 9), (2000, 1)),
    ((9,), (9,)),
]:
    rows, at = rng.integers(0, 99, 2000), rng.integers(0, 20, at_shape)
    keep = rng.random(keep_shape) < 0.6
    keep[3] = False
    index, terms = (np.arange(9), table[rows]), np.where(keep, x[at], 0)
    at[3], rows[3] = 20, 99 if keep.ndim == 2 else rows[3]
    inputs = {"a": a, "b": b, "table": table, "rows": rows, "x": x, "at": at}
    got = run(MASKED, **inputs, keep=keep)
    same(got["a"], added(a, index, terms))
    same(got["b"], added(b, index, -keep.astype(int)))
    assert got.launches == 1
    assert variants(MASKED, **inputs, keep=keep)[0].startswith("slabs")
    fails(MASKED, "is out of range", **inputs, keep=keep | True)

# A mask skips no assertion, and no check of the indices that the mask itself needs.
i, keep = rng.integers(0, 5, 9000), rng.random(9000) < 0.5
BY_GATHER = "kernel k(inout h, i, j, keep) { h[i] += where(keep[j], 1, 0) }"
h, j = np.zeros(5, np.int32), rng.integers(0, 9000, 9000)
same(run(BY_GATHER, h=h, i=i, j=j, keep=keep)["h"], added(h, i, keep[j]))
j[123], keep[0] = 9000, False
fails(BY_GATHER, "index 9000 is out of range", h=h, i=i, j=j, keep=keep)
ASSERTS = """kernel k(inout h, i, j, keep) {
  assert i[j] >= 0, "negative"
  h[i] += where(keep, 1, 0)
}"""
keep[123] = False
fails(ASSERTS, "index 9000 is out of range", h=h, i=i, j=j, keep=keep)
i[123], j[123] = -1, 123
fails(ASSERTS, "negative", h=h, i=i, j=j, keep=keep)

# Checks that a `where` may discard do not multiply the running sums between them.
x, i = rng.random(50), rng.integers(0, 50, 50)
got = run(
    "kernel k(x, i, out y) { y = where(x > 0.5, cumsum(x[i[i[i[i[i[i]]]]]]), 0) }",
    x=x,
    i=i,
)
same(got["y"], np.where(x > 0.5, np.cumsum(x[i[i[i[i[i[i]]]]]]), 0), ulps=50)
assert got.launches <= 7, got.launches
