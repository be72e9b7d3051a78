# RUN: %python %s
"""A model means the same whether a thread, a team or the whole device runs it."""

import json

import numpy as np
import scipy.sparse
from harness import fails, ingot, run, solve_fields
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.linalg import expm

SCHEDULES = ("thread", "team", "device")
TIGHT = "rtol = 1e-10, atol = 1e-10"
random = np.random.default_rng(8)


def explain(source, **inputs):
    report = ingot("explain", source, "--json", "--arch", "sm_90", **inputs)
    return json.loads(report)


# Every kind of event, saves, and each way to end. Between events u decays as
# exp(-rate t), so its sum s does too. A dose at 0.25 adds N to s.
TANKS = """
ode tanks {
  param rate, floor
  state u[N], refills = 0
  u' = -rate * u
  refills' = 0
  at [0.25] { u += 1 }
  when sum(u) < floor { u = flip(u) * 2; refills += 1 }
  after step if refills > 2 { stop }
}
"""
u = random.uniform(1, 2, (4, 70))
rate = np.array([0.1, 1.5, 9, np.nan])
floor, times = 10.0, np.linspace(0, 2.5, 6)
FIELDS = "status num_events num_saved final.t final.u saved.u events.t"


def follow_tanks(u, rate, end):
    """The time, the states and the times of the refills, by `end` or the third."""
    t, u, refills = 0.25, u * np.exp(-rate * 0.25) + 1, []
    while len(refills) < 3 and (due := t + np.log(u.sum() / floor) / rate) < end:
        t, u = due, u[::-1] * 2 * floor / u.sum()
        refills.append(t)
    if len(refills) == 3:
        return t, u, refills
    return end, u * np.exp(-rate * (end - t)), refills


for schedule in SCHEDULES:
    call = (
        f"tanks(u = u, rate = rate, floor = {floor}), 0, 2.5, saveat = times, "
        f'max_events = 4, schedule = "{schedule}", {TIGHT}'
    )
    status, events, saves, t, end, saved, logged = solve_fields(
        TANKS, call, FIELDS, u=u, rate=rate, times=times
    )
    assert_array_equal(status, [0, 0, 1, 4], schedule)
    for i in range(3):
        last, state, refills = follow_tanks(u[i], rate[i], 2.5)
        assert events[i] == 1 + len(refills) + status[i], (schedule, events)
        assert_allclose(t[i], last, rtol=1e-8, err_msg=schedule)
        assert_allclose(end[i], state, rtol=1e-7, err_msg=schedule)
        assert_allclose(logged[i, 1 : 1 + len(refills)], refills, rtol=1e-8)
        assert saves[i] == np.sum(times <= last)
        assert np.isnan(saved[i, saves[i] :]).all()
        for slot in range(1, saves[i]):
            expected = follow_tanks(u[i], rate[i], times[slot])[1]
            assert_allclose(saved[i, slot], expected, rtol=1e-7, err_msg=schedule)

# The size decides the schedule.
LORENZ_96 = """
ode lorenz96 {
  state u[N]
  u' = (roll(u, -1) - roll(u, 2)) * roll(u, 1) - u + 8
}
kernel test(u0, out u) {
  u = solve(lorenz96(u = u0), 0, 0.1, rtol = 1e-9, atol = 1e-9).final.u
}
"""


def lorenz96(_, u):
    return (np.roll(u, -1) - np.roll(u, 2)) * np.roll(u, 1) - u + 8


for size, chosen in [
    (4, "a thread"),
    (33, "a team"),
    (1024, "a team"),
    (5000, "the whole device"),
]:
    u0 = 8 + random.normal(size=(3, size))
    (reason,) = explain(LORENZ_96, u0=u0)["schedules"]
    assert reason.startswith(f"tsit5, {size} states: {chosen}"), reason
    exact = [
        solve_ivp(lorenz96, (0, 0.1), u, "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
        for u in u0
    ]
    assert_allclose(run(LORENZ_96, u0=u0)["u"], exact, atol=1e-6)

# Stencils, products and reductions. Each model is u' = M u for some matrix M.
n = 96
dense = random.normal(size=(n, n)) / n**0.5
sparse = scipy.sparse.random_array((n, n), density=0.1, format="csr", rng=random)
eye = np.eye(n)
order = random.permutation(n)
LINEAR = """
fn inside(u) {
  var rate = zeros(shape(u, 0))
  rate[1:-1] = u[2:] - 2 * u[1:-1] + u[:-2]
  return rate
}
ode left { param A[N, N]; state u[N]; u' = A @ u }
ode right { param A[N, N]; state u[N]; u' = u @ A }
ode centred { state u[N]; u' = mean(u) - u + u[0] }
ode heat { state u[N]; u' = inside(u) }
ode summed { state u[N]; u' = -cumsum(u) / 50 }
ode mixed { param order[N]; state u[N]; u' = u[order] }
"""
second = np.eye(n, k=1) - 2 * eye + np.eye(n, k=-1)
second[[0, -1]] = 0
for model, matrix, inputs in [
    ("left(A = A, u = u)", dense, {"A": dense}),
    ("right(A = A, u = u)", dense.T, {"A": dense}),
    ("left(A = A, u = u)", sparse.toarray(), {"A": sparse}),
    ("centred(u = u)", 1 / n - eye + eye[0], {}),
    ("heat(u = u)", second, {}),
    ("summed(u = u)", -np.tril(np.ones((n, n))) / 50, {}),
    ("mixed(order = order, u = u)", eye[order], {"order": order}),
]:
    for schedule, shape in [("team", (2, n)), ("device", (2, n)), ("device", (n,))]:
        u = random.normal(size=shape)
        call = f'{model}, 0, 0.2, schedule = "{schedule}", rtol = 1e-7, atol = 1e-7'
        (end,) = solve_fields(LINEAR, call, "final.u", u=u, **inputs)
        assert_allclose(end, u @ expm(0.2 * matrix).T, atol=1e-5, err_msg=call)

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
A = random.normal(size=(n, n)).astype(np.float32)
u0, ends = random.random((40, n), np.float32), np.linspace(0.01, 1, 40)
u0[7, 3] = np.inf
assert "lockstep" in explain(EVOLVE, A=A, u0=u0, ends=ends)["schedules"][0]
for options in ([], ["--memory-limit=150000"]):
    got = run(EVOLVE, *options, A=A, u0=u0, ends=ends)
    assert ("batches" in got.messages) == bool(options), got.messages
    assert_array_equal(got["status"], 4 * (np.arange(40) == 7))
    assert got["steps"][0] < got["steps"][20] < got["steps"][39], got["steps"]
    for i in set(range(40)) - {7}:
        exact = expm(ends[i] * A.astype(float)) @ u0[i]
        assert np.linalg.norm(got["u"][i] - exact) < 2e-3 * np.linalg.norm(exact)

# A fault in one thread's element ends the call, and leaves no thread waiting.
order[50] = n
for schedule in SCHEDULES:
    source = f"""{LINEAR}
kernel test(u0, order, out u) {{
  u = solve(mixed(order = order, u = u0), 0, 1, schedule = "{schedule}").final.u
}}"""
    fails(source, "index 96 is out of", u0=np.ones((2, n)), order=order)
