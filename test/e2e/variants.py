# RUN: %python %s
"""Each shape and layout gets the variant that suits it, and the right answer."""

import numpy as np
from harness import run, same, variants

rng = np.random.default_rng(15)
SOFTMAX = """kernel k(inout x) {
  let e = exp(x - max(x, axis = -1, keepdims = true))
  x = e / sum(e, axis = -1, keepdims = true)
}"""

for shape, dtype, expected in [
    ((1500, 3), np.float32, "packed"),
    ((700, 13), np.float32, "packed"),
    ((5, 67, 7), np.float64, "packed"),
    ((300, 101), np.float16, "long_packed"),
    ((300, 8), np.float32, "resident"),
    ((9, 1000), np.float32, "resident"),
    ((3, 4096), np.float32, "resident"),
    ((3, 2, 520), np.float64, "resident"),
    ((3, 4100), np.float32, "across"),
    ((3, 1001), np.float32, "strided"),
    ((1030, 1001), np.float32, "strided"),
    ((30, 511), np.float32, "long_packed"),
    ((2, 50_000), np.float32, "across_split"),
]:
    x = rng.normal(0, 2, shape).astype(dtype)
    e = np.exp(x.astype(np.float64))
    same(run(SOFTMAX, x=x)["x"], (e / e.sum(-1, keepdims=True)).astype(dtype), ulps=32)
    assert set(variants(SOFTMAX, x=x)) == {expected}, (shape, variants(SOFTMAX, x=x))

MIXED = """kernel k(x, m, w, out y, out best) {
  y = (x - sum(x * m, axis = 1, keepdims = true)) * w > 0
  best = argmax(x * w, axis = 1)
}"""
x, w = rng.integers(-9, 9, (1111, 5)).astype(np.float32), np.arange(5, dtype=np.float32)
m = rng.random(x.shape) < 0.5
got = run(MIXED, x=x, m=m, w=w)
same(got["y"], (x - (x * m).sum(1, keepdims=True)) * w > 0)
same(got["best"], (x * w).argmax(1))
assert variants(MIXED, x=x, m=m, w=w) == ["packed"] * 2

# What is the same in every row is read once, ahead of them all.
SCALE = """kernel k(x, gain, bias, out y) {
  y = (x - max(x, axis = 1, keepdims = true)) * gain[::-1] + bias + gain
}"""
for length in (3, 13, 37):
    x = rng.integers(-9, 9, (1111, length)).astype(np.float32)
    gain, bias = rng.integers(-9, 9, (2, length)).astype(np.float32)
    given = {"x": x, "gain": gain, "bias": bias}
    centred = x - x.max(1, keepdims=True)
    same(run(SCALE, **given)["y"], centred * gain[::-1] + bias + gain)
    assert variants(SCALE, **given)[-1].endswith("packed"), variants(SCALE, **given)

SHIFT = "kernel k(x, out y) { y = x[1:] + 1 }"
x = np.arange(5000, dtype=np.float32)
same(run(SHIFT, x=x)["y"], x[1:] + 1)
assert variants(SHIFT, x=x) == ["strided"]
