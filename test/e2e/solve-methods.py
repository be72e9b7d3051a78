# RUN: %python %s
"""Methods and interpolants have their published orders, on a problem that needs t."""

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
    ("rosenbrock23", 2, 1 / 64),
    ("rodas4", 4, 1 / 32),
    ("rodas5p", 5, 1 / 16),
]:
    call = f'solve(m(), 0, ends, method = "{method}"'
    expressions = [f"{call}, adaptive = false, dt = dt).final.y"]
    if order >= 5:
        expressions.append(f"{call}, rtol = 1e-10, atol = 1e-10).final.y")
    dt = np.array([[coarse], [coarse / 2]])
    fixed, *adapted = evaluate(expressions, MODEL, dt=dt, ends=ENDS)
    errors = abs(fixed - EXACT).max(axis=1)
    measured = np.log2(errors[0] / errors[1])
    print(method, "converges with order", measured)
    assert order - 0.5 < measured < order + 1.5, (method, measured, errors)
    assert all(abs(y - EXACT).max() < 1e-8 for y in adapted), (method, adapted)

# Inside a single step, an interpolant of order p is out by a multiple of dt^(p + 1).
for method, order, coarse in [
    ("euler", 1, 1 / 64),
    ("rk4", 3, 1 / 16),
    ("tsit5", 4, 1 / 32),
    ("dp5", 4, 1 / 32),
    ("vern7", 6, 1 / 4),
    ("vern9", 9, 1 / 3),
    ("rosenbrock23", 2, 1 / 64),
    ("rodas4", 3, 1 / 32),
    ("rodas5p", 4, 1 / 32),
]:
    starts = np.linspace(0, 6, 49)[:, None]
    dt = np.array([coarse, coarse / 2])
    times = starts[..., None] + dt[:, None] * np.linspace(0.1, 0.9, 9)
    (saved,) = evaluate(
        [
            f'solve(m(y = 1 / (2 + sin(t0))), t0, t0 + dt, method = "{method}",'
            "adaptive = false, dt = dt, saveat = times).saved.y"
        ],
        MODEL,
        t0=starts,
        dt=dt,
        times=times,
    )
    errors = abs(saved - 1 / (2 + np.sin(times))).max(axis=(0, 2))
    measured = np.log2(errors[0] / errors[1]) - 1
    print(method, "interpolates with order", measured)
    assert order - 0.5 < measured < order + 2, (method, measured, errors)
