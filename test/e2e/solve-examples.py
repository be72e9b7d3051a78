# RUN: %python %s
"""The examples with events agree with SciPy, or with a closed form."""

import numpy as np
from harness import EXAMPLES, evaluate, run
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

TIGHT = {"method": "DOP853", "rtol": 1e-11, "atol": 1e-11}


def find_flip(start):
    """From the equations of motion in the angles and their rates."""

    def slope(_, u):
        a, b, va, vb = u
        c, s = np.cos(a - b), np.sin(a - b)
        forces = [-3 * s * vb**2 - 9 * np.sin(a), 3 * s * va**2 - 3 * np.sin(b)]
        return [va, vb, *np.linalg.solve([[8, 3 * c], [3 * c, 2]], forces)]

    def flip(_, u):
        return np.abs(u[:2]).max() - np.pi

    flip.terminal = True
    done = solve_ivp(slope, (0, 12), [*start, 0, 0], events=flip, **TIGHT)
    return done.t[-1] if done.status == 1 else np.nan


upper, lower = np.array([0.5, 2.2, 2.9]), np.array([-2.5, 1.0])
got = run(EXAMPLES / "escape_time.ing", upper=upper, lower=lower, patience=12)
expected = [[find_flip((a, b)) for a in upper] for b in lower]
assert np.isfinite(expected).sum() >= 3
assert_allclose(10 ** got["log_time"], expected, rtol=1e-4)


def find_rates(current):
    def slope(_, y):
        v, u = y
        return [0.04 * v**2 + 5 * v + 140 - u + current, 0.02 * (0.2 * v - u)]

    def spike(_, y):
        return y[0] - 30

    spike.terminal = True
    times, state = [0.0], [-70, -14]
    while (
        done := solve_ivp(slope, (times[-1], 1000), state, events=spike, **TIGHT)
    ).status:
        times.append(done.t[-1])
        state = [-65, done.y[1, -1] + 8]
    return 1000 / np.diff(times[1:])[[0, -1]] if len(times) > 2 else [0, 0]


current = np.array([0.0, 5, 20])
got = run(EXAMPLES / "firing_rate.ing", current=current)
expected = np.array([find_rates(each) for each in current]).T
assert_allclose([got["onset_hz"], got["adapted_hz"]], expected, rtol=1e-4)

# Each dose adds a Bateman curve.
COUNT = 300
normals = evaluate([f"randn({seed}, {COUNT})" for seed in (1, 2, 3)])
absorption, volume, clearance = (
    (typical * np.exp(spread * normal))[:, None]
    for typical, spread, normal in zip(
        (1.2, 50, 3.5), (0.4, 0.2, 0.3), normals, strict=True
    )
)
loss, level = clearance / volume, 0
for dose in range(14):
    since = np.maximum(np.linspace(0, 156, 15601) - 12 * dose, 0)
    curve = (np.exp(-loss * since) - np.exp(-absorption * since)) / (absorption - loss)
    level += (2 if dose == 0 else 1) * absorption / volume * curve
strength = np.array([[150.0], [300], [450]])
got = run(EXAMPLES / "doses.ing", strength=strength[:, 0], patients=COUNT)
assert_allclose(got["effective"], (strength * level[:, -1] > 3).mean(1))
assert_allclose(got["toxic"], (strength * level.max(1) > 15).mean(1))

# The data are those of these rates, with a little noise.
got = run(EXAMPLES / "fit.ing", starts=8, rounds=300)
assert_allclose(got["rates"], [1.5, 1, 3, 1], rtol=0.02)
assert got["loss"] < 2 * 2 * 0.02**2, got["loss"]
