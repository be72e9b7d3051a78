# RUN: %python %s
"""Stiff methods and algebraic equations."""

from functools import partial
from pathlib import Path

import numpy as np
from harness import SLACK, run, solve_fields
from numpy.testing import assert_allclose, assert_array_equal

# The end time and the values there, from the source that stiff.ing names.
# fmt: off
PUBLISHED = {
    "rober": (1e11, [
        2.083340149701255e-08, 8.333360770334713e-14, 0.999999979166505,
    ]),
    "hires": (321.8122, [
        0.0007371312573325668, 0.0001442485726316185, 5.888729740967575e-05,
        0.001175651343283149, 0.002386356198831331, 0.006238968252742796,
        0.002849998395185769, 0.002850001604814231,
    ]),
    "pollu": (60, [
        0.05646255480022769, 0.1342484130422339, 4.139734331099427e-09,
        0.005523140207484359, 2.018977262302196e-07, 1.464541863493966e-07,
        0.07784249118997964, 0.3245075353396018, 0.007494013383880406,
        1.622293157301561e-08, 1.135863833257075e-08, 0.002230505975721359,
        0.000208716288279863, 1.396921016840158e-05, 0.008964884856898295,
        4.352846369330103e-18, 0.006899219696263405, 0.0001007803037365946,
        1.772146513969984e-06, 5.682943292316392e-05,
    ]),
    "vdpol": (2000, [
        1.706167732170469, -0.0008928097010248125,
    ]),
}
# fmt: on
PROBLEMS = (Path(__file__).parent / "Inputs" / "stiff.ing").read_text()

for name, (t1, reference) in PUBLISHED.items():
    fields = " ".join(f"final.y{i + 1}" for i in range(len(reference)))
    for method, rtol, within in [
        ("rosenbrock23", 1e-8, 1e-4),
        ("rodas4", 1e-10, 1e-7),
        ("rodas5p", 1e-10, 1e-7),
    ]:
        if name == "pollu" and method != "rodas5p":
            continue
        rtol, within = rtol * SLACK, min(within * SLACK, 0.05)
        call = f'{name}(), 0, {t1}, method = "{method}", rtol = {rtol}, atol = 1e-22'
        status, *end = solve_fields(PROBLEMS, call, f"status {fields}")
        assert status == 0, call
        assert_allclose(end, reference, rtol=within, err_msg=call)

MODELS = """
ode rober {
  state x = 1, y = 0, z = 0
  x' = -0.04 * x + 1e4 * y * z
  y' = 0.04 * x - 3e7 * y^2 - 1e4 * y * z
  0 = x + y + z - 1
}
ode root {
  param c
  state x = 1, z = 3
  x' = -z
  0 = z^2 - c * x^2
}
ode relaxing {
  state v = 0, follower = 0
  v' = 2 - v
  follower' = 1e7 * (v - follower)
  when v > 1 { v = 0 }
}
ode tank { state h = 0, x = 0; h' = 1 - sqrt(h); x' = sqrt(t) }
ode tracking { state y = 1; y' = -1e6 * (y - cos(t)) - sin(t) }
"""
solve = partial(solve_fields, MODELS)
TIGHT = "rtol = 1e-9, atol = 1e-9"

for method in ("rodas4", "rodas5p"):
    call = f'rober(), 0, 1e11, method = "{method}", rtol = 1e-9, atol = 1e-14'
    end = solve(call, "final.x final.y final.z")
    assert_allclose(end, PUBLISHED["rober"][1], rtol=1e-5)

# A start that misses its equation is corrected, or else has status 5.
c = np.array([4.0, 9, -1])
status, z = solve(f"root(c = c), 0, 1, saveat = [0, 1], {TIGHT}", "status saved.z", c=c)
assert_array_equal(status, [0, 0, 5])
assert_allclose(z[:2], [[2, 2 * np.exp(-2)], [3, 3 * np.exp(-3)]], rtol=1e-7)

for method in ("rosenbrock23", "rodas4", "rodas5p"):
    call = f'relaxing(), 0, 5, method = "{method}", max_events = 7, {TIGHT}'
    times, v = solve(call, "events.t final.v")
    assert_allclose(times, np.log(2) * np.arange(1, 8), rtol=1e-5)
    assert_allclose(v, 2 - 256 * np.exp(-5), rtol=1e-4)
    times = np.linspace(0, 3, 50)
    call = f'tracking(), 0, 3, method = "{method}", saveat = times, {TIGHT}'
    assert_allclose(solve(call, "saved.y", times=times)[0], np.cos(times), atol=1e-5)

# The Jacobian and df/dt start out infinite. With r = sqrt(h), t = -2 (r + log(1 - r)).
end = -2 * (0.9 + np.log(0.1))
h, x = solve(f'tank(), 0, {end}, method = "rodas5p", {TIGHT}', "final.h final.x")
assert_allclose([h, x], [0.81, end**1.5 / 1.5], rtol=1e-6)

source = (
    MODELS
    + "kernel test(out y) { y = solve(tracking(), 0, 3, max_steps = 1000).final.y }"
)
assert "rodas5p" in run(source).messages
