# RUN: %python %s
"""Each method converges at its published order, on a problem that depends on t."""

import numpy as np
from harness import evaluate

# y = 1 / (2 + sin t)
MODEL = "ode m { state y = 0.5; y' = -y^2 * cos(t) }"
# The error at any one time may happen to cancel, so take the largest.
ENDS = np.arange(1.0, 9)
EXACT = 1 / (2 + np.sin(ENDS))

for method, order, coarse in [
    ("euler", 1, 1 / 512),
    ("rk4", 4, 1 / 32),
    ("tsit5", 5, 1 / 16),
    ("dp5", 5, 1 / 16),
    ("vern7", 7, 1 / 4),
    ("vern9", 9, 1 / 2),
]:
    call = f'solve(m(), 0, ends, method = "{method}"'
    expressions = [f"{call}, adaptive = false, dt = dt).final.y"]
    if order >= 5:
        expressions.append(f"{call}, rtol = 1e-10, atol = 1e-10).final.y")
    dt = np.array([[coarse], [coarse / 2]])
    fixed, *adapted = evaluate(expressions, MODEL, dt=dt, ends=ENDS)
    errors = abs(fixed - EXACT).max(axis=1)
    measured = np.log2(errors[0] / errors[1])
    assert order - 0.5 < measured < order + 1.5, (method, measured, errors)
    assert all(abs(y - EXACT).max() < 1e-8 for y in adapted), (method, adapted)
