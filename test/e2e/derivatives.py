# RUN: %python %s
"""`deriv` and `jacobian`, against closed forms and finite differences."""

import numpy as np
import scipy.sparse
from harness import evaluate, fails
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.linalg import expm

random = np.random.default_rng(3)


def differences(f, x, step=1e-6):
    """The Jacobian of `f` by the last axis of `x`."""
    moves = step * np.eye(x.shape[-1])
    return np.stack([(f(x + move) - f(x - move)) / (2 * step) for move in moves], -1)


x = random.uniform(0.1, 0.9, 7)
FUNCTIONS = [
    *[
        "sin(x)",
        "cos(x)",
        "tan(x)",
        "exp(x)",
        "log(x)",
        "sqrt(x)",
        "tanh(x)",
        "sinh(x)",
        "cosh(x)",
        "abs(x)",
    ],
    *["log1p(x)", "expm1(x)", "log2(x)", "log10(x)", "exp2(x)", "cbrt(x)", "floor(x)"],
    "1 / x - x * x",
    "hypot(x, 2)",
    "maximum(x, 0.5) * minimum(x, 0.3)",
    "where(x > 0.5, x * x, -x)",
    "clip(x, 0.3, 0.7)",
]
found = evaluate([f"deriv({text}, x)" for text in FUNCTIONS], x=x)
for text, got in zip(FUNCTIONS, found, strict=True):
    values = [eval(text, vars(np), {"x": x + step}) for step in (1e-6, -1e-6)]
    assert_allclose(got, (values[0] - values[1]) / 2e-6, atol=1e-7, err_msg=text)

A = random.normal(size=(7, 7))
ARRAYS = ["A @ sin(x)", "sum(x * x)", "prod(x)", "max(x)", "std(x)", "cumsum(x * x)"]
ARRAYS += ["roll(x, 1) * x", "x[2:] / x[:-2]", "exp(x) / sum(exp(x))", "x[3] * x"]
found = evaluate([f"jacobian({text}, x)" for text in ARRAYS], x=x, A=A)
for text, got in zip(ARRAYS, found, strict=True):
    expected = differences(
        lambda x, text=text: eval(text, vars(np), {"x": x, "A": A}), x
    )
    assert_allclose(got, expected, atol=1e-7, err_msg=text)

S = scipy.sparse.random_array((7, 7), density=0.4, format="csr", rng=random)
D = S.toarray()
for text, expected in [
    ("jacobian(S @ x, x)", D),
    ("jacobian(x @ S, x)", D.T),
    ("deriv(sum(S * k), k)", D.sum()),
    ("deriv((S * k) @ (k * x), k)", 3 * D @ x),
    ("deriv(((S * k) @ S) @ x, k)", D @ D @ x),
]:
    assert_allclose(evaluate([text], S=S, x=x, k=1.5)[0], expected, err_msg=text)

NEWTON = """
fn root(a) {
  var r = a
  for i in 0..20 { r = (r + a / r) / 2 }
  return r
}
"""
found = evaluate(
    ["deriv(root(x), x)", "deriv(deriv(x^4, x), x)", "deriv(x^x, x)"], NEWTON, x=x
)
assert_allclose(
    found, [0.5 / np.sqrt(x), 12 * x**2, x**x * (np.log(x) + 1)], rtol=1e-12
)

MODELS = """
ode lorenz {
  param rho
  state x, y = 0, z = 0
  x' = 10 * (y - x); y' = x * (rho - z) - y; z' = x * y - 8 / 3 * z
}
ode sawtooth { param p; state u = 0; u' = 1; when u > p { u = 0 } }
ode ball {
  param bounce
  state h, v = 0
  h' = v; v' = -10
  when h < 0 { v = -bounce * v }
}
ode falling { state h, v = 0; h' = v; v' = -10; when h < 0 { stop } }
ode dosed { param when_, k = 1; state c = 0; c' = -k * c; at [when_] { c += 1 } }
ode switched { param p, on = 1; state x = 0; x' = on; at [p] { on = 0 } }
ode decay { param k; state y = 1; y' = -k * y }
ode linear { param A[N, N]; state u[N]; u' = A @ u }
"""
TIGHT = "rtol = 1e-10, atol = 1e-10"


def derive(call, pairs, **inputs):
    return evaluate(pairs, MODELS, f"let sol = solve({call}, {TIGHT})", **inputs)


def lorenz(given):
    def slope(_, u):
        x, y, z = u
        return 10 * (y - x), x * (given[0] - z) - y, x * y - 8 / 3 * z

    start = (given[1], 0, 0)
    return solve_ivp(slope, (0, 1), start, "DOP853", rtol=1e-13, atol=1e-13).y[2, -1]


rho, x0 = np.array([5.0, 28]), np.array([1.0, 2])
expected = [differences(lorenz, given, 1e-5) for given in np.stack([rho, x0], 1)]
for method in ("tsit5", "rodas5p"):
    found = derive(
        f'lorenz(rho = rho, x = x0), 0, 1, method = "{method}"',
        ["deriv(sol.final.z, rho)", "deriv(sol.final.z, x0)"],
        rho=rho,
        x0=x0,
    )
    assert_allclose(np.transpose(found), expected, rtol=1e-6)

# Events whose times move.
p = np.array([0.6, 0.9, 0.4])
(found,) = derive("sawtooth(p = p), 0, 1", ["deriv(sol.final.u, p)"], p=p)
assert_allclose(found, [-1, -1, -2], atol=1e-8)

# The ball lands at T = sqrt(h / 5), and then has the height 10 e T s - 5 s^2 after s.
h, e = np.array([5.0, 7]), np.array([0.9, 0.8])
by_e, by_h = derive(
    "ball(bounce = e, h = h), 0, 2",
    ["deriv(sol.final.h, e)", "deriv(sol.final.h, h)"],
    h=h,
    e=e,
)
T = np.sqrt(h / 5)
assert_allclose(by_e, 10 * T * (2 - T), rtol=1e-7)
assert_allclose(by_h, (10 * e * (2 - 2 * T) + 10 * (2 - T)) / (10 * T), rtol=1e-7)

found = derive(
    "falling(h = h), 0, 9", ["deriv(sol.final.t, h)", "deriv(sol.final.v, h)"], h=h
)
assert_allclose(found, [0.1 / T, -1 / T], rtol=1e-7)
(found,) = derive("dosed(when_ = p), 0, 1", ["deriv(sol.final.c, p)"], p=p)
assert_allclose(found, np.exp(p - 1), rtol=1e-7)

(found,) = derive("switched(p = p), 0, 1", ["deriv(sol.final.x, p)"], p=p)
assert_allclose(found, 1)

times = np.linspace(0, 2, 5)
found = derive(
    "decay(k = p), 0, end, saveat = times",
    ["deriv(sol.saved.y, p)", "deriv(sol.final.y, end)"],
    p=p,
    times=times,
    end=2.0,
)
assert_allclose(found[0], -times * np.exp(-p[:, None] * times), atol=1e-8)
assert_allclose(found[1], -p * np.exp(-2 * p), rtol=1e-7)

for schedule in ("thread", "team", "device"):
    (found,) = derive(
        f'linear(A = A, u = u), 0, 0.5, schedule = "{schedule}"',
        ["jacobian(sol.final.u, u)"],
        A=A,
        u=random.normal(size=(2, 7)),
    )
    assert_allclose(found, [expm(A / 2)] * 2, atol=1e-8)

for text, message in [
    ("deriv(x, 2 * x)", "taken by a name"),
    ("deriv(x > 0, x)", "floats to differentiate"),
    ("jacobian(x * s, s)", "has no axis"),
    ("deriv(x[0] * x[1], x)", "use jacobian()"),
    ("deriv(x[1:] * x[:-1], x)", "use jacobian()"),
    ("deriv(x + roll(x, 1), x)", "use jacobian()"),
    (
        "deriv(solve(linear(A = ones((7, 7)), u = x), 0, 1).final.u, x)",
        "use jacobian()",
    ),
]:
    fails(f"{MODELS}kernel test(x, s, out y) {{ y = {text} }}", message, x=x, s=1.5)

# A result of zero would look right, and not be what was meant.
for body, message in [
    ("let f = sum(x^2); let a = x[0]; y = deriv(f, a)", "was taken from"),
    ("let w = reshape(W, -1); y = jacobian(sum(W @ W), w)", "was taken from"),
    ("var w = x; let f = sum(w^2); w *= 0.9; y = jacobian(f, w)", "an earlier value"),
]:
    fails(f"kernel test(x, W, out y) {{ {body} }}", message, x=x, W=A)
(found,) = evaluate(["deriv(a * a, b)"], "", "let (a, b) = (x[0], x[1])", x=x)
assert found == 0
