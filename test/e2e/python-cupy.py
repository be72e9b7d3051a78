# RUN: %python %s
# REQUIRES: cupy, device-cuda

import cupy
import cupyx.scipy.sparse
import ingot
from cupy.testing import assert_allclose
from numpy.testing import assert_raises_regex

program = ingot.compile(
    """
    kernel pick(x, at, out y) { y = x[at] }
    kernel square(A, out B) { B = A @ A }
    """,
    "cuda",
)
for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)):
    with stream:
        x = cupy.arange(10.0) ** 2
        y = program.pick(x, cupy.array([3, 1]))
        assert type(y) is cupy.ndarray and y.tolist() == [9, 1]
        program.pick(x, cupy.array([10]))
    with assert_raises_regex(ingot.DataError, "index 10 is out"):
        program.device.wait()

for format in ("csr", "csc", "coo"):
    A = cupyx.scipy.sparse.random(40, 40, 0.1, format)
    for _ in range(2):
        assert_allclose(program.square(A).toarray(), A.toarray() @ A.toarray())
        A.data *= 2
