# RUN: %python %s
"""Every elementwise function has NumPy's values and types, at the edges too."""

import numpy as np
import scipy.special
from harness import evaluate, same

np.seterr(all="ignore")
rng = np.random.default_rng(2)

EXACT = """negative positive abs absolute fabs sign floor ceil trunc rint round signbit
    isnan isinf isfinite sqrt square reciprocal logical_not"""
ROUNDED = """cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan
    sinh cosh tanh arcsinh arccosh arctanh deg2rad rad2deg"""
COMPARING = """equal not_equal less less_equal greater greater_equal logical_and
    logical_or logical_xor"""
EXACT_PAIRS = "add subtract multiply divide floor_divide remainder fmod"


def check(names, operands, ulps=0, atol=0.0, module=np):
    names = names.split()
    inputs = dict(zip("ab", operands, strict=False))
    calls = [f"{name}({', '.join(inputs)})" for name in names]
    for name, got in zip(names, evaluate(calls, **inputs), strict=True):
        expected = getattr(module, name)(*operands)
        same(got, expected, f"{name} {operands[0].dtype}", ulps=ulps, atol=atol)


def pairs(values):
    return [grid.ravel() for grid in np.meshgrid(values, values)]


for dtype in [np.float32, np.float64]:
    info = np.finfo(dtype)
    edges = [0, 0.1, 0.5, 1, 1.5, 2.5, 7, 1e10, info.smallest_subnormal, info.max]
    edges = np.array([*edges, np.inf], dtype)
    edges = np.concatenate([edges, -edges, np.array([np.nan], dtype)])
    x = np.concatenate([edges, rng.normal(0, 3, 200).astype(dtype)])
    check(EXACT, [x])
    check(ROUNDED, [x], ulps=6)
    check("erf erfc", [x[abs(x) < 9]], ulps=64, module=scipy.special)
    check("sinc", [x[abs(x) < 9]], atol=4 * info.eps)
    check(f"{EXACT_PAIRS} {COMPARING} nextafter heaviside", pairs(x[:40]))
    check("copysign", pairs(edges[:-1]))
    check("isclose", pairs(np.append(edges, dtype(1 + 1e-6))))
    check("nan_to_num", [x])
    # Which of two zeros is the smaller is not defined.
    check("minimum maximum fmin fmax", pairs(edges), atol=1e-320)
    check("power arctan2 hypot", pairs(x[:40]), ulps=6)
    check("logaddexp logaddexp2", pairs(x[:40]), ulps=4, atol=4 * info.eps)

    exponents = [0, 1, 2, 3, 7, -1, -2, 0.5, 1.5, -1.5, 0.3, 40]
    base = abs(x[23:]) + dtype(0.1)
    powers = evaluate([f"x ^ {p}" for p in exponents], x=base)
    for exponent, got in zip(exponents, powers, strict=True):
        same(got, base ** dtype(exponent), f"x ^ {exponent}", ulps=8)

for dtype in [np.uint8, np.int32, np.int64]:
    info = np.iinfo(dtype)
    n = np.array([0, 1, 2, 3, 7, 8, 31, 32, 64, info.max], dtype)
    n = np.concatenate([n, -n, np.array([info.min], dtype)])
    check("negative abs sign square invert round isnan logical_not", [n])
    check("sqrt", [n], ulps=1)
    check(f"{EXACT_PAIRS} {COMPARING} minimum maximum", pairs(n))
    check("bitwise_and bitwise_or bitwise_xor left_shift right_shift", pairs(n))
    check("gcd lcm", pairs(n[:-1]))
    base, exponent = pairs(n)
    check("power", [base[exponent >= 0], exponent[exponent >= 0]])

truth = np.array([False, True])
check(f"add multiply minimum maximum bitwise_xor {COMPARING}", pairs(truth))
check("invert abs", [truth])

x = np.array([-2, 0.25, 3, np.nan], np.float32)
got = evaluate(
    ["clip(x, 0, 1)", "clip(x, max = 1)", "where(x > 0, x, -1)", "0 < x <= 1"], x=x
)
same(got[0], np.clip(x, 0, 1))
same(got[1], np.minimum(x, 1))
same(got[2], np.where(x > 0, x, -1))
same(got[3], (x > 0) & (x <= 1))
