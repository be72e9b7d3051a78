# RUN: %python %s
"""Loops and branches over whole arrays mean what they do in Python."""

import json

import numpy as np
from harness import EXAMPLES, fails, ingot, run, same

rng = np.random.default_rng(21)
x, y = (rng.integers(-9, 10, 3000).astype(np.float64) for _ in range(2))

half = rng.normal(size=(60, 60))
A, b = half @ half.T + 60 * np.eye(60), rng.normal(size=60)
got = run(EXAMPLES / "conjugate_gradients.ing", A=A, b=b)
np.testing.assert_allclose(got["x"], np.linalg.solve(A, b), rtol=1e-7)
assert 5 < got["steps"] < 60
report = json.loads(
    ingot("explain", EXAMPLES / "conjugate_gradients.ing", "--json", A=A, b=b)
)
assert report["waits_at_lines"] == [10] and report["more_launches_may_follow"]
prose = ingot("explain", EXAMPLES / "conjugate_gradients.ing", A=A, b=b)
assert "at line 10 on each pass of a loop" in prose, prose
once = "kernel k(inout x) { if sum(x) > 0 { x = x[::-1] } }"
assert "at line 1, so a graph" in ingot("explain", once, x=x)

got = run(
    """kernel k(inout A: f64[N, N], b: f64[N], out x) {
      x = b
      for c in 0..N {
        let pivot = c + argmax(abs(A[c:, c]))
        let (row, entry) = (A[pivot], x[pivot])
        A[pivot] = A[c]; A[c] = row
        x[pivot] = x[c]; x[c] = entry
        let factors = A[c + 1:, c] / row[c]
        A[c + 1:] -= factors[:, None] * row
        x[c + 1:] -= factors * entry
      }
      for i in 0..N {
        let r = N - 1 - i
        x[r] = (x[r] - A[r, r + 1:] @ x[r + 1:]) / A[r, r]
      }
    }""",
    A=half[:9, :9],
    b=b[:9],
)
np.testing.assert_allclose(got["x"], np.linalg.solve(half[:9, :9], b[:9]), rtol=1e-9)

# A loop works in place, in one launch for each round.
SCALE = "kernel k(inout x, n) { for i in 0..n { x = 2 * x + i } }"
for n in [-1, 0, 1, 5]:
    expected = x
    for i in range(n):
        expected = 2 * expected + i
    got = run(SCALE, x=x, n=n)
    same(got["x"], expected)
    assert got.launches == max(n, 0)
assert json.loads(ingot("explain", SCALE, "--json", x=x, n=5))["workspace_bytes"] == 0

got = run(
    """kernel k(inout a, inout b, out first) {
      let start = a
      for i in 0..3 { let t = a; a = b; b = t[::-1] + b }
      first = start
    }""",
    a=x,
    b=y,
)
a, b = x, y
for _ in range(3):
    a, b = b, a[::-1] + b
same(got["a"], a)
same(got["b"], b)
same(got["first"], x)

# What the first round needs must outlast the temporaries of every round.
got = run(
    """kernel k(inout x, out peaks) {
      let table = cumsum(x)
      peaks = zeros(4)
      for i in 0..4 {
        x += table[::-1]
        x[1:] = x[:-1] + 1
        for j in 0..i { x -= cumsum(x[:i + 1])[j] }
        peaks[i] = max(x)
      }
    }""",
    x=x,
)
z, peaks = x.copy(), np.zeros(4)
for i in range(4):
    z += np.cumsum(x)[::-1]
    z[1:] = z[:-1] + 1
    for j in range(i):
        z -= np.cumsum(z[: i + 1])[j]
    peaks[i] = z.max()
same(got["x"], z)
same(got["peaks"], peaks)

CHOOSE = """kernel k(inout x, y, n, out z) {
  let before = x
  if n < 0 { x -= y } else if n == 0 { x[:10] = 0 } else if max(y) > n { x = x[::-1] }
  if n % 2 == 0 { z = before[n:] } else { z = 2 * y }
}"""
for n, after in [
    (-1, x - y),
    (0, np.where(np.arange(3000) < 10, 0, x)),
    (2, x[::-1]),
    (99, x),
]:
    got = run(CHOOSE, x=x, y=y, n=n)
    same(got["x"], after)
    same(got["z"], 2 * y if n % 2 else x[n:])
assert run("kernel k(inout x, n) { if n > 0 { x += 1 } }", x=x, n=0).launches == 0
assert run("kernel k(inout x, n) { if n > 0 { x += 1 } }", x=x, n=1).launches == 1

# A weak scalar takes the type of what the loop gives it, and may move to the device.
got = run(
    """kernel k(inout x, out total, out rounds) {
      var s = 0
      var n = 0
      while true {
        x /= 2
        if max(abs(x)) < 1 { break }
        s += sum(x)
        n += 1
      }
      total = s
      rounds = n
    }""",
    x=x.astype(np.float16),
)
same(got["x"], (x / 16).astype(np.float16))
same(got["total"], np.float16(x.sum() * 7 / 8), ulps=2)
same(got["rounds"], np.int64(3))

same(
    run("kernel k(x, y, c, out z) { z = if c > 0 { x } else { y } }", x=x, y=y, c=0)[
        "z"
    ],
    y,
)

fails(
    'kernel k(inout x, n) { assert n > 0, "n is {} small" }', "n is { } small", x=x, n=0
)
ASSERT = 'kernel k(inout x) { assert x < 9, "too large"; x += 1 }'
fails(ASSERT, "test.ing:1:21: error: too large", x=x)
assert run(ASSERT, x=x - 1).launches == 1
same(run(ASSERT, "--unchecked", x=x)["x"], x + 1)
fails(
    "kernel k(inout x) { for i in 0..3001 { x[i * 3000] = 0 } }", "index 3000 is", x=x
)

got = run(
    "kernel k(x, out y) { y = x[:argmax(x)]; for i in 0..i64(max(x)) { y += 1 } }", x=x
)
same(got["y"], x[: x.argmax()] + x.max())
narrow = "kernel k(x, out y) { var s = 1000; for k in 0..2 { s += x[k] }; y = s }"
fails(narrow, "the integer 1000 does not fit u8", x=np.zeros(2, np.uint8))

# A fault on the device ends a loop that it would otherwise keep going.
endless = 'kernel k(inout x) { while true { x += 1; assert x < 5, "diverged" } }'
fails(endless, "diverged", x=x[:1])
fails(
    "kernel k(x, i) { var n = 0; while sum(x[i]) < 1e9 { n += 1 }; assert n == 0 }",
    "index 3000 is out of range",
    x=x,
    i=np.array([3000]),
)

# An array whose size the device decides gets its memory once that is known.
got = run(
    """kernel k(inout x) {
      var n = 1
      while max(x) > n { n += 1 }
      x[0] = cumsum(arange(n))[-1]
    }""",
    x=np.array([0, 4.5]),
)
same(got["x"], [10, 4.5])
