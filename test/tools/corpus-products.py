# REQUIRES: corpus
# RUN: %python %s %corpus
"""Each real matrix of the corpus times its transpose, and squared, against SciPy."""

import sys
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from harness import run

checked = 0
for path in sorted(Path(sys.argv[1]).rglob("real/*.mtx")):
    A = sp.csr_array(scipy.io.mmread(path, spmatrix=False))
    if np.iscomplexobj(A):
        continue
    ones = sp.csr_array((np.ones(A.nnz), A.indices, A.indptr), A.shape)
    for turn in [sp.csr_array, sp.csr_array.transpose][A.shape[0] != A.shape[1] :]:
        B = sp.csr_array(turn(A))
        found = run("kernel k(A, B, out C) { C = f64(A) @ B }", A=A, B=B)["C"]
        # SciPy drops sums that cancel, so ones give the pattern.
        pattern = sp.csr_array(ones @ turn(ones)).sorted_indices()
        np.testing.assert_array_equal(found.indptr, pattern.indptr, str(path))
        np.testing.assert_array_equal(found.indices, pattern.indices, str(path))
        assert (abs(found - A @ B) - 1e-13 * (abs(A) @ abs(B))).max() <= 0, path
        checked += 1
assert checked, "the corpus has no Matrix Market files in a folder called real"
