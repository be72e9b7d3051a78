# RUN: %python %s
"""The Python module, on NumPy's and SciPy's arrays."""

import gc
import os
import signal
import subprocess
import sys
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import ingot
import numpy as np
import scipy.sparse
from harness import DEVICE, EXAMPLES
from numpy.testing import assert_allclose, assert_array_equal, assert_raises_regex

program = ingot.compile(
    """
    kernel copy(x, out y) { y = x }
    kernel both(x, out low, out high, shift = 0) { low = min(x) + shift; high = max(x) }
    kernel count(n, out y) { y = arange(n) }
    kernel pick(x, at, out y) { y = x[at] }
    kernel square(A, out B) { B = A @ A }
    kernel scale(inout A, by) { A *= by }
    """,
    DEVICE,
)
descend = ingot.compile_file(EXAMPLES / "descend.ing", device=DEVICE).descend
x = np.arange(12.0).reshape(3, 4)

assert_array_equal(program.count(4), np.arange(4))
assert program.count(np.int8(0)).shape == (0,)
with assert_raises_regex(ingot.ProgramError, r"<source>:1:23: error: unknown name 'z'"):
    ingot.compile("kernel k(out y) { y = z }", DEVICE)
with assert_raises_regex(AttributeError, "did you mean 'square'"):
    program.sqare()
with assert_raises_regex(ingot.UsageError, "did you mean 'fast_math'"):
    ingot.compile("", DEVICE, fastmath=True)

if DEVICE == "cuda":
    with assert_raises_regex(ingot.DataError, "'x' of 'copy'.*host memory"):
        program.copy(x)
    sys.exit()

for dtype in ("bool", "u1", "i4", "i8", "f2", "f4", "f8"):
    given = x.astype(dtype)[::-1, ::2].T
    copy = program.copy(given)
    assert type(copy) is np.ndarray and copy.flags.writeable
    assert_array_equal(copy, given, strict=True)
assert program.both(x, shift=np.float32(0.5)) == (0.5, 11)
room = np.zeros((3, 4), np.float32)
assert program["copy"](x, y=room) is room
assert_array_equal(room, x)
assert "1 launch" in program.copy.explain(x)

random = np.random.default_rng(9)
G = scipy.sparse.random_array((5, 5), density=0.4, rng=random)
for format in ("csr", "csc", "coo", "lil"):
    U = np.ones((5, 5))
    assert descend(U, G.asformat(format), lr=0.5) is None
    assert_allclose(U, 1 - 0.5 * G.toarray())
    square = program.square(G.asformat(format))
    assert scipy.sparse.issparse(square)
    assert_allclose(square.toarray(), (G @ G).toarray())
A = G.tocsr()
program.scale(A, 3)
assert_allclose(A.toarray(), 3 * G.toarray())

frozen = x.copy()
frozen.flags.writeable = False
assert_array_equal(program.copy(frozen), x)
repeats = scipy.sparse.coo_array(([1.0, 2], ([0, 0], [1, 1])), shape=(2, 2))
assert program.copy(repeats).toarray()[0, 1] == 3
broken = G.tocsr()
broken.indices[-1] = 99
for error, message, call in [
    (ingot.DataError, "read-only", lambda: descend(frozen, x)),
    (ingot.DataError, "sum_duplicates", lambda: program.scale(repeats, 2)),
    (ingot.DataError, "99", lambda: program.square(broken)),
    (ingot.DataError, "'x' of 'copy'.*int16", lambda: program.copy(x.astype("i2"))),
    (ingot.DataError, "'x' of 'copy'.*complex", lambda: program.copy(x * 1j)),
    (ingot.DataError, "byte order", lambda: program.copy(x.astype(">f8"))),
    (ingot.DataError, "mask", lambda: program.copy(np.ma.array(x))),
    (ingot.DataError, "it is a list", lambda: program.copy([1, 2])),
    (ingot.DataError, "does not fit", lambda: program.count(2**63)),
    (ingot.DataError, "index 7 is out", lambda: program.pick(x[0], np.array([7]))),
    (ingot.OutOfMemoryError, "memory", lambda: program.count(2**45)),
    (TypeError, "needs a value for 'G'", lambda: descend(x)),
    (TypeError, "given twice", lambda: descend(x, U=x)),
    (TypeError, "too many", lambda: descend(x, x, 1, 2)),
    (TypeError, "no parameter 'rate'", lambda: descend(x, x, rate=1)),
]:
    with assert_raises_regex(error, message):
        call()

with ThreadPoolExecutor(4) as pool:
    sums = pool.map(lambda n: program.count(n).sum(), range(2, 60))
    assert list(sums) == [n * (n - 1) // 2 for n in range(2, 60)]


def is_refused(index):
    try:
        program.pick(x[0], np.array([index]))
    except ingot.DataError:
        return True
    return False


# A fault goes to the thread that caused it.
with ThreadPoolExecutor(4) as pool:
    assert list(pool.map(is_refused, [0, 9] * 500)) == [False, True] * 500

# A call keeps no argument, and a result needs no program.
argument = x.copy()
watched = weakref.ref(argument)
result = ingot.compile("kernel k(x, out y) { y = -x }", ingot.Device(DEVICE)).k(
    argument
)
del argument
gc.collect()
assert watched() is None and result[2, 3] == -11

# A matrix whose values are a column of a table.
table = np.array([[1.0, 9], [2, 9]])
strided = scipy.sparse.csr_array((table[:, 0], [0, 1], [0, 1, 2]))
assert_array_equal(program.square(strided).toarray(), np.diag([1.0, 4]))

# x = 1 / (1 - t) has no value at 2.
burst = ingot.compile(
    """ode burst { state x; x' = x * x }
    kernel k(x, out y) { y = solve(burst(x = x), 0, 2).final.x }""",
    DEVICE,
).k
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    burst(np.array([1.0, 0.1, 1.0]))
    assert_allclose(burst(np.array([0.25])), 0.5, 1e-3)
(warning,) = caught
assert "failed: 2 " in str(warning.message) and warning.filename == __file__

if DEVICE != "cpu":
    raise SystemExit

# A call that Ctrl-C ends keeps its fault to itself.
slow = ingot.compile(
    "kernel k(x, at, n, out y) { y = x[at] + sum(sin(arange(n))) }", "cpu"
)
slow.k(x[0], np.array([0]), 1 << 20)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.02)
with assert_raises_regex(KeyboardInterrupt, ""):
    slow.k(x[0], np.array([9]), 1 << 27)
assert not is_refused(0)
signal.signal(signal.SIGALRM, signal.SIG_DFL)

# A child forked during another thread's call can call, and end.
with ThreadPoolExecutor(1) as pool:
    pool.submit(slow.k, x[0], np.array([0]), 1 << 27)
    time.sleep(0.02)
    if (child := os.fork()) == 0:
        signal.alarm(20)
        os._exit(int(program.count(1 << 22)[-1] != (1 << 22) - 1))
assert os.waitpid(child, 0)[1] == 0
own = ingot.compile("kernel k(n, out y) { y = arange(n) }", ingot.Device("cpu"))
own.k(1 << 22)
if (child := os.fork()) == 0:
    signal.alarm(20)
    del own
    gc.collect()
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0

# The process may exit while a thread is compiling.
DAEMON = """
import ingot, itertools, threading, time
def compile_all():
    for n in itertools.count():
        ingot.compile(f"kernel k(out y) {{ y = sum(sin(arange({n}))) }}", "cpu").k()
threading.Thread(target=compile_all, daemon=True).start()
time.sleep(0.2)
"""
for _ in range(5):
    subprocess.run([sys.executable, "-c", DAEMON], check=True)
