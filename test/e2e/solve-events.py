# RUN: %python %s
"""Events, with every method that each case applies to, against closed forms."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from harness import IS_SLOW, evaluate, solve_fields
from numpy.testing import assert_allclose, assert_array_equal

MODELS = """
ode neuron { state v = 0; v' = 2 - v; when v > 1 { v = 0 } }
ode race {
  param first, second
  state y = 0, winner = -1
  y' = 1; winner' = 0
  when t > first { winner = 0; stop }
  when t > second { winner = 1; stop }
}
ode ball {
  param bounce = 1, stops = 0
  state h, v = 0
  h' = v; v' = -10
  when h < 0 { v = -bounce * v; if stops > 0 { stop } }
}
ode ramp { param top; state y = 0; y' = 1; when y > top { stop } }
ode shaken {
  param lift, shake, ground, bounce
  state h = ground + 1, v = 0
  let gap = h - ground - lift * t - shake * sin(10 * t)
  h' = v; v' = -10
  when gap < 0 { v += (1 + bounce) * (lift + 10 * shake * cos(10 * t) - v) }
}
ode relay {
  param power = -1
  state heat
  heat' = power
  when heat < 20 { power = 1 }
  when heat > 20 { power = -1 }
}
ode swing {
  param side = 0
  state x = 1, v = 0
  x' = v; v' = -x
  when x < 0 { side = -1 }
  when x > 0 { side = 1 }
}
ode flyby { param y; state x; x' = 1; when hypot(x, y) < 1 { stop } }
ode drain { state y = 1; let both = [y, 2 * y]; y' = -1; when log(y) < -2 { stop } }
ode saw { param p; state u = 0; u' = 1; when u > p { u = 0 } }
ode wave { param gap; state y = 0; y' = 1; when crosses((y - 1)^2 - gap^2) { } }
ode spring { state x = 0, v = 1; x' = v; v' = -x; when crosses(x) { } }
ode tie {
  param order = 0
  state y = 0
  y' = 1
  when y > 1 { order = 10 * order + 1 }
  when 2 * y > 2 { order = 10 * order + 2 }
  at [1.5] { order = 10 * order + 3 }
  after step if y > 1.75 and order < 1000 { order = 10 * order + 4 }
}
ode heater {
  param power = 1
  state heat = 0
  heat' = power
  when heat > 1 { power = -2 }
  when heat < -1 { power = 1 }
}
ode doses {
  param times[K], amounts[K]
  state gut = 0
  gut' = -gut
  at i in times { gut += amounts[i] }
}
"""
TIGHT = "rtol = 1e-11, atol = 1e-12"
# With each, what is not a polynomial of low degree is right to the tolerance.
METHODS = {
    f'method = "tsit5", {TIGHT}': 1e-9,
    f'method = "dp5", {TIGHT}': 1e-9,
    f'method = "vern7", {TIGHT}': 1e-9,
    f'method = "vern9", {TIGHT}': 1e-9,
    'method = "tsit5", adaptive = false, dt = 0.013': 1e-9,
    'method = "rk4", dt = 0.003': 1e-9,
    'method = "euler", dt = 0.00003': 5e-3,
}
TSIT5, *_, FIXED, _, _ = METHODS
solve = partial(solve_fields, MODELS)


def check_resets(method, tolerance):
    v, count, times, before = solve(
        f"neuron(), 0, 5, {method}, max_events = 9",
        "final.v num_events events.t events.v",
    )
    assert count == 7
    assert_allclose(times[:7], np.log(2) * np.arange(1, 8), atol=tolerance)
    assert_allclose(before[:7], 1, atol=1e-12)
    assert np.isnan(times[7:]).all() and np.isnan(before[7:]).all()
    assert_allclose(v, 2 - 256 * np.exp(-5), atol=tolerance)


def check_balls(method, tolerance):
    """Three that stop at the floor, an elastic one, and one whose bounces pile up."""
    t, h, v, status, times = solve(
        f"ball(h = h, bounce = bounce, stops = stops), 0, t1, {method}, max_events = 2",
        "final.t final.h final.v status events.t",
        h=np.array([5.0, 20, 45, 45, 5]),
        bounce=np.array([1, 1, 1, 1, 0.9]),
        stops=np.array([1.0, 1, 1, 0, 0]),
        t1=np.array([14.0, 14, 14, 14, 25]),
    )
    assert_array_equal(status[:4], [1, 1, 1, 0])
    assert_allclose(t[:4], [1, 2, 3, 14], atol=tolerance)
    assert_allclose(times[3], [3, 9], atol=tolerance)
    assert_allclose([h[3], v[3]], [25, -20], atol=10 * tolerance)
    assert abs(h[4]) < 1e-6
    # Euler's steps add energy, which keeps a ball bouncing at their own scale.
    assert "euler" in method or (status[4] in (2, 3) and abs(t[4] - 19) < 0.01)


def check_stop_among_saves(method, _):
    y, count, t, end, status = solve(
        f"ramp(top = 2.4), 0, 5, {method}, saveat = arange(6)",
        "saved.y num_saved final.t final.y status",
    )
    assert_allclose(y, [0, 1, 2, np.nan, np.nan, np.nan], atol=1e-10)
    assert_allclose([t, end], 2.4, atol=1e-10)
    assert (count, status) == (3, 1)


# Most of the time goes to starting processes, so they run side by side.
with ThreadPoolExecutor(os.cpu_count()) as pool:
    outcomes = {
        (check.__name__, method): pool.submit(check, method, tolerance)
        for method, tolerance in METHODS.items()
        for check in (check_resets, check_balls, check_stop_among_saves)
    }
for case, outcome in outcomes.items():
    print(*case)
    outcome.result()

# In one step, the earlier root wins, and gets its own handler.
for method in ("euler", "rk4", "tsit5", "dp5", "vern7", "vern9"):
    t, winner = solve(
        f'race(first = a, second = 1.5 - a), 0, 2, method = "{method}", dt = 2,'
        "adaptive = false",
        "final.t final.winner",
        a=np.array([1, 0.5]),
    )
    assert_allclose(t, 0.5, atol=1e-13)
    assert_array_equal(winner, [1, 0])

for method in (TSIT5, FIXED):
    for real, tolerance in ((np.float64, 1e-9), (np.float32, 2e-5)):
        p = np.linspace(0.51, 0.99, 70, dtype=real)
        loose = method.replace(TIGHT, "rtol = 1e-5")
        (u,) = solve(f"saw(p = p), 0, 1, {loose}", "final.u", p=p)
        assert_allclose(u, 1 - p, atol=tolerance)

    # A level that starts at zero does not fire there, and runs backward too.
    t1 = np.array([10.0, -10])
    (times,) = solve(f"spring(), 0, t1, {method}, max_events = 4", "events.t", t1=t1)
    assert_allclose(times, np.sign(t1)[:, None] * np.pi * [1, 2, 3, np.nan], atol=1e-8)

    order, ids = solve(
        f"tie(), 0, 2, {method}, max_events = 4", "final.order events.id"
    )
    assert order == 1234
    assert_array_equal(ids, [0, 1, 2, 3])

    # Handlers change parameters: up for 1, down for 1, up for 2, down for 1/2.
    heat, power = solve(f"heater(), 0, 4.5, {method}", "final.heat final.power")
    assert_allclose([heat, power], [0, -2], atol=1e-9)

    # Doses come in any order, at both ends too. NaN and outside times are skipped.
    times = np.array([[0, 1, 2.5, 4], [4, 1, 1, np.nan], [-1, 5, 3, 0.1]])
    amounts = np.array([1.0, 2, 3, 4])
    gut, count = solve(
        f"doses(times = times, amounts = amounts), 0, 4, {method}",
        "final.gut num_events",
        times=times,
        amounts=amounts,
    )
    given = (times >= 0) & (times <= 4)
    assert_allclose(gut, np.where(given, amounts * np.exp(times - 4), 0).sum(1), 1e-8)
    assert_array_equal(count, given.sum(1))

# A pair of roots is found however little of one step lies between them.
gap = np.array([0.3, 1e-2, 1e-4])
(times,) = solve(
    "wave(gap = gap), 0, 3, dt = 3, adaptive = false, max_events = 3",
    "events.t",
    gap=gap,
)
assert_allclose(times, 1 + gap[:, None] * [-1, 1, np.nan], atol=1e-11)

# Bounces that pile up end on a floor that moves, where rounding blurs the gap.
lift, shake = np.meshgrid(np.linspace(0, 3, 12), np.linspace(0, 0.03, 12))
for real, ground, depth in [(np.float64, 0, 1e-12), (np.float32, 100, 2e-3)]:
    for method in ('"tsit5"', '"vern7"', '"rk4", dt = 0.01'):
        gap, status = solve(
            f"shaken(lift = lift, shake = shake, ground = {ground},"
            f"bounce = [0, 0.8][:, None, None]), 0, 30, method = {method}",
            "final.gap status",
            lift=lift.astype(real),
            shake=shake.astype(real),
        )
        assert (status == 3).all() and abs(gap).max() < depth, (method, real, gap)

# Two conditions with one root: they chatter if each turns the trajectory back, and
# take turns if it passes through.
for real in (np.float64, np.float32):
    start = np.array([21, 21.3, 20.7, 17.123], real)
    heat, t, status = solve(
        "relay(heat = h), 0, 10", "final.heat final.t status", h=start
    )
    assert_array_equal(status, [3, 3, 3, 0])
    assert_allclose([heat[:3], t[:3]], [[20] * 3, start[:3] - 20], atol=1e-3)
    (ids,) = solve("swing(x = x), 0, 12, max_events = 5", "events.id", x=start)
    assert_array_equal(ids, [[0, 1, 0, 1, np.nan]] * 4)

# Steps grow huge in free flight, yet a distance's corner is found.
x, y = np.linspace(-100, -5, 200), np.linspace(0, 0.99, 200)
(t,) = solve("flyby(x = x, y = y), 0, 1000", "final.t", x=x, y=y)
assert_allclose(t, -x - np.sqrt(1 - y * y), atol=1e-10)

# So is a root in a step that ends outside the condition's domain.
(both,) = solve("drain(), 0, 10", "final.both")
assert_allclose(both, np.exp(-2) * np.array([1, 2]), rtol=1e-12)

# A save that differs from a dose's time by rounding still comes before the dose.
for real in (np.float64, np.float32):
    for method in ('"tsit5"', '"rk4", dt = 0.01'):
        (gut,) = solve(
            "doses(times = [0.3, 0.6, 0.7], amounts = amounts), 0, 1,"
            f"saveat = linspace(0, 1, 11), method = {method}",
            "saved.gut",
            amounts=np.ones(3, real),
        )
        since = (np.arange(11)[:, None] - [3, 6, 7]) / 10
        assert_allclose(gut, (np.exp(-since) * (since > 0)).sum(1), atol=1e-4)

# A root at the end of a step fires once, even at the end of the span.
(count,) = solve('saw(p = 0.5), 0, 2, dt = 0.25, method = "euler"', "num_events")
assert count == 4

# A save at an event's own time sees the state before the handler.
(u,) = solve("saw(p = 0.5), 0, 0.75, saveat = [0.5, 0.75]", "saved.u")
assert_allclose(u, [0.5, 0.25], atol=1e-12)

copies = 3000 if IS_SLOW else 1_000_000
worst = evaluate(
    [
        "max(abs(sol.final.h - 25) + abs(sol.final.v + 20))",
        "max(abs(sol.events.t - [3, 9]))",
    ],
    MODELS,
    "let sol = solve(ball(h = full(copies, 45.0)), 0, 14, max_events = 2)",
    copies=copies,
)
assert max(worst) < 1e-9, worst
