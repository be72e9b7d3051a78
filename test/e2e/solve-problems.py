# RUN: %python %s
"""Published problems, and models with arrays, functions and loops."""

from functools import partial

import numpy as np
from harness import SLACK, solve_fields
from numpy.testing import assert_allclose
from scipy.linalg import expm

MODELS = """
ode arenstorf {
  param mu = 0.012277471, nu = 1 - mu
  state x = 0.994, y = 0, vx = 0, vy = -2.00158510637908252240537862224
  let near = ((x + mu)^2 + y^2)^1.5
  let far = ((x - nu)^2 + y^2)^1.5
  x' = vx; vx' = x + 2 * vy - nu * (x + mu) / near - mu * (x - nu) / far
  y' = vy; vy' = y - 2 * vx - nu * y / near - mu * y / far
}

fn pull(own, x, y) {
  var total = zeros(7)
  for i in 0..7 {
    for j in 0..7 {
      if i != j {
        total[i] += (j + 1) * (own[j] - own[i]) / ((x[i] - x[j])^2 + (y[i] - y[j])^2)^1.5
      }
    }
  }
  return total
}
ode pleiades {
  state x[7] = [3, 3, -1, -3, 2, -2, 2], y[7] = [3, -3, 2, 0, 0, -4, 4]
  state vx[7] = [0, 0, 0, 0, 0, 1.75, -1.5], vy[7] = [0, 0, 0, -1.25, 1, 0, 0]
  x' = vx; vx' = pull(x, x, y)
  y' = vy; vy' = pull(y, x, y)
}

ode linear { param A[N, N]; state u[N]; u' = A @ u }
ode draining {
  state level[N]
  level' = -level
  when sum(level) < 1 { level = flip(level) * 2; stop }
}
"""
# Test Set for IVP Solvers, by Mazzia, Magherini and Iavernaro, University of Bari.
# fmt: off
PLEIADES_AT_3 = [
    0.3706139143970502, 3.237284092057233, -3.222559032418324, 0.659709145577531,
    0.3425581707156584, 1.562172101400631, -0.7003092922212495, -3.943437585517392,
    -3.27138097397255, 5.225081843456543, -2.59061243497747, 1.198213693392275,
    -0.2429682344935824, 1.09144924042898, 3.417003806314313, 1.354584501625501,
    -2.590065597810775, 2.025053734714242, -1.155815100160448, -0.8072988170223021,
    0.595239635420871, -3.74124496123401, 0.377345968575063, 0.9386858869551074,
    0.3667922227200571, -0.347404635380849, 2.344915448180937, -1.947020434263292,
]
# fmt: on
# Hairer, Norsett and Wanner, Solving ODEs I, section II.0. The orbit is closed.
ARENSTORF_PERIOD = "17.0652165601579625588917206249"
TIGHT = f"rtol = {1e-13 * SLACK}, atol = {1e-13 * SLACK}"
POSITIONS_AND_SPEEDS = "final.x final.y final.vx final.vy"
solve = partial(solve_fields, MODELS)

for method in ("tsit5", "dp5", "vern7", "vern9"):
    call = f'arenstorf(), 0, {ARENSTORF_PERIOD}, method = "{method}", {TIGHT}'
    end = solve(call, POSITIONS_AND_SPEEDS)
    assert_allclose(end, [0.994, 0, 0, -2.0015851063790825], atol=1e-7 * SLACK)

for method in ("tsit5", "vern7"):
    end = solve(f'pleiades(), 0, 3, method = "{method}", {TIGHT}', POSITIONS_AND_SPEEDS)
    assert_allclose(np.concatenate(end), PLEIADES_AT_3, atol=1e-9 * SLACK)

# The size of a state may be known only at run time.
random = np.random.default_rng(1)
A, u = random.normal(size=(5, 5)), random.normal(size=(40, 5))
(end,) = solve(f"linear(A = A, u = u), 0, 1, {TIGHT}", "final.u", A=A, u=u)
assert_allclose(end, u @ expm(A).T, atol=1e-10 * SLACK)

level = random.uniform(1, 2, (9, 3))
t, end = solve(
    f"draining(level = level), 0, 9, {TIGHT}", "final.t final.level", level=level
)
assert_allclose(t, np.log(level.sum(1)), atol=1e-10 * SLACK)
shares = level[:, ::-1] / level.sum(1, keepdims=True)
assert_allclose(end, 2 * shares, atol=1e-10 * SLACK)
