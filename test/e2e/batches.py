# RUN: %python %s
"""Arrays that do not fit are computed in batches, to the bits of one call."""

import numpy as np
import scipy.sparse
from harness import fails, run, same

LIMIT = "--memory-limit=64K"
LORENZ = """
ode lorenz {
  param sigma = 10, rho = 28, beta = 8 / 3
  state x = 1, y = 0, z = 0
  x' = sigma * (y - x);  y' = x * (rho - z) - y;  z' = x * y - beta * z
}
"""


def in_batches(source, /, **inputs):
    whole, batched = run(source, **inputs), run(source, LIMIT, **inputs)
    assert "trying batches" in batched.messages, batched.messages
    assert "batches" not in whole.messages
    for name, expected in whole.items():
        same(batched[name], expected, name)
    return batched


# Parameters that are made in the kernel, and statistics beside the trajectories.
got = in_batches(
    LORENZ
    + """kernel k(n: i64, out z, out rho, out status, out average, out counts) {
      rho = linspace(0, 21, n)
      let sol = solve(lorenz(rho = rho, y = rand(7, [n])), 0, 0.2)
      z = sol.final.z
      status = sol.status
      average = mean(sol.final.x)
      counts = zeros([16], i32)
      counts[i32(sol.final.z) % 16] += 1
    }""",
    n=10007,
)
same(got["rho"], np.linspace(0, 21, 10007), ulps=2)
same(got["counts"], np.bincount(got["z"].astype(int) % 16, minlength=16).astype("i4"))

# A grid, whose sizes are constants.
in_batches(
    LORENZ
    + """kernel k(out z) {
      let rho = linspace(0, 21, 331)[:, None]
      z = solve(lorenz(rho = rho, sigma = linspace(5, 10, 37)), 0, 0.1).final.z
    }"""
)

# Whole steps before and after, partial updates, and reads of other rows.
x = np.arange(1000)
got = in_batches(
    """kernel k(x: i64[N], out table, out sums, out flipped, out marked) {
      table = cumsum(x)[:, None] * arange(30)
      sums = sum(sin(table), axis = 1)
      flipped = table[::-1] - max(table)
      marked = table
      marked[:, 3] = -x
    }""",
    x=x,
)
table = np.cumsum(x)[:, None] * np.arange(30)
same(got["flipped"], table[::-1] - table.max())
table[:, 3] = -x
same(got["marked"], table)

# Inputs that do not fit, from files and from expressions, and one that changes.
x = np.arange(50000)
got = in_batches(
    """kernel k(x, r, inout u, inout same, out y) {
      y = u[1:] + x[:-1]
      u = u * r + x
    }""",
    x=x,
    r="rand(1, [50000])",
    u=2.0 * x,
    same=x[:3],
)
same(got["y"], 2.0 * x[1:] + x[:-1])

# Only the workspace does not fit; and a sparse operand, and a loop on the host.
matrix = scipy.sparse.random(300, 300, 0.01, "csr", random_state=0)
got = in_batches(
    """kernel k(S, out y) {
      var v = ones([300])
      var rounds = 0
      while v[0] < 8 { v = v + v[::-1]; rounds += 1 }
      let big = [walk(v[i] + rounds - 3, j) for i in 0..300, j in 0..300]
      y = sum(big + dense(S), axis = 1) + max(big) + big[0]
    }
    fn walk(a, n) { var s = a; for i in 0..n % 5 { s += 1 }; return s }""",
    S=matrix,
)
big = np.tile(8.0 + np.arange(300) % 5, (300, 1))
same(got["y"], (big + matrix.toarray()).sum(1) + 12 + big[0], ulps=300)

for source, message in [
    (
        "kernel k(n: i64, out y) { y = max(cumsum(arange(n))) }",
        "'k' cannot run in batches, since the temporaries of a running sum",
    ),
    (
        "kernel k(n: i64, out y) { y = arange(2)[:, None] + arange(n) }",
        "even one row along the first axis is too large",
    ),
    ("kernel k(n: i64, out y) { y = zeros([n, n, 1000]) }", "on the host: with 'y'"),
    (
        """kernel k(n: i64, out y) {
          let sums = cumsum(ones([n, n, 1000]), axis = 2)
          y = sums[::-1] + 1
        }""",
        "test.ing:2', the results take",
    ),
    # A fault in a late batch names the index that one call would.
    (
        "kernel k(n: i64, out y) { y = arange(n)[arange(n) + 1] }",
        "index 100000 is out of range",
    ),
]:
    fails(source, message, LIMIT, n=100000)
