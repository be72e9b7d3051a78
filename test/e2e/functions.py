# RUN: %python %s
"""Functions and None as arguments."""

import numpy as np
from harness import evaluate, fails, run, same

x = np.arange(4.0)
PRELUDE = """
import optim
fn double(x) { return 2 * x }
fn bump(inout x) { x += 1 }
fn twice(f, x) { return f(f(x)) }
fn slope(f, at) { let x = at; return deriv(f(x) * x, x) }
fn change(f, inout x) { f(x) }
fn pick(f, x) { return if f == "none" { x } else { f(x) } }
fn scaled(x, by = None) { return if by == None { x } else { x * by } }
"""
for got, expected in zip(
    evaluate(
        [
            "twice(double, x)",
            "twice(optim.clip_grad, 5 * x)",
            "slope(double, x)",
            "y",
            'pick("none", x) + pick(alias, x)',
            "scaled(x) + scaled(x, x)",
            "[twice(double, x[i]) for i in 0..4]",
        ],
        PRELUDE,
        "var y = x; change(bump, y); let alias = double",
        x=x,
    ),
    [4 * x, np.minimum(5 * x, 10), 4 * x, x + 1, 3 * x, x + x * x, 4 * x],
    strict=True,
):
    same(got, expected)

OPTIONAL = (
    "kernel k(x, w = None, out y) { y = if w != None { sum(w * x) } else { sum(x) } }"
)
same(run(OPTIONAL, x=x)["y"], 6.0)
same(run(OPTIONAL, x=x, w=x)["y"], 14.0)
same(run(OPTIONAL, x=x, w=2)["y"], 12.0)

for body, message in [
    ("y = double + 1", "expected a number or an array, not a function"),
    ("y = twice(3, x)", "'f' is a value here, not a function"),
    ('y = twice("half", x)', "'f' is the string \"half\" here, not a function"),
    ("y = twice(sqrt, x)", "'sqrt' must be called"),
    ("y = twice(optim.missing, x)", "'optim' has no function 'missing'"),
    ("y = again(again)", "calls itself"),
    ("y = boost._sigmoid(x)", "'boost' has no function '_sigmoid'"),
]:
    source = f"import boost{PRELUDE}fn again(f) {{ return f(f) }}\nkernel k(x, out y) {{ {body} }}"
    fails(source, message, x=x)
fails("kernel k(w: f32 = None, out y) { y = 1 }", "may be None cannot have a type")
