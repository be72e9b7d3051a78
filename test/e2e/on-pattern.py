# RUN: %python %s
"""`on pattern`, and the optimiser rules with a sparse gradient."""

import json

import numpy as np
import scipy.sparse as sp
from harness import fails, ingot, run, same, same_entries

rng = np.random.default_rng(0)
present = rng.random((9, 9)) < 0.3
G = np.where(present, rng.integers(1, 5, (9, 9)), 0.0)
W, M = rng.integers(1, 9, (2, 9, 9)) + 0.0

LAZY = (
    "kernel k(inout w, inout m, g) { on pattern(g) { m = 0.5 * m + g; w -= 0.25 * m } }"
)
for kind in [sp.csr_array, sp.csc_array, sp.coo_array]:
    g = kind(G)
    got = run(LAZY, w=W, m=M, g=g)
    same(got["m"], np.where(present, 0.5 * M + G, M))
    same(got["w"], np.where(present, W - 0.25 * (0.5 * M + G), W))
    report = json.loads(ingot("explain", LAZY, "--json", w=W, m=M, g=g))
    assert (report["launches"], report["workspace_bytes"]) == (1, 0), report

    # Each statement sees what those before it have changed, and no more.
    got = run(
        """kernel k(inout w, inout m, g, n, out total, out C) {
          on pattern(g) {
            m = 7
            total = sum(m)
            w = m.T
            C = cos(0 * w) + g
          }
          on pattern(g + g.T) {
            for i in 0..n { w += 1; m -= w; if i == 1 { break } }
          }
        }""",
        w=W,
        m=M,
        g=g,
        n=5,
    )
    m = np.where(present, 7, M)
    w = np.where(present, m.T, W)
    either = present | present.T
    same(got["total"], m.sum())
    same(got["w"], w + 2 * either)
    same(got["m"], m - (2 * w + 3) * either)
    same_entries(got["C"], G + 1, present)

    # A sparse destination takes a dense value, at the block's entries alone.
    got = run(
        "kernel k(inout F, g) { on pattern(F) { F += 1 }; on pattern(g) { F = 0 - 2 } }",
        F=kind(G + G.T),
        g=g,
    )
    same_entries(got["F"], np.where(present, -2, G + G.T + 1), either)

# A function's `inout` parameter is assigned as the caller's variable would be.
g = sp.csr_array(G)
got = run(
    """fn shift(inout m, inout w) { m += 1; w += sum(m) }
    fn fill(inout F) { F = cos(0 * F) }
    fn grow(inout F, g, n) { for i in 0..n { F += g } }
    kernel k(inout m, inout w, inout F, inout H, g, n) {
      on pattern(g) { shift(m, w); fill(F) }
      grow(H, g, n)
    }""",
    m=M,
    w=W,
    F=sp.csr_array(G + G.T),
    H=sp.csr_array(G + G.T),
    g=g,
    n=3,
)
same(got["w"], W + present * (M + present).sum())
same_entries(got["F"], np.where(present, 1, G + G.T), either)
same_entries(got["H"], 4 * G + G.T, either)

# A loop stays at the entries, and copies nothing.
source = "kernel k(inout w, inout m, g, n) { on pattern(g) { for i in 0..n { m += w; w -= m } }; on pattern(g) { w *= m } }"
report = json.loads(ingot("explain", source, "--json", w=W, m=M, g=g, n=3))
assert (report["launches"], report["workspace_bytes"]) == (4, 0), report

# A dense array has an entry everywhere.
same(run(LAZY, w=W, m=M, g=G)["m"], 0.5 * M + G)
halves = run(LAZY, w=np.float16(W), m=np.float16(M), g=sp.csr_array(np.float32(G)))
same(halves["m"], np.float16(np.where(present, 0.5 * M + G, M)))
fails(
    "kernel k(inout w, g) { on pattern(g) { w = 1 } }",
    "'w' has shape [2, 9], but the pattern has shape [9, 9]",
    w=W[:2],
    g=g,
)
fails(
    "kernel k(inout b, g) { on pattern(g) { b += 1 } }",
    "'b' is not a matrix",
    b=W[0],
    g=g,
)
fails(
    "kernel k(g) { on pattern(g) { on pattern(g) { } } }",
    "cannot be inside another",
    g=g,
)
fails("kernel k(g) { on g { } }", "'pattern', as in on pattern(S)", g=g)

# Each rule means with a sparse gradient what it does with a dense one, which optim.py
# checks. In `on pattern` it means that at the entries.
RULES = {
    "descent": 0, "momentum": 1, "nesterov": 1, "rmsprop": 1, "rmsprop_centred": 2,
    "rprop": 2, "lion": 1, "adagrad": 1, "adadelta": 2, "amsgrad": 3,
}  # fmt: skip
STEPPED = {
    "adam": 2,
    "adamw": 2,
    "radam": 2,
    "adamax": 2,
    "oadam": 3,
    "nadam": 2,
    "adabelief": 2,
}
for number, (rule, states) in enumerate((RULES | STEPPED).items()):
    names = {
        way: [f"{way}{i}" for i in range(states + 1)]
        for way in ("full", "eager", "lazy")
    }
    step = ", 7" if rule in STEPPED else ""
    calls = [
        f"optim.{rule}({', '.join(own)}, {gradient}{step})"
        for own, gradient in zip(names.values(), ["dense(g)", "g", "g"], strict=True)
    ]
    starts = [W, *(rng.uniform(0.5, 0.9, (9, 9)) / (i + 1) for i in range(states))]
    inputs = {
        name: start
        for own in names.values()
        for name, start in zip(own, starts, strict=True)
    }
    got = run(
        f"""import optim
        kernel k(g, {", ".join(f"inout {name}" for name in inputs)}) {{
          {calls[0]}; {calls[1]}; on pattern(g) {{ {calls[2]} }}
        }}""",
        g=sp.coo_array(G).asformat(["csr", "csc", "coo"][number % 3]),
        **inputs,
    )
    for full, eager, lazy in zip(*names.values(), strict=True):
        same(got[eager], got[full], rule, ulps=16)
        same(got[lazy], np.where(present, got[full], inputs[lazy]), rule, ulps=16)
