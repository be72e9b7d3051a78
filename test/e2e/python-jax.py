# RUN: env XLA_PYTHON_CLIENT_PREALLOCATE=false %python %s
# REQUIRES: jax

import ingot
import jax
from harness import DEVICE
from numpy.testing import assert_array_equal, assert_raises_regex

place = jax.devices("cuda" if DEVICE == "cuda" else "cpu")[0]
program = ingot.compile(
    "kernel twice(x, out y) { y = 2 * x }\nkernel clear(inout x) { x *= 0 }", DEVICE
)
x = jax.numpy.arange(1000.0, device=place)
y = program.twice(x + 1)
assert isinstance(y, jax.Array) and y.device == place
assert_array_equal(y, 2 * x + 2)
with assert_raises_regex(ingot.DataError, "read-only"):
    program.clear(x)
with assert_raises_regex(ingot.DataError, "'x' of 'twice'"):
    jax.jit(program.twice)(x)
with assert_raises_regex(ingot.DataError, "jax_enable_x64"):
    ingot.compile("kernel k(x, out y) { y = i64(x) }", DEVICE).k(x)
