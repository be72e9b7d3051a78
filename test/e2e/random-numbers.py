# RUN: %python %s
"""`rand` and `randn` are Philox4x32-10 of the position, and have their laws."""

import numpy as np
import scipy.stats
from harness import evaluate, same

# The answer that Random123 publishes for a counter and a key of zeros.
KNOWN = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]

grid, line, other, normal, part = evaluate(
    [
        "rand(0, [200, 100])",
        "rand(0, 20000)",
        "rand(seed, 20000)",
        "randn(0, 20000)",
        "rand(0, 10^15)[5:9]",
    ],
    seed=2**32,
)
assert line[0] == ((KNOWN[0] << 32 | KNOWN[1]) >> 11) / 2**53
same(grid.ravel(), line)
same(part, line[5:9])
assert line.min() >= 0 and line.max() < 1
assert scipy.stats.kstest(line, "uniform").pvalue > 0.001
assert scipy.stats.kstest(normal, "norm").pvalue > 0.001
assert (
    np.abs(np.corrcoef([line, np.roll(line, 1), other, normal]) - np.eye(4)).max()
    < 0.03
)
