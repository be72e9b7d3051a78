# RUN: %python %s
"""Orbits that end at an event: no heap, no spills, and SciPy's event times."""

import numpy as np
from harness import DEVICE, IS_SLOW, assemble, ingot, run
from scipy.integrate import solve_ivp

SOURCE = """
ode orbit {
  param k = 1, m = 1
  state x, vx, y, vy
  let r2 = x^2 + y^2
  x' = vx;  vx' = -k * x / (m * r2^1.5)
  y' = vy;  vy' = -k * y / (m * r2^1.5)
  when crosses((5000 - r2) * (r2 - 4.5)) { stop }
}

kernel test(n, method, out starts, out times, out status, out failed) {
  let u = rand(7, (n, 4)) * [2, 2, 1, 1.5] + 1
  let sol = solve(orbit(x = u[:, 0], vx = u[:, 1], y = u[:, 2], vy = u[:, 3]), 0, 100,
                  method = method, adaptive = false, dt = 0.01)
  starts = u[::n // 40]
  times = sol.final.t[::n // 40]
  status = sol.status[::n // 40]
  failed = sum(sol.status > 1)
}"""
COUNTS = [80] if IS_SLOW else [5000] if DEVICE == "cpu" else [5000, 50_000, 10_000_000]


def find_end(start):
    def slope(_, u):
        x, vx, y, vy = u
        cube = (x * x + y * y) ** 1.5
        return [vx, -x / cube, vy, -y / cube]

    def edge(_, u):
        r2 = u[0] ** 2 + u[2] ** 2
        return (5000 - r2) * (r2 - 4.5)

    edge.terminal = True
    done = solve_ivp(
        slope, (0, 100), start, "DOP853", events=edge, rtol=1e-13, atol=1e-13
    )
    return done.t[-1], done.status


for count in COUNTS:
    expected = None
    for method in ("tsit5", "vern7", "vern9"):
        got = run(SOURCE, n=count, method=f'"{method}"')
        print(count, method, got.messages)
        if expected is None:
            expected = np.array([find_end(start) for start in got["starts"]]).T
        np.testing.assert_allclose(got["times"], expected[0], rtol=0, atol=1e-8)
        np.testing.assert_array_equal(got["status"], expected[1])
        assert got["failed"] == 0

ptx = ingot("compile", SOURCE, "--arch", "sm_90", n=5000, method='"tsit5"')
assert "malloc" not in ptx and ".local" not in ptx
report = assemble(ptx)
assert report.count(" 0 bytes spill stores") == report.count("spill stores") > 0, report
