# RUN: %python %s
"""Promotion is NumPy 2's, weak values give way, and conversions are defined."""

import itertools

import numpy as np
from harness import evaluate, fails, run, same

DTYPES = {
    "b": np.bool_,
    "u": np.uint8,
    "i": np.int32,
    "l": np.int64,
    "h": np.float16,
    "f": np.float32,
    "d": np.float64,
}
arrays = {name: np.array([1, 2, 3], dtype) for name, dtype in DTYPES.items()}
scalars = {"n": 2, "r": 0.5}

expressions = [
    f"{a} {op} {b}"
    for a, b in itertools.product(arrays, [*arrays, *scalars])
    for op in "*/"
]
expressions += ["f * (2.0 * r)", "f / (1 - r^n)", "n / 4", "n * 3", "u < 300", "10^-3"]
for text, got in zip(
    expressions, evaluate(expressions, **arrays, **scalars), strict=True
):
    expected = eval(text.replace("^", "**"), {}, arrays | scalars)
    same(got, expected, text, ulps=1)

# Integer scalar parameters and size names are weak; a float scalar is not.
got = run(
    """kernel k(x: f32[N], step: i32, gain: f64, out a, out b, out c, out d) {
      a = x / N * step
      b = x * gain
      var total = 0
      total = total + x[0]
      c = total
      d = x * [1, 2, 3]
    }""",
    x=arrays["f"],
    step=3,
    gain=2,
)
same(got["a"], arrays["f"], ulps=1)
same(got["b"], np.array([2.0, 4, 6]))
same(got["c"], np.float32(1))
same(got["d"], np.array([1, 4, 9], np.float32))

# Floats truncate and saturate as integers, and NaN is 0.
x = np.array([-1e30, -2.9, -0.5, 2.9, 300, 1e30, np.nan])
u8, i32, i64, truth = evaluate(["u8(x)", "i32(x)", "i64(x)", "bool(x)"], x=x)
same(u8, np.array([0, 0, 0, 2, 255, 255, 0], np.uint8))
same(i32, np.array([-(2**31), -2, 0, 2, 300, 2**31 - 1, 0], np.int32))
same(i64, np.array([-(2**63), -2, 0, 2, 300, 2**63 - 1, 0]))
same(truth, x != 0)

# Narrowing rounds once: these lie just past a tie that f32 would round onto.
x = np.array([1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40, 1e6, 1e-7, np.nan, -0.0])
half, brain, back = evaluate(
    ["f16(x)", "f32(bf16(x))", "i64(f32(n))"], x=x, n=2**24 + 1
)
with np.errstate(over="ignore"):
    same(half, x.astype(np.float16))
same(brain[[0, 1, 2, 4, 5]], np.array([1, 1 + 2**-7, 999424, np.nan, -0.0], "f4"))
same(back, np.int64(2**24))

# Halves compute in f32 and round at each store.
got = run(
    "kernel k(inout a, out b) { b = (a + 2048) - 2048; a += 2048; a -= 2048 }",
    a=np.array([1], np.float16),
)
same(got["b"], np.array([1], np.float16))
same(got["a"], np.array([0], np.float16))

fails(
    "kernel k(u, n, out y) { y = u + n }", "300 does not fit u8", u=arrays["u"], n=300
)
fails("kernel k(i, n, out y) { y = i ^ n }", "to the power -1", i=arrays["i"], n=-1)
fails("kernel k(n, out y) { y = full(2, n, u8) }", "300 does not fit u8", n=300)
same(evaluate(["u + [300, 1, 2]"], u=arrays["u"])[0], np.array([301, 3, 5]))
