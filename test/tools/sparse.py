# RUN: %in-empty-folder && %python %s
"""Matrices that SciPy wrote hold what SciPy says they do."""

import gzip
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from driver import compute, expect_refusal, expect_same

random = np.random.default_rng(0)
dense = random.integers(-9, 9, (6, 8)) * (random.random((6, 8)) < 0.4) / 4
matrix = sp.coo_array(dense)

for saved in [
    matrix,
    matrix.tocsr(),
    matrix.tocsc(),
    matrix.todia(),
    matrix.tobsr((3, 2)),
    sp.csr_matrix(dense.astype("f4")),
    sp.coo_array(([1.0, 2.0, 4.0], ([2, 0, 2], [1, 1, 1])), shape=(3, 2)),
    sp.csr_array((3, 2)),
]:
    sp.save_npz("s.npz", saved)
    expect_same(compute("densify", "S=s.npz"), saved.toarray())

square = dense[:, :6]
for values, symmetry in [
    (dense, "general"),
    ((4 * dense).astype("i8"), "general"),
    (square + square.T, "symmetric"),
    (square - square.T, "skew-symmetric"),
]:
    scipy.io.mmwrite("m.mtx", sp.coo_array(values), symmetry=symmetry)
    expect_same(compute("densify", "S=m.mtx"), values)
    scipy.io.mmwrite("m.mtx", values, symmetry=symmetry)
    expect_same(compute("copy", "x=m.mtx"), values)

scipy.io.mmwrite("m.mtx", matrix, field="pattern")
expect_same(compute("densify", "S=m.mtx"), (dense != 0).astype("f8"))

scipy.io.mmwrite("m.mtx", matrix)
text = Path("m.mtx").read_bytes()
Path("m.mtx.gz").write_bytes(gzip.compress(text))
expect_same(compute("densify", "S=m.mtx.gz"), dense)

# A declared type converts both the format and the elements.
np.save("dense.npy", dense)
np.save("u.npy", np.ones((6, 8), "f4"))
sp.save_npz("s.npz", matrix.tocsr())
for file, declared in [
    ("m.mtx", "csc<f32>"),
    ("s.npz", "coo<f32>"),
    ("s.npz", "f32"),
    ("dense.npy", "csr<f32>"),
]:
    arguments = ["U=u.npy", f"G={file}", f"--type=G={declared}[R, C]"]
    expect_same(compute("descend", *arguments, result="U"), np.float32(1 - dense / 2))

Path("cut.mtx").write_bytes(b"".join(text.splitlines(keepends=True)[:5]))
expect_refusal("cut.mtx:5: the file is cut off", "densify", "S=cut.mtx")
