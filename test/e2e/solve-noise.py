# RUN: %python %s
"""White noise has Itô's moments, and its numbers depend on nothing but the seed,
the trajectory and the step."""

import numpy as np
from harness import fails, run, solve_fields
from numpy.testing import assert_allclose, assert_array_equal

MODELS = """
ode stock {
  param mu = 0.5, sigma = 0.3
  state x
  noise w
  x' = mu * x + sigma * x * w
}
ode walk { state x; noise w; x' = w }
ode watched { param ups = 0; state x; noise w; x' = w; when x > 0.1 { ups += 1 } }
ode pair {
  state a, b = 0, c = 0
  noise v, w
  a' = v; b' = v; c' = w
}
ode field { state u[N]; noise w[N]; u' = w }
"""
COUNT = 40000


def assert_mean(samples, expected):
    """Within 4.5 standard errors."""
    error = samples.std() / np.sqrt(samples.size)
    assert abs(samples.mean() - expected) < 4.5 * error, (samples.mean(), expected)


# Geometric Brownian motion.
(x,) = solve_fields(
    MODELS, "stock(x = x), 0, 1, dt = 1 / 256", "final.x", x=np.ones(COUNT)
)
assert_mean(x, np.exp(0.5))
assert_mean((x - np.exp(0.5)) ** 2, np.exp(1) * (np.exp(0.09) - 1))

# The last step is short, and the variance is still the time.
call = "pair(a = a), 0, 1, dt = 0.3, saveat = [0.3, 0.45, 0.6]"
a, b, c, path = solve_fields(
    MODELS, call, "final.a final.b final.c saved.a", a=np.zeros(COUNT)
)
assert_array_equal(a, b)
assert_mean(a**2, 1)
assert_mean(a**4, 3)
assert_mean(a * c, 0)
assert_mean(a[1:] * a[:-1], 0)
assert_mean(path[:, 0] * (path[:, 2] - path[:, 0]), 0)
assert_allclose(path[:, 1], (path[:, 0] + path[:, 2]) / 2, atol=1e-12)

# An event that only counts changes no path, and sees each crossing.
call = "(x = x), 0, 1, dt = 1 / 64, saveat = linspace(0, 1, 65)"
(free,) = solve_fields(MODELS, "walk" + call, "saved.x", x=np.zeros(500))
path, ups = solve_fields(MODELS, "watched" + call, "saved.x final.ups", x=np.zeros(500))
assert_allclose(path, free, atol=1e-12)
assert_array_equal(ups, ((free[:, :-1] < 0.1) & (free[:, 1:] > 0.1)).sum(1))

WALK = f"""{MODELS}
kernel test(start, seed, out x) {{
  x = solve(walk(x = start), 0, 1, dt = 0.25, seed = seed).final.x
}}"""
whole = run(WALK, start=np.zeros(COUNT), seed=1)["x"]
assert_array_equal(run(WALK, start=np.zeros(5), seed=1)["x"], whole[:5])
batched = run(WALK, "--memory-limit=200000", start=np.zeros(COUNT), seed=1)
assert "batches" in batched.messages, batched.messages
assert_array_equal(batched["x"], whole)
assert_mean(run(WALK, start=np.zeros(COUNT), seed=2)["x"] * whole, 0)

fields = [
    solve_fields(
        MODELS,
        f'field(u = u), 0, 1, dt = 0.25, schedule = "{schedule}"',
        "final.u",
        u=np.zeros((20, 100)),
    )[0]
    for schedule in ("thread", "team", "device")
]
assert_mean(fields[0] ** 2, 1)
assert_mean(fields[0][:, 1:] * fields[0][:, :-1], 0)
assert_allclose(fields[1:], [fields[0]] * 2, atol=1e-13)

for equation, call, message in [
    ("w * w", "dt = 0.1", "noise"),
    ("w; at [0.5] { x += w }", "dt = 0.1", "an event cannot read noise"),
    ("w", 'method = "tsit5"', 'needs method = "em"'),
    ("w", "seed = 1", "needs the step 'dt'"),
]:
    fails(
        f"ode m {{ state x = 0; noise w; x' = {equation} }}\n"
        f"kernel test(out x) {{ x = solve(m(), 0, 1, {call}).final.x }}",
        message,
    )
