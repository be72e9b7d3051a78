# RUN: %python %s
# REQUIRES: graph-loops
"""Right-hand sides that are stencils, products and reductions of whole arrays."""

import numpy as np
import scipy.sparse
from harness import DEVICE, SANITIZER, evaluate, solve_fields
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.sparse.linalg import expm_multiply

random = np.random.default_rng(8)

# Each model is u' = M u for some matrix M.
# Only a GPU has several blocks at once, which takes this size. racecheck looks within one.
n = 1500 if DEVICE == "cuda" and SANITIZER != "racecheck" else 96
dense = random.normal(size=(n, n)) / n**0.5
sparse = scipy.sparse.random_array((n, n), density=10 / n, format="csr", rng=random)
eye = np.eye(n)
order = random.permutation(n)
LINEAR = """
fn inside(u) {
  var rate = zeros(shape(u, 0))
  rate[1:-1] = u[2:] - 2 * u[1:-1] + u[:-2]
  return rate
}
fn gather_into(places, u) {
  var total = zeros_like(u)
  total[places] += u
  return total
}
ode left { param A[N, N]; state u[N]; u' = A @ u }
ode right { param A[N, N]; state u[N]; u' = u @ A }
ode centred { state u[N]; u' = mean(u) - u + u[0] }
ode heat { state u[N]; u' = inside(u) }
ode summed { state u[N]; u' = -cumsum(u) / 50 }
ode merged { param order[N]; state u[N]; u' = gather_into(order // 2, u) }
ode mixed { param order[N]; state u[N]; u' = u[order] }
"""
second = np.eye(n, k=1) - 2 * eye + np.eye(n, k=-1)
second[[0, -1]] = 0
for model, matrix, inputs in [
    ("left(A = A, u = U)", dense, {"A": dense}),
    ("right(A = A, u = U)", dense.T, {"A": dense}),
    ("left(A = A, u = U)", sparse.toarray(), {"A": sparse}),
    ("centred(u = U)", 1 / n - eye + eye[0], {}),
    ("heat(u = U)", second, {}),
    ("summed(u = U)", -np.tril(np.ones((n, n))) / 50, {}),
    ("mixed(order = order, u = U)", eye[order], {"order": order}),
    ("merged(order = order, u = U)", eye[order // 2].T, {"order": order}),
    ("right(A = A, u = U)", sparse.toarray().T, {"A": sparse}),
]:
    u = random.normal(size=(2, n))
    calls = [
        f'solve({model.replace("U", start)}, 0, 0.2, schedule = "{schedule}", rtol = 1e-6).final.u'
        for schedule, start in [("team", "u"), ("device", "u"), ("device", "u[1]")]
    ]
    exact = expm_multiply(0.2 * matrix, u.T).T
    ends = evaluate(calls, LINEAR, u=u, **inputs)
    for end, expected in zip(ends, [exact, exact, exact[1]], strict=True):
        assert_allclose(end, expected, atol=1e-5, err_msg=model)

# Fixed steps of two fields with two axes each.
GRAY_SCOTT = """
fn lap(a) {
  let across = roll(a, 1, axis = 1) + roll(a, -1, axis = 1)
  return roll(a, 1, axis = 0) + roll(a, -1, axis = 0) + across - 4 * a
}
ode spots {
  state u[M, N], v[M, N]
  u' = 0.16 * lap(u) - u * v^2 + 0.035 * (1 - u)
  v' = 0.08 * lap(v) + u * v^2 - 0.1 * v
}
"""


def gray_scott(_, y):
    u, v = y = y.reshape(2, 40, 61)
    lap = sum(np.roll(y, step, axis) for step in (1, -1) for axis in (1, 2)) - 4 * y
    du = 0.16 * lap[0] - u * v**2 + 0.035 * (1 - u)
    return np.ravel([du, 0.08 * lap[1] + u * v**2 - 0.1 * v])


start = random.random((2, 40, 61))
exact = solve_ivp(gray_scott, (0, 1), start.ravel(), "DOP853", rtol=1e-11, atol=1e-11)
for schedule in ("team", "device"):
    call = f'spots(u = u, v = v), 0, 1, dt = 0.125, adaptive = false, schedule = "{schedule}"'
    ends = solve_fields(GRAY_SCOTT, call, "final.u final.v", u=start[0], v=start[1])
    assert_allclose(np.ravel(ends), exact.y[:, -1], atol=1e-6)
