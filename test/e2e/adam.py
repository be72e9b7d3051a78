# RUN: %python %s
"""Adam is one launch that matches NumPy, for any type, shape and gradient."""

import numpy as np
import scipy.sparse
from harness import EXAMPLES, run, same

rng = np.random.default_rng(0)


def reference(w, m, v, g, step, lr=0.001, b1=0.9, b2=0.999, eps=1e-8):
    m = b1 * m + (1 - b1) * g
    v = b2 * v + (1 - b2) * g**2
    w = w - lr * (m / (1 - b1**step)) / (np.sqrt(v / (1 - b2**step)) + eps)
    return {"w": w, "m": m, "v": v}


def check(shape, dtype, gradient=lambda g: g, **scalars):
    w, m, v, g = (np.asarray(rng.random(shape) + 0.5, dtype) for _ in range(4))
    g = gradient(g)
    dense = g.toarray() if scipy.sparse.issparse(g) else g
    got = run(EXAMPLES / "adam.ing", w=w, m=m, v=v, g=g, **scalars)
    for name, expected in reference(w, m, v, dense, **scalars).items():
        same(got[name], expected, f"{name} {shape}", ulps=4)
    return got.launches


# The sizes straddle a vector, a warp and a block.
for size in [1, 3, 31, 33, 1025, 100_003]:
    assert check(size, np.float32, step=1) == 1
assert check(0, np.float32, step=1) == 0
assert check((), np.float64, step=2) == 1
assert check((5, 1, 7, 3), np.float64, step=7, lr=0.1, b1=0.5, eps=1) == 1
assert check((37, 13), np.float16, step=3) == 1
assert check((37, 13), np.float32, gradient=lambda g: g[0], step=1) == 1

for kind in [scipy.sparse.csr_array, scipy.sparse.csc_array, scipy.sparse.coo_array]:
    check((40, 30), np.float32, lambda g, kind=kind: kind(g * (g > 1.3)), step=2)
