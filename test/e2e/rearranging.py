# RUN: %python %s
"""Functions that move elements match NumPy, and copy nothing."""

import numpy as np
from harness import evaluate, fails, run, same

rng = np.random.default_rng(8)


def whole(*shape, dtype=np.float32):
    return rng.integers(0, 99, shape).astype(dtype)


def check(expressions, **inputs):
    for text, got in zip(expressions, evaluate(expressions, **inputs), strict=True):
        same(got, eval(text, vars(np), inputs), text)


inputs = {"x": whole(6, 4, 5), "v": whole(5), "i": whole(5, dtype=np.int32), "n": 7}
check(
    [
        "reshape(x, [6, -1])",
        "reshape(x.T, (2, 1, 60)) + 1",
        "reshape(x[:0], (0, 3))",
        "reshape(x[1, 1, :1], ())",
        "roll(x, 1, axis = 0) - roll(x, -n, axis = 2)",
        "roll(x, (1, 2), axis = (0, 1))",
        "roll(x, n)",
        "roll(v[:0], 3)",
        "flip(x) + flip(x, axis = 1)",
        "transpose(x, (1, 2, 0))",
        "concatenate([v, i, v[:0], 2 * v])",
        "concatenate([x, x[:, :1]], axis = -2)",
        "concatenate([x, v], axis = None)",
        "stack([v, v + 1, v * v], axis = 1)",
        "stack([x[0, 0, 0], v[1]])",
    ],
    **inputs,
)

got = run(
    "kernel k(v, out y) { y = roll(reshape(concatenate([v, -v]), [2, -1]), 1, axis = 1).T }",
    v=inputs["v"],
)
assert got.launches == 1

# Transposes, whole and partial tiles, aligned and not.
for rows, columns in [(128, 64), (100, 36), (65, 31), (3, 200)]:
    for dtype in [np.float32, np.float64, np.uint8]:
        x, z = whole(rows, columns, dtype=dtype), whole(columns, rows, dtype=dtype)
        check(["x + z.T - z[::-1].T * x[0]"], x=x, z=z)
check(["transpose(x, (0, 2, 1)) + 1", "x.T + 1"], x=whole(28, 40, 32))

fails(
    "kernel k(v, out y) { y = reshape(v, [2, -1]) }", "cannot reshape [5]", v=whole(5)
)
fails(
    "kernel k(v, out y) { y = stack([v, v[1:]]) }",
    "cannot join shapes [5] and [4]",
    v=whole(5),
)
