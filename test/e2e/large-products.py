# RUN: rm -rf %t && mkdir -p %t && cd %t && %python %s
"""Sparse products that are too large: refused with their size, or written in panels."""

import zipfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from harness import DEVICE, IS_SLOW, attempt, evaluate, run, same, same_entries

rng = np.random.default_rng(0)


def square(body, matrix, *options):
    Path("k.ing").write_text(f"kernel k(P, out C) {{ C = {body} }}")
    sp.save_npz("P.npz", matrix)
    command = ["ingot", "run", "k.ing", "P=P.npz", "--device", DEVICE, *options]
    return attempt(*command)


# Empty rows at both ends, and about 100,000 entries, which take 800 KB.
P = np.float32(rng.integers(1, 4, (340, 340)) * (rng.random((340, 340)) < 0.1))
P[:3] = P[-3:] = 0
for body, matrix, name, expected in [
    ("P @ P.T", sp.csr_array(P), "C.npz", P @ P.T),
    ("2 * triu(P @ P, -200)", sp.csc_array(P), "C.mtx.gz", 2 * np.triu(P @ P, -200)),
]:
    done = square(body, matrix, "--memory-limit=700K", f"-oC={name}")
    assert done.returncode == 0, done.stderr
    assert f"{np.count_nonzero(expected)} entries in panels" in done.stderr
    found = sp.load_npz(name) if name == "C.npz" else scipy.io.mmread(name).astype("f4")
    same_entries(found, expected, expected)
assert zipfile.ZipFile("C.npz").testzip() is None

column = sp.csr_array(np.ones((46_341, 1), np.float32))
done = square("P @ P.T", column, "--memory-limit=1G")
assert done.returncode == 1 and "at least 2147488281 entries" in done.stderr

if not IS_SLOW:
    same(evaluate(["nnz(P @ P.T)"], P=column)[0], np.int64(2_147_488_281))
    identity = sp.eye_array(100_000, format="csr")
    got = run("kernel k(I, out C) { C = I @ I }", "--memory-limit=16M", I=identity)["C"]
    assert got.nnz == 100_000 and (got != identity).nnz == 0
if DEVICE == "cuda" and not IS_SLOW:
    # A million rows of a million entries, which no disk here holds.
    done = square("P @ P.T", sp.csr_array(np.ones((1 << 20, 1), "f4")), "-oC=all.npz")
    assert done.returncode == 1 and "and the disk has" in done.stderr, done.stderr
    assert not Path("all.npz").exists()

    full = sp.csr_array(np.ones((1291, 1291), np.float32))
    got = run("kernel k(A, out C) { C = A @ A }", "--memory-limit=64M", A=full)["C"]
    same(got.data, np.full(1_666_681, 1291, np.float32))
