# RUN: %python %s
"""`sort` and `argsort` match NumPy's stable sort, by each of their methods."""

import json

import numpy as np
from harness import evaluate, fails, ingot, run, same, variants

rng = np.random.default_rng(5)


def draw(shape, dtype):
    """Has many equal elements, and each type's extremes."""
    x = rng.integers(-40, 40, shape).astype(dtype)
    if x.dtype.kind == "f":
        odd = [
            np.nan,
            -np.nan,
            np.inf,
            -np.inf,
            -0.0,
            np.finfo(dtype).smallest_subnormal,
        ]
    else:
        odd = [0] if dtype is np.bool_ else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    return np.where(rng.random(shape) < 0.3, rng.choice(np.array(odd, dtype), shape), x)


def check(x, *axes):
    texts = [f"{f}(x, axis = {axis})" for axis in axes for f in ("sort", "argsort")]
    for text, got in zip(texts, evaluate(texts, x=x), strict=True):
        same(got, eval(text[:-1] + ", kind='stable')", vars(np), {"x": x}), text)


for dtype in [
    np.float16,
    np.float32,
    np.float64,
    np.int32,
    np.int64,
    np.uint8,
    np.bool_,
]:
    check(draw((301, 7), dtype), 0, -1)
    check(draw((4100,), dtype), -1)
    check(draw((30, 300), dtype), -1)
check(draw((2, 257, 3), np.float32), 1, None)
for shape in [(256,), (4096,), (1,), (0,), (0, 300), (0, 5000), (300, 1)]:
    check(draw(shape, np.float64), -1)

# Every bit of these keys matters. A GPU's tile has 4,096 of them: many rows, the last
# tile only some, or one row, or a part of one.
for shape, last in [
    ((200, 25), "argsort"),
    ((30, 300), "argsort"),
    ((2, 2049), "argsort"),
    ((2, 8200), "contiguous"),
    ((1, 8192), "contiguous"),
]:
    x = rng.integers(-(2**31), 2**31, shape, np.int32)
    check(x, -1)
    assert variants("kernel k(x, out y) { y = argsort(x) }", x=x)[-1] == last, shape
check(rng.integers(-(2**63), 2**63, (3, 1000)), -1, 0)
check(rng.normal(size=5000), -1)

# Only the method that runs takes memory, or counts in a report.
SORT = "kernel k(x, out y) { y = sort(x) }"
for shape in [(3000, 3), (300, 32), (30, 257), (2, 4097)]:
    x = draw(shape, np.float32)
    report = json.loads(ingot("explain", SORT, "--json", x=x))
    assert report["workspace_bytes"] <= 50 * x.size, (shape, report["workspace_bytes"])
prose = ingot("explain", SORT, x=x[:, :3])
assert "these arguments skip it" in prose and "loop on the host" not in prose, prose
report = json.loads(ingot("explain", SORT, "--json", "--type", "x=f32[8,100]"))
assert 8 * 100 * 8 <= report["workspace_bytes"] <= 50 * 8 * 100, report
fails(
    "kernel k(n, out y) { y = sort(arange(n) % 7)[0] }",
    "the temporaries of a sort",
    "--memory-limit=1M",
    n=10**6,
)

# In a thread, of an expression, of a constant size, and under a derivative.
x = rng.normal(size=(40, 5))
median, top, literal, slopes = evaluate(
    [
        "[sort(x[i])[2] for i in 0..shape(x, 0)]",
        "argsort(-exp(x), axis = 0)[:3]",
        "sort([3, 1, 2])",
        "jacobian(sort(x)[:, 0], x)",
    ],
    x=x,
)
same(median, np.median(x, axis=1))
same(top, np.argsort(-x, axis=0)[:3])
same(literal, [1, 2, 3])
same(slopes, np.eye(5)[x.argmin(axis=1)])

x = rng.normal(size=400)
same(run("kernel k(inout x) { x = sort(x) }", x=x)["x"], np.sort(x))
fails("kernel k(x, out y) { y = sort(x) }", "rank 0 has no axis -1", x=1)
