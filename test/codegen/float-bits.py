# RUN: %python %s
"""ptxas miscompiles a store that is narrower than the float in its register."""

import re

import numpy as np
from harness import ingot

source = "kernel k(at, out C) { C = csr(0, 1, f64(arange(shape(at, 0))), [1, 3]) }"
ptx = ingot("compile", source, "--emit", "ptx", "--arch", "sm_90", at=np.zeros(5))
assert "cvt.rn.f64.s64" in ptx and "st.shared.b32" in ptx
for function in ptx.split(".entry"):
    floats = set(re.findall(r"cvt\.\w+\.f64\.\w+\s+(%rd\d+)", function))
    narrowed = set(re.findall(r"st\.\w+\.b32\s+\[.*\], (%rd\d+)", function))
    assert not floats & narrowed
