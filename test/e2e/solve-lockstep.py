# RUN: %python %s
# REQUIRES: graph-loops
"""Trajectories that share a matrix."""

import os
from unittest import mock

import numpy as np
from harness import DEVICE, IS_SLOW, evaluate, fails, ingot, run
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
report = ingot("explain", EVOLVE, A=A, u0=u0, ends=ends)
assert "in lockstep" in report and "loop that the device steers" in report, report
assert "waits" not in report and "on the host" not in report, report
for options in ([], ["--memory-limit=150000"]):
    got = run(EVOLVE, *options, A=A, u0=u0, ends=ends)
    assert ("batches" in got.messages) == bool(options), got.messages
    assert_array_equal(got["status"], 4 * (np.arange(40) == 7))
    assert got["steps"][0] < got["steps"][20] < got["steps"][39], got["steps"]
    for i in set(range(40)) - {7}:
        exact = expm(ends[i] * A.astype(float)) @ u0[i]
        assert np.linalg.norm(got["u"][i] - exact) < 2e-3 * np.linalg.norm(exact)

# Events and saves nest loops and branches in the time loop. The states decay as
# exp(-t), since the matrix's columns sum to -1, and double when their sum falls to 1.
REFILLED = """
ode pool { param A[N, N]; state u[N]; u' = A @ u; when sum(u) < 1 { u *= 2 } }
kernel test(A, u0, out saved, out refills) {
  let sol = solve(pool(A = A, u = u0), 0, 1, saveat = [0.5, 1], rtol = 1e-6)
  saved = sol.saved.u
  refills = sol.num_events
}
"""
mixing = random.random((n, n))
mixing = mixing / mixing.sum(0) - 2 * np.eye(n)
totals = np.array([1.1, 2, 4])
start = random.dirichlet(np.ones(n), 3) * totals[:, None]
report = ingot("explain", REFILLED, A=mixing, u0=start)
assert "in lockstep" in report and "waits" not in report, report
got = run(REFILLED, A=mixing, u0=start)
for slot, t in enumerate([0.5, 1]):
    refills = np.ceil(np.log2(np.exp(t) / totals)).clip(0)
    exact = start @ expm(t * mixing).T * 2 ** refills[:, None]
    assert_allclose(got["saved"][:, slot], exact, atol=1e-5)
assert_array_equal(got["refills"], refills)

if DEVICE == "cuda" and not IS_SLOW:
    with mock.patch.dict(os.environ, INGOT_CUDA_GRAPHS="0"):
        by_host = run(REFILLED, A=mixing, u0=start)
    assert by_host.launches > 10 * got.launches, (by_host.launches, got.launches)
    assert_array_equal(by_host["saved"], got["saved"])

# A product in a loop is shared too. The host steers a loop whose count it is told.
POWER = """
fn power(A, u, n) {
  var v = u
  for i in 0..n { v = A @ v }
  return v
}
ode powered { param A[N, N], n; state u[N]; u' = power(A, u, i64(n)) }
kernel test(A, u0, n, out u) {
  u = solve(powered(A = A, n = COUNT, u = u0), 0, 0.1, rtol = 1e-6).final.u
}
"""
for count in ("2", "n"):
    source = POWER.replace("COUNT", count)
    report = ingot("explain", source, A=mixing, u0=start, n=2)
    assert "in lockstep" in report, report
    assert ("device steers" in report) == (count == "2"), report
    exact = start @ expm(0.1 * mixing @ mixing).T
    assert_allclose(run(source, A=mixing, u0=start, n=2)["u"], exact, atol=1e-6)

# A fault in a late step ends the loop.
fails(
    """
ode late { param A[N, N]; state u[N]; u' = A @ u + u[i64(t > 0.5) * 500] }
kernel test(A, u0, out u) { u = solve(late(A = A, u = u0), 0, 1).final.u }
""",
    "index 500 is out of",
    A=mixing,
    u0=start,
)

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
