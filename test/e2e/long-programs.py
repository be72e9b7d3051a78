# RUN: %python %s
"""Programs of many statements take the compiler's short cuts, and are still right."""

import json

import numpy as np
from harness import fails, ingot, run, same

rng = np.random.default_rng(8)

# Runs of assignments to parts, between copies, reads and whole assignments. Ingot
# and NumPy read these lines alike.
FORMS = [
    "a[{i}] = b[{j}] + {k}",
    "a[{i}:] += a[:-{i}]",
    "b[{j}:] -= a[{i}]",
    "a[{i}:] *= -1",
    "b[{i}] = a[{j}] - b[{j}]",
    "c[{i}] = a[{j}] + c[{j}]",
]
RARE = ["c = a + 0", "a = b - c", "b = b[::-1] + 0"]
for _ in range(3):
    forms = rng.choice(FORMS + RARE, 70, p=[0.15] * 6 + [0.1 / 3] * 3)
    lines = [
        f.format(**dict(zip("ijk", rng.integers(1, 9, 3), strict=True))) for f in forms
    ]
    given = {name: rng.integers(-9, 9, 9) for name in "ab"}
    expected = {name: x.copy() for name, x in given.items()}
    exec("\n".join(["c = a + 0", *lines[:30], *lines[30:] * 2]), expected)
    body = ["var c = a", *lines[:30], "for round in 0..2 {", *lines[30:], "}", "d = c"]
    got = run(
        "kernel k(inout a, inout b, out d) {\n" + "\n".join(body) + "\n}", **given
    )
    for name, other in zip("abd", "abc", strict=True):
        same(got[name], expected[other], "\n".join(body))

# A GPU calls a long function that is needed very often.
SINES = "kernel k(x, out y) {\n  y = x\n" + "  y = sin(y) + x\n" * 150 + "}"
x = y = rng.random(100)
for _ in range(150):
    y = np.sin(y) + x
same(run(SINES, x=x)["y"], y, ulps=50)
assert "call.uni" in ingot("compile", SINES, "--arch", "sm_90", x=x)

# No launch recomputes the whole of a chain that each link of is reduced.
BALANCE = "z = z / sum(z, axis = 0)\nz = z / sum(z, axis = 1, keepdims = true)\n" * 20
BALANCE = f"kernel k(x, out y) {{\nvar z = x\n{BALANCE}y = z }}"
x = y = rng.random((5, 7))
for _ in range(20):
    y = y / y.sum(0)
    y = y / y.sum(1, keepdims=True)
same(run(BALANCE, x=x)["y"], y, ulps=50)
report = json.loads(ingot("explain", BALANCE, "--json", "--device=cpu", x=x))
assert max(len(launch["lines"]) for launch in report["details"]) < 20

# Many branches in a row, alone and in a loop.
BRANCHES = "".join(
    f"if sum(a) % 3 != {i % 3} {{ a[{i % 5}:] += {i} }}\n" for i in range(26)
)
x = rng.integers(0, 9, 5)
y = x.copy()
for i in [*range(26)] * 3:
    y[i % 5 :] += i * (y.sum() % 3 != i % 3)
source = f"kernel k(inout a) {{\n{BRANCHES}for round in 0..2 {{\n{BRANCHES}}} }}"
same(run(source, a=x)["a"], y)

# Each line has a value that the host would compute, and a GPU takes only 512.
SCALED = "".join(f"y += x[n - {i}] * (s + {i})\n" for i in range(1, 530))
x = rng.integers(0, 9, 600)
got = run(f"kernel k(x, n, s, inout y) {{\n{SCALED}}}", x=x, n=540, s=2**40, y=x[:3])
same(got["y"], x[:3] + sum(x[540 - i] * (2**40 + i) for i in range(1, 530)))
# Likewise each check has a message.
ASSERTS = "".join(f'assert v != {i}, "it is {i}"\n' for i in range(520))
source = f"fn f(v) {{\n{ASSERTS} return v }}\nkernel k(x, out y) {{ y = [f(x[i]) for i in 0..4] }}"
fails(source, "it is 519", x=np.array([-1, -1, 519, -1]))

fails("#" * (17 << 20), "larger than 16 MiB")
