# RUN: %python %s
"""A model means the same whether a thread, a team or the whole device runs it."""

import json

import numpy as np
from harness import assemble, fails, ingot, run, solve_fields
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.linalg import expm

SCHEDULES = ("thread", "team", "device")
TIGHT = "rtol = 1e-7, atol = 1e-7"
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


# With 21 states, the four teams share a warp, and part ways in it.
for schedule, size in [*((schedule, 70) for schedule in SCHEDULES), ("team", 21)]:
    u = random.uniform(1, 2, (4, size)) * 70 / size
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
        assert_allclose(t[i], last, rtol=1e-6, err_msg=schedule)
        assert_allclose(end[i], state, rtol=1e-5, err_msg=schedule)
        assert_allclose(logged[i, 1 : 1 + len(refills)], refills, rtol=1e-6)
        assert saves[i] == np.sum(times <= last)
        assert np.isnan(saved[i, saves[i] :]).all()
        for slot in range(1, saves[i]):
            expected = follow_tanks(u[i], rate[i], times[slot])[1]
            assert_allclose(saved[i, slot], expected, rtol=1e-5, err_msg=schedule)

# The size decides the schedule.
LORENZ_96 = """
ode lorenz96 {
  state u[N]
  u' = (roll(u, -1) - roll(u, 2)) * roll(u, 1) - u + 8
}
kernel test(u0, out u) {
  u = solve(lorenz96(u = u0), 0, 0.03, rtol = 1e-9, atol = 1e-9).final.u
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
    u0 = 8 + random.normal(size=(3 if size < 100 else 2, size))
    (reason,) = explain(LORENZ_96, u0=u0)["schedules"]
    assert reason.startswith(f"tsit5, {size} states: {chosen}"), reason
    exact = [
        solve_ivp(lorenz96, (0, 0.03), u, "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
        for u in u0
    ]
    assert_allclose(run(LORENZ_96, u0=u0)["u"], exact, atol=1e-6)

u0 = np.ones((3, 33))
report = ingot("explain", LORENZ_96, "--arch=sm_90", u0=u0)
assert "teams of 8 threads, 4 to a warp" in report and "writes u;" in report, report
assert " 0 bytes spill stores" in assemble(
    ingot("compile", LORENZ_96, "--arch=sm_90", u0=u0)
)

# States that are looked up by data do not go in registers.
MIXED = """
ode mixed { param order[N]; state u[N]; u' = u[order] }
kernel test(u0, order, out u) { u = solve(mixed(order = order, u = u0), 0, 0.1).final.u }
"""
u0, order = random.random((3, 32), "f4"), random.permutation(32)
assert "places that are data" in explain(MIXED, u0=u0, order=order)["schedules"][0]
exact = u0 @ expm(0.1 * np.eye(32)[order]).T
assert_allclose(run(MIXED, u0=u0, order=order)["u"], exact, rtol=1e-5)

# A fault in one thread's element ends the call, and leaves no thread waiting.
for schedule, size in [*((schedule, 2000) for schedule in SCHEDULES), ("team", 20)]:
    order = np.arange(size)
    order[size * 3 // 4] = size
    source = f"""
ode mixed {{ param order[N]; state u[N]; u' = u[order] }}
kernel test(u0, order, out u) {{
  u = solve(mixed(order = order, u = u0), 0, 0.01, schedule = "{schedule}").final.u
}}"""
    fails(source, f"index {size} is out of", u0=np.ones((3, size)), order=order)
