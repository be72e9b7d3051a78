# RUN: %python %s
"""An ensemble stores neither what makes its inputs nor what its readers reduce."""

import numpy as np
from harness import DEVICE, EXAMPLES, IS_SLOW, run, variants
from numpy.testing import assert_allclose, assert_array_equal

DECAY = "ode decay { param k; state y = 1; y' = -k * y }\n"
TIGHT = "rtol = 1e-9, atol = 1e-12"
COUNT = 40_000


def run_in_little_memory(source, limit="150K", /, **inputs):
    """One array with an element for each trajectory would not fit."""
    got = run(source, f"--memory-limit={limit}", **inputs)
    assert "batches" not in got.messages, got.messages
    return got


STATISTICS = f"""{DECAY}
kernel test(n, out average, out spread, out top, out failed, out counts) {{
  let sol = solve(decay(k = linspace(0, 3, n)), 0, 1, {TIGHT})
  let y = sol.final.y
  average = mean(y); spread = std(y); top = argmax(y * (1 - y))
  failed = sum(sol.status != 0)
  counts = zeros(8, dtype = i64)
  counts[minimum(i64(8 * y), 7)] += 1
}}"""
y = np.exp(-np.linspace(0, 3, COUNT))
got = run_in_little_memory(STATISTICS, n=COUNT)
assert_allclose([got["average"], got["spread"]], [y.mean(), y.std()], rtol=1e-8)
assert got["top"] == np.argmax(y * (1 - y)) and got["failed"] == 0
assert_array_equal(got["counts"], np.histogram(y, 8, (0, 1))[0])
again = run_in_little_memory(STATISTICS, n=COUNT)
assert all(got[name].tobytes() == again[name].tobytes() for name in got)

source = f"""{DECAY}
kernel test(n, out both) {{
  let y = solve(decay(k = linspace(0, 3, n)), 0, 1, {TIGHT}).final.y
  both = [mean(y), min(y)]
}}"""
assert_allclose(
    run_in_little_memory(source, n=COUNT)["both"], [y.mean(), y.min()], 1e-8
)

# A least-squares loss over the saves, for a grid of parameters.
times = np.linspace(0, 2, 9)
data = 3 * np.exp(-1.25 * times)
FIT = f"""{DECAY}
kernel test(times, data, out best, out total) {{
  let model = decay(k = linspace(0, 2, 201)[:, None], y = linspace(1, 5, 201))
  let sol = solve(model, 0, 2, saveat = times, {TIGHT})
  let loss = sum((sol.saved.y - data)^2, axis = 2)
  best = argmin(loss); total = sum(loss)
}}"""
got = run_in_little_memory(FIT, times=times, data=data)
k, start = np.linspace(0, 2, 201)[:, None, None], np.linspace(1, 5, 201)[:, None]
loss = ((start * np.exp(-k * times) - data) ** 2).sum(2)
assert got["best"] == loss.argmin()
assert_allclose(got["total"], loss.sum(), rtol=1e-7)

# Uneven trajectories, reduced along either axis, and with a bounds check ahead.
random = np.random.default_rng(0)
for shape in [(3, 700), (700, 3), (40, 40), (0, 5)]:
    t1 = random.exponential(2, shape)
    source = f"""{DECAY}
    fn finish(t1) {{ return solve(decay(k = 1), 0, t1, {TIGHT}).final.y }}
    kernel test(t1, out rows, out columns) {{
      rows = sum(finish(t1), axis = 1); columns = sum(finish(2 * t1), axis = 0)
    }}"""
    got = run(source, t1=t1)
    assert_allclose(got["rows"], np.exp(-t1).sum(1), rtol=1e-7)
    assert_allclose(got["columns"], np.exp(-2 * t1).sum(0), rtol=1e-7)

# More trajectories than threads, so that each takes several.
source = f"""{DECAY}
kernel test(rates, picks, out y) {{
  y = solve(decay(k = rates[picks]), 0, 1, {TIGHT}).final.y
}}"""
inputs = {"rates": random.uniform(0, 4, 50), "picks": random.integers(0, 50, 150_000)}
assert_allclose(
    run(source, **inputs)["y"], np.exp(-inputs["rates"][inputs["picks"]]), 1e-7
)
assert variants(source, **inputs) == ["refill"]

# A solve may stand in a host's loop or branch, or in a thread.
k = np.array([0.5, 1, 2])
got = run(
    f"""{DECAY}
    fn save(k, times) {{ return solve(decay(k = k), 0, 1, saveat = times, {TIGHT}).saved.y }}
    kernel test(k: f64[N], out looped, out inner, out ragged) {{
      looped = zeros(N)
      for n in 2..5 {{
        if n != 3 {{ looped += sum(save(k, linspace(0, 1, n)), axis = 1) }}
      }}
      inner = [save(k[i], [0.5, 1]) for i in 0..N]
      ragged = [save(k[i], linspace(0, 1, 5)[:i + 2])[-1] for i in 0..N]
    }}""",
    k=k,
)
assert_allclose(got["looped"], np.exp(-np.outer(k, [0, 1, 0, 1 / 3, 2 / 3, 1])).sum(1))
assert_allclose(got["inner"], np.exp(-np.outer(k, [0.5, 1])))
assert_allclose(got["ragged"], np.exp(-k * [0.25, 0.5, 0.75]))

# Failures are counted over the whole ensemble, whatever part of it is read.
source = (
    DECAY + "kernel test(k, out s) { s = sum(solve(decay(k = k), 0, 1).status[1]) }"
)
assert "3 of 6 trajectories" in run(source, k=np.outer([1, np.nan], k)).messages

# The mean over rho is an integral, which Gauss's rule gives from a few solves.
if DEVICE == "cuda" and not IS_SLOW:
    from scipy.integrate import solve_ivp

    def find_end(rho):
        def slope(_, u):
            x, y, z = u
            return [10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z]

        return solve_ivp(slope, (0, 1), [1, 0, 0], "DOP853", rtol=1e-11, atol=1e-11).y[
            2, -1
        ]

    nodes, weights = np.polynomial.legendre.leggauss(60)
    z = np.array([find_end(10.5 * (node + 1)) for node in nodes])
    average = weights @ z / 2
    got = run_in_little_memory(
        (EXAMPLES / "lorenz.ing").read_text().split("kernel sweep")[0]
        + """kernel test(n, out average, out spread, out counts) {
          let rho = linspace(0, 21, n, dtype = f32)
          let z = solve(lorenz(rho = rho), 0, 1, rtol = 1e-6).final.z
          average = mean(z); spread = std(z)
          counts = zeros(64, dtype = i64); counts[i64(z)] += 1
        }""",
        "1M",
        n=10**9,
    )
    print(got.messages)
    assert_allclose(got["average"], average, rtol=1e-4)
    assert_allclose(got["spread"], np.sqrt(weights @ (z - average) ** 2 / 2), rtol=1e-4)
    assert got["counts"].sum() == 10**9
