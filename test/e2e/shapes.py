# RUN: %python %s
"""Broadcasting, indexing and the functions that make arrays, against NumPy."""

import numpy as np
from harness import evaluate, fails, run, same

rng = np.random.default_rng(3)


def whole(*shape):
    return rng.integers(-99, 99, shape).astype(np.float32)


def check(expressions, **inputs):
    for text, got in zip(expressions, evaluate(expressions, **inputs), strict=True):
        same(got, eval(text, vars(np), inputs), text, ulps=2)


for left, right in [
    ((37, 16), (16,)),
    ((37, 13), (37, 1)),
    ((9, 1), (1, 131)),
    ((2, 1, 5, 1, 3), (4, 1, 6, 3)),
    ((2,) * 8, (2, 1, 2)),
    ((), (5,)),
    ((1, 1), (1,)),
    ((0, 3), (1, 3)),
]:
    check(["a * b + a", "b - a"], a=whole(*left), b=whole(*right))

check(
    [
        "x * s + b[:, None]",
        "x.T + b",
        "x[1:] - x[:-1]",
        "x[::-1, ::2]",
        "x[-1] + x[0]",
        "x[2, -3] * s",
        "x[:, 1] * b",
        "x[None, 3:i, None, i::-2]",
        "x[i] + x[-i:][0]",
        "x[100:] + 1",
        "x[-100:100, 5:2]",
        "x[:1] + x",
        # These lengths are 1 only for this i, and then they broadcast.
        "x[i:7] * x",
        "s[5:i, None] + x.T[:, :1] + x[0, 5:i]",
    ],
    x=whole(11, 12),
    s=whole(12),
    b=whole(11),
    i=6,
)

check(
    [
        "linspace(0, 21, n)",
        "linspace(-1, 1, 1)",
        "linspace(3, 4, 0)",
        "linspace(0, 1)",
        "linspace(1, 2, 4, endpoint = 0 > 1)",
        "arange(n)",
        "arange(10, -3, -4)",
        "arange(0.5, n, 0.75)",
        "arange(3, 1)",
        "zeros((2, n)) + ones(n)",
        "full([n, 2], 7)",
        "zeros_like(x) + ones_like(x) + full_like(x, 2.5)",
        "x / shape(x)[0]",
    ],
    n=7,
    x=whole(3),
)
same(evaluate(["[[1, 2, 3], [4, n, 6.5]]"], n=5)[0], [[1, 2, 3], [4, 5, 6.5]])

# A declared output takes its shape from the sizes that it names.
got = run(
    "kernel k(x: f64[R, C], n: i32, out y: f32[n, C]) { y = x[0] * R }",
    x=np.ones((2, 3)),
    n=4,
)
same(got["y"], np.full((4, 3), 2, np.float32))

ADD = "kernel k(a, b, out c) { c = a + b }"
fails(ADD, "shapes [2, 3] and [4] do not broadcast", a=whole(2, 3), b=whole(4))
fails(
    "kernel k(inout a, b) { a += b }",
    "cannot store shape [2, 3] in 'a', of shape [1, 3]",
    a=whole(1, 3),
    b=whole(2, 3),
)
fails(
    "kernel k(a: f32[N], b: f32[N], out c) { c = a + b }",
    "axis 0 of 'b' has size 1, but N is 3",
    a=whole(3),
    b=whole(1),
)
INDEX = "kernel k(x, i, out y) { y = x[i] }"
fails(INDEX, "index -4 is out of range for an axis of size 3", x=whole(3), i=-4)
fails("kernel k(n, out y) { y = zeros(n) }", "a size cannot be -1", n=-1)
fails("kernel k(n, out y) { y = zeros([n, n]) }", "memory", n=2**24)
