# RUN: %python %s
# REQUIRES: device-cuda, nvcc

import subprocess
import tempfile

from native import INPUTS, build

with tempfile.TemporaryDirectory() as folder:
    printed = subprocess.check_output([build(INPUTS / "Thrust.cu", folder, "ingot")])
assert printed.split() == [b"999000", b"21"], printed
