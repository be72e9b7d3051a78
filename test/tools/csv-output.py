# RUN: %in-empty-folder && %python %s
"""NumPy reads back every bit of a .csv result."""

import numpy as np
from driver import expect_same, start

random = np.random.default_rng(0)
wide = random.standard_normal((40, 5)) * 10.0 ** random.integers(-30, 30, (40, 5))
for x in [
    wide,
    wide.astype("f4"),
    random.standard_normal(50).astype("f2"),
    np.array([np.nan, np.inf, -np.inf, 5e-324]),
    np.array([[-(2**63), 2**63 - 1], [0, 1]]),
]:
    np.save("x.npy", x)
    assert start("copy", "x=x.npy", "-o", "y=y.csv").returncode == 0
    expect_same(np.loadtxt("y.csv", x.dtype, delimiter=","), x)
