# RUN: %python %s
"""Stiff models whose matrix is in registers, in a thread's arrays or a team's."""

import numpy as np
import scipy.sparse
from harness import fails, solve_fields
from numpy.testing import assert_allclose
from scipy.linalg import expm

LINEAR = "ode linear { param A[N, N]; state u[N]; u' = A @ u }"

# The rotation puts the pivots off the diagonal.
random = np.random.default_rng(2)
for n, schedule in [(3, "auto"), (11, "thread"), (40, "auto"), (6, "device")]:
    Q = np.linalg.qr(random.normal(size=(n, n)))[0]
    A = Q @ (np.diag(-np.logspace(0, 6, n)) + 30 * np.eye(n, k=1)) @ Q.T
    u = random.normal(size=(2, n))
    call = f'linear(A = A, u = u), 0, 0.1, method = "rodas5p", schedule = "{schedule}"'
    end, steps = solve_fields(
        LINEAR, f"{call}, rtol = 1e-5", "final.u num_steps", A=A, u=u
    )
    exact = u @ expm(0.1 * A).T
    assert_allclose(end, exact, atol=1e-4 * abs(exact).max(), err_msg=call)
    assert steps.max() < 200, steps

A = scipy.sparse.diags_array(
    [1e3, -2e3, 1e3], offsets=[-1, 0, 1], shape=(12, 12)
).tocsr()
call = 'linear(A = A, u = ones(12)), 0, 0.01, method = "rodas4", rtol = 1e-5'
(end,) = solve_fields(LINEAR, call, "final.u", A=A)
assert_allclose(end, expm(0.01 * A.toarray()).sum(1), rtol=1e-4)

# The heat equation's lowest mode, on 128 points of a ring.
RING = "ode ring { state u[N]; u' = 1e3 * (roll(u, 1) - 2 * u + roll(u, -1)) }"
wave = np.cos(2 * np.pi * np.arange(128) / 128)
call = 'ring(u = u), 0, 0.1, method = "rodas5p", dt = 0.1, adaptive = false'
(end,) = solve_fields(RING, call, "final.u", u=wave)
decay = np.exp(-4e2 * np.sin(np.pi / 128) ** 2)
assert_allclose(end, decay * wave, atol=1e-7)

source = (
    RING
    + '\nkernel test(u, out v) { v = solve(ring(u = u), 0, 1, method = "rodas4").final.u }'
)
fails(source, "at most 512 states", u=np.ones(513))
