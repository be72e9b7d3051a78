# RUN: %python %s %S/Inputs/consumer %t
# The archive of ./dev pack is no build folder.
# REQUIRES: ingot-opt
"""An installed tree serves another project after it has been moved."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from native import LIBRARIES
from scipy.integrate import solve_ivp

consumer, scratch = map(Path, sys.argv[1:])
shutil.rmtree(scratch, ignore_errors=True)


def call(*command):
    return subprocess.check_output(command, text=True)


call("cmake", "--install", LIBRARIES.parent, "--prefix", scratch / "first", "--strip")
prefix = (scratch / "first").rename(scratch / "moved here")

(scratch / "rule.ing").write_text(
    "import optim\nkernel k(inout w) { optim.descent(w, 10) }"
)
printed = call(
    prefix / "bin/ingot", "run", scratch / "rule.ing", "w=[3.0]", "--device=cpu"
)
assert "[2.0]" in printed, printed

header = (prefix / "include/ingot/ingot.h").read_text()
declared = set(re.findall(r"INGOT_API [^;(]*?(ingot_\w+)\(", header))
(jit,), (runtime,) = (
    prefix.rglob("libingot.so.0"),
    prefix.rglob("libingot-runtime.so.0"),
)
exported = [
    set(call("nm", "-Dj", "--defined-only", file).split()) for file in (jit, runtime)
]
assert exported[0] == declared > exported[1], exported[0] ^ declared
assert runtime.stat().st_size < 10**6
needed = set(re.findall(r"NEEDED +(\S+?)\.so", call("objdump", "-p", runtime)))
assert needed <= {"libc", "libm", "libstdc++", "libgcc_s", "ld-linux-x86-64"}, needed


def lorenz(_, u):
    x, y, z = u
    return 10 * (y - x), x * (21 - z) - y, x * y - 8 / 3 * z


z = solve_ivp(lorenz, (0, 1), [1, 0, 0], rtol=1e-10, atol=1e-10).y[2, -1]
call(
    "cmake",
    "-S",
    consumer,
    "-B",
    scratch / "build",
    "-GNinja",
    f"-DCMAKE_PREFIX_PATH={prefix}",
)
call("cmake", "--build", scratch / "build")
for program in ("jit", "ahead"):
    results = np.float64(call(scratch / "build" / program).split())
    np.testing.assert_allclose(results, [0.999, 0.5, z], rtol=1e-5)
shutil.rmtree(scratch)
