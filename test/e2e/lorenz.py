# RUN: %python %s
"""A Lorenz ensemble is one launch, in registers, and agrees with SciPy."""

import numpy as np
from harness import EXAMPLES, assemble, ingot, run
from scipy.integrate import solve_ivp

MODEL = (EXAMPLES / "lorenz.ing").read_text().split("kernel sweep")[0]
RHO = np.linspace(0, 21, 333).astype(np.float32)


def reference(rho, sigma=10.0):
    def rhs(t, u):
        x, y, z = u
        return [sigma * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z]

    done = solve_ivp(rhs, (0, 1), [1, 0, 0], "DOP853", rtol=1e-13, atol=1e-13)
    return done.y[:, -1]


EXPECTED = np.array([reference(float(rho)) for rho in RHO[::9]])

for dtype, options, tolerance, steps in [
    (np.float32, "dt = 0.001, adaptive = false", 1e-4, (1000, 1000)),
    (np.float64, "dt = 0.001, adaptive = false", 1e-9, (1000, 1000)),
    (np.float32, "rtol = 1e-6, atol = 1e-6", 2e-4, (10, 80)),
    (np.float64, "rtol = 1e-10, atol = 1e-10", 1e-8, (30, 400)),
]:
    source = f"""{MODEL}
    kernel sweep(rho, out x, out y, out z, out t, out status, out steps) {{
      let sol = solve(lorenz(rho = rho), 0, 1, {options})
      x = sol.final.x; y = sol.final.y; z = sol.final.z; t = sol.final.t
      status = sol.status; steps = sol.num_steps
    }}"""
    got = run(source, rho=RHO.astype(dtype))
    final = np.stack([got[name] for name in "xyz"], axis=1)
    assert got.launches == 1
    assert final.dtype == dtype and got["status"].dtype == np.int32
    np.testing.assert_allclose(final[::9], EXPECTED, rtol=0, atol=tolerance)
    assert (got["status"] == 0).all() and (got["t"] == 1).all()
    assert steps[0] <= got["steps"].min() and got["steps"].max() <= steps[1]

    ptx = ingot("compile", source, "--arch", "sm_90", rho=RHO.astype(dtype))
    assert ".local" not in ptx
    assert " 0 bytes stack frame, 0 bytes spill stores" in assemble(ptx)

got = run(EXAMPLES / "lorenz.ing", rho="linspace(0, 21, 5)")
expected = [reference(rho)[2] for rho in np.linspace(0, 21, 5)]
np.testing.assert_allclose(got["z"], expected, atol=1e-4)

# A grid of parameters is a broadcast, and what surrounds the solve joins it.
got = run(
    MODEL
    + """kernel grid(sigma, out d) {
      let rho = linspace(5, 20, 4)
      let end = solve(lorenz(rho = rho[:, None], sigma = sigma), 0, 1,
                      rtol = 1e-10, atol = 1e-10).final
      d = hypot(end.x, end.y) - end.rho
    }""",
    sigma=np.array([8.0, 10, 12]),
)
expected = [
    [np.hypot(*reference(rho, sigma)[:2]) - rho for sigma in (8, 10, 12)]
    for rho in (5, 10, 15, 20)
]
np.testing.assert_allclose(got["d"], expected, atol=1e-7)
assert got.launches == 1
