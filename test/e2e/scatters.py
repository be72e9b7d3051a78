# RUN: %python %s
"""Scatters match NumPy's `add.at`, in global and in shared memory."""

import math

import numpy as np
from harness import added, fails, run, same, variants

rng = np.random.default_rng(12)
ADD = "kernel k(inout h, i, v) { h[i] += v }"


for size, count, variant in [
    (7, 30_001, "private"),
    (20_000, 3000, "strided"),
    (5, 0, None),
]:
    for dtype in [np.float32, np.float64, np.int32, np.int64]:
        h, v = (rng.integers(-9, 9, n).astype(dtype) for n in (size, count))
        i = rng.integers(-size, size, count)
        got = run(ADD, h=h, i=i, v=v)
        same(got["h"], added(h, i, v))
    assert variants(ADD, h=h, i=i, v=v) == ([variant] if variant else [])

i = rng.integers(0, 9, 400)
for dtype in [np.uint8, np.float16, np.bool_]:
    h, v = np.zeros(12, dtype), rng.integers(0, 9, 400).astype(dtype)
    same(run(ADD, h=h, i=i, v=v)["h"], added(h, i, v))

# Several axes, slices, narrow amounts, and two targets in one launch.
i, j = rng.integers(0, 6, 20_000), rng.integers(0, 5, 20_000)
v = rng.integers(0, 9, (20_000, 3)).astype(np.uint8)
got = run(
    """kernel k(i, j, v, inout a, inout b, inout c) {
      a[i, j] += 1
      b[i] -= v[:, 0]
      c[j, 1:] += v
    }""",
    i=i,
    j=j,
    v=v,
    a=np.zeros((6, 5), np.int32),
    b=np.ones(6),
    c=np.zeros((5, 4), np.float32),
)
same(got["a"], added(np.zeros((6, 5), np.int32), (i, j), 1))
same(got["b"], added(np.ones(6), i, -1.0 * v[:, 0]))
same(got["c"], added(np.zeros((5, 4), np.float32), (j, slice(1, None)), v))
assert got.launches == 2

x = rng.random(9000)
got = run("kernel k(x, out h) { h = zeros(16, dtype = i32); h[i32(x * 16)] += 1 }", x=x)
same(got["h"], np.histogram(x, 16, (0, 1))[0].astype(np.int32))

# The right side is read whole before anything is written.
h, i = np.arange(3000.0), rng.integers(0, 3000, 3000)
same(run("kernel k(inout h, i) { h[i] += h }", h=h, i=i)["h"], added(h, i, h))
doubled = h.copy()
doubled[i] *= 2
same(run("kernel k(inout h, i) { h[i] *= 2 }", h=h, i=i)["h"], doubled)

# One of the values that meet remains, and the last if the order is fixed.
SET = "kernel k(inout h, i, v) { h[i] = v }"
got = run(SET, h=-h, i=i, v=h + 1)["h"]
named = np.isin(h, i)
same(got[~named], -h[~named])
same(i[got[named].astype(int) - 1], np.flatnonzero(named))
last = -h
last[i] = h + 1
same(run(SET, "--deterministic", h=-h, i=i, v=h + 1)["h"], last)

# In a fixed order the sums are as good as exact, whatever their scale.
i = rng.integers(0, 8, 20_000)
for dtype, scales in [(np.float32, [1e-30, 1, 1e30]), (np.float64, [1e-305, 1, 1e300])]:
    v = (rng.normal(1, 1, 20_000) * np.resize(scales, 8)[i]).astype(dtype)
    exact = np.array([math.fsum(v[i == b]) for b in range(9)], dtype)
    first = run(ADD, "--deterministic", h=np.zeros(9, dtype), i=i, v=v)["h"]
    same(first, exact, ulps=2)
    same(
        run(ADD, "--deterministic", h=np.zeros(9, dtype), i=i[::-1], v=v[::-1])["h"],
        first,
    )
i, v = np.array([0, 0, 1, 1, 2, 2]), np.array([np.inf, 1, np.inf, -np.inf, 2, np.nan])
got = run(ADD, "--deterministic", h=np.ones(4), i=i, v=v)["h"]
same(got, np.array([np.inf, np.nan, np.nan, 1]))

for source in [ADD, SET]:
    fails(source, "index 2 is out of range for an axis of size 2", h=h[:2], i=i, v=v)
fails(ADD, "cannot store f64 in 'h'", h=i, i=i, v=v)
