# RUN: %python %s
"""Indexing by arrays matches NumPy, fuses, and fails the call on a bad index."""

import numpy as np
from harness import check, evaluate, fails, run, same, variants

rng = np.random.default_rng(11)
x = rng.integers(-99, 99, 50).astype(np.float32)
table = rng.integers(-99, 99, (50, 8)).astype(np.float32)
cube = rng.integers(-99, 99, (4, 5, 6))

for count, dtype in [(0, np.int64), (1, np.int32), (33, np.int64), (3000, np.int32)]:
    check(
        ["x[i]", "t[i]", "t[i, 2:7]", "t[i, i % 8]", "sum(x[i])", "t[i] @ x[:8]"],
        x=x,
        t=table,
        i=rng.integers(-50, 50, count).astype(dtype),
    )

# Where the new axes go.
check(
    ["c[a, b]", "c[:, a, b]", "c[a, :, b]", "c[1, :, b]", "c[:, 2, a]", "c[::-1, a]"]
    + ["c[a, None, b]", "c[None, a]", "c[[0, 3]]", "c[argmax(b)]", "b[b[b % 3] % 3]"],
    c=cube,
    a=rng.integers(0, 4, (2, 1)),
    b=rng.integers(0, 5, 3).astype(np.uint8),
)

rows = rng.integers(0, 50, 600)
lookup = "kernel k(t, i, out y) { y = 2 * (t + 1)[i] }"
assert run(lookup, t=table, i=rows).launches == 1
assert variants(lookup, t=table, i=rows) == ["rows32"]

order = rng.permutation(5000)
same(
    run("kernel k(inout x, i) { x = x[i] }", x=order * 2, i=order)["x"],
    order[order] * 2,
)

bad = rows.copy()
for index in [50, -51, 2**40, -(2**63)]:
    bad[477] = index
    message = (
        f"test.ing:1:41: error: index {index} is out of range for an axis of size 50"
    )
    fails(lookup, message, t=table, i=bad)
fails(lookup, "an axis of size 0 cannot be indexed", t=table[:0], i=rows)
fails(lookup, "expected a dense array of integers for an index", t=table, i=x)
fails("kernel k(t, i, out y) { y = t[i, i[:2]] }", "do not broadcast", t=table, i=rows)

# Only the side of a `where` that is chosen can fail, however it is computed.
some = rng.integers(0, 100, 700)
good, safe = some < 50, some % 50
for expression, expected in [
    ("where(i < 50, x[i], 0)", np.where(good, x[safe], 0)),
    ("where(i >= 50, 0, 2 * x[i] + x[i])", np.where(good, 3 * x[safe], 0)),
    ("where(i[:, None] < 50, t[i], 0)", np.where(good[:, None], table[safe], 0)),
    ("sum(where(i < 50, sum(t[i], axis = 1), 0))", table[some[good]].sum()),
    ("where(i < 50, where(i > 9, x[i], 1), 0)", np.where(some > 9, x[safe], 1) * good),
    ("where(i < 50, x[i[i] % 50], 0)", np.where(good, x[some[some] % 50], 0)),
    (
        "where(i < 50, x[i64(abs(x[i])) % 50], 0)",
        good * x[abs(x[safe]).astype(int) % 50],
    ),
    (
        "where(i[:, None] < 50, cumsum(t[i], axis = 1), 0)",
        good[:, None] * table[safe].cumsum(1),
    ),
    ("where(i[::-1] < 50, x[i][::-1], 0)", np.where(good, x[safe], 0)[::-1]),
    (
        "where(roll(i, 1) < 50, roll(x[i], 1), 0)",
        np.roll(np.where(good, x[safe], 0), 1),
    ),
    ("where(i < 50, concatenate([x[i[:9]], x[i[9:]]]), 0)", np.where(good, x[safe], 0)),
]:
    source = f"kernel k(x, t, i, out y) {{ y = {expression} }}"
    np.testing.assert_array_equal(
        run(source, x=x, t=table, i=some)["y"], expected, source
    )
    if "i < 50" in source and "i[i]" not in source:
        fails(source.replace("i < 50", "i < 51"), "index 50 is", x=x, t=table, i=some)
fails(
    "kernel k(x, i, out y) { y = where(x[i] > 0, 1, 0) }", "out of range", x=x, i=some
)

# One bool excuses whatever it rules out, whether the host knows it or only the device.
v, far = np.array([3.0, 1.0, 2.0]), np.array([0, 1, 9])
for on in ["c > 0", "far[2] < 3 + 7 * c"]:
    cases = {
        f"{on} and v[far[2]] > 1": np.False_,
        f"not ({on}) or sum(v[far]) > 1": np.True_,
        f"{on} and far[0] == 0 and v[far[2]] > 1": np.False_,
        f"if {on} {{ sort(v[far]) }} else {{ v }}": v,
        f"where(not ({on}), v, [v[far[j]] for j in 0..3])": v,
        f"if {on} {{ sum(csr(far, 0, v, (3, 2)), axis = 1) }} else {{ v }}": v,
        f"where({on}, sum(topk(csr(v[far][:, None] * v), 1), axis = 1), v)": v,
    }
    results = evaluate(list(cases), v=v, far=far, c=0)
    for got, (text, expected) in zip(results, cases.items(), strict=True):
        same(got, expected, text)
        fails(f"kernel k(v, far, c, out y) {{ y = {text} }}", " 9", v=v, far=far, c=1)

# A row that is overwritten must not be checked again by a team with nothing to do.
for shape in [(5, 2), (40, 4)]:
    source = "kernel k(inout i, x) { i += sum(x[i], axis = 1, keepdims = true) }"
    got = run(source, i=np.zeros(shape, np.int64), x=np.array([100, 100]))
    same(got["i"], np.full(shape, 100 * shape[1]))
source = "kernel k(inout i, t) { i = 99 * argmax(t[i], axis = 1) }"
same(run(source, i=rows[:5], t=table)["i"], 99 * table[rows[:5]].argmax(1))

source = """kernel k(x, t, i, out y) {
  let g = x[i]
  y = where(i > 9, [g[j] + sum(t[j, :]) for j in 0..50], 0)
}"""
same(
    run(source, x=x, t=table, i=rows[:50])["y"],
    np.where(rows[:50] > 9, x[rows[:50]] + table.sum(1), 0),
)

# Without its check, a bad index still touches nothing that it should not.
got = run("kernel k(x, i, out y) { y = x[i] }", "--unchecked", x=x, i=some)["y"]
same(got[good], x[some[good]])
