# RUN: %python %s
"""Trajectories that share a matrix."""

import numpy as np
from harness import DEVICE, IS_SLOW, evaluate, ingot, run
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import expm

random = np.random.default_rng(8)

# A shared matrix makes one product of all trajectories', which keep their own steps.
EVOLVE = """
ode linear { param A[N, N]; state u[N]; u' = A @ u }
kernel evolve(A: f32[N, N], u0: f32[B, N], ends, out u, out steps, out status) {
  let sol = solve(linear(A = A, u = u0), 0, ends)
  u = sol.final.u
  steps = sol.num_steps
  status = sol.status
}
"""
n = 96
A = random.normal(size=(n, n)).astype(np.float32)
u0, ends = random.random((40, n), np.float32), np.linspace(0.01, 1, 40)
u0[7, 3] = np.inf
assert "in lockstep" in ingot("explain", EVOLVE, A=A, u0=u0, ends=ends)
for options in ([], ["--memory-limit=150000"]):
    got = run(EVOLVE, *options, A=A, u0=u0, ends=ends)
    assert ("batches" in got.messages) == bool(options), got.messages
    assert_array_equal(got["status"], 4 * (np.arange(40) == 7))
    assert got["steps"][0] < got["steps"][20] < got["steps"][39], got["steps"]
    for i in set(range(40)) - {7}:
        exact = expm(ends[i] * A.astype(float)) @ u0[i]
        assert np.linalg.norm(got["u"][i] - exact) < 2e-3 * np.linalg.norm(exact)

# Lockstep neither runs a branch that no trajectory takes, nor needs them to agree
# on a length.
GUARDED = """
fn lifted(u, table, k) {
  var v = u
  if k < shape(table, 0) and u[0] > 0 { v = u + table[k] }
  return v
}
ode guarded { param A[N, N], table[K]; state u[N]; u' = A @ lifted(u, table, 1000000000) }
ode uneven { param A[N, N], n; state u[N]; u' = A @ u + sum(u[:i64(n)]) }
"""
A, u = A / 10.0, u0[:3].astype(float)
far, summed = evaluate(
    [
        "solve(guarded(A = A, table = u[0], u = u), 0, 0.1).final.u",
        "solve(uneven(A = A, n = [0, 1, 2], u = u), 0, 0.1).final.u",
    ],
    GUARDED,
    A=A,
    u=u,
)
assert_allclose(far, u @ expm(0.1 * A).T, atol=1e-4)
for i in range(3):
    assert_allclose(summed[i], expm(0.1 * (A + (np.arange(n) < i))) @ u[i], atol=1e-4)

if DEVICE == "cuda" and not IS_SLOW:
    A = random.normal(size=(1000, 1000)).astype(np.float32)
    u0 = random.random((10000, 1000), np.float32)
    exact = u0 @ expm(A.astype(float)).T
    for options in ([], ["--memory-limit=200M"]):
        got = run(EVOLVE, *options, A=A, u0=u0, ends=1)
        assert ("batches" in got.messages) == bool(options), got.messages
        errors = np.linalg.norm(got["u"] - exact, axis=1)
        assert (errors < 2e-3 * np.linalg.norm(exact, axis=1)).all()
