# RUN: %in-empty-folder && %python %s
"""Arrays that NumPy wrote come back as NumPy reads them."""

import zipfile
from pathlib import Path

import numpy as np
from driver import compute, expect_refusal, expect_same

for stored, held in [
    ("?", "?"),
    ("u1", "u1"),
    ("i1", "i4"),
    (">i2", "i4"),
    ("u2", "i4"),
    ("i4", "i4"),
    (">u4", "i8"),
    (">i8", "i8"),
    ("u8", "i8"),
    ("f2", "f2"),
    (">f4", "f4"),
    ("f8", "f8"),
]:
    x = (np.arange(24).reshape(2, 3, 4) * 1.25).astype(stored)
    np.save("x.npy", x)
    expect_same(compute("copy", "x=x.npy"), x.astype(held))

x = np.random.default_rng(0).random((2, 3, 4))
for version in [(1, 0), (2, 0), (3, 0)]:
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, np.asfortranarray(x), version=version)
    expect_same(compute("copy", "x=x.npy"), x)

for odd in [np.array(1.5, "f4"), np.zeros((0, 3)), np.ones((1,) * 8)]:
    np.save("x.npy", odd)
    expect_same(compute("copy", "x=x.npy"), odd)

np.savez("one.npz", x)
expect_same(compute("copy", "x=one.npz"), x)
np.savez_compressed("two.npz", first=x, second=-x)
expect_same(compute("copy", "x=two.npz:second"), -x)
expect_refusal("holds 'first', 'second'; pick one", "copy", "x=two.npz")

# With the limit this low, a small archive gets the records of one past 4 GiB.
zipfile.ZIP64_LIMIT = 1
np.savez("wide.npz", first=x, second=-x)
assert b"PK\6\6" in Path("wide.npz").read_bytes()
expect_same(compute("copy", "x=wide.npz:second"), -x)

for message, unsupported in [
    ("complex numbers", np.array([1j])),
    ("pickled", np.array([{}])),
    ("structured", np.zeros(1, [("a", "f8")])),
    ("does not fit in i64", np.array([2**63], "u8")),
]:
    np.save("x.npy", unsupported)
    expect_refusal(message, "copy", "x=x.npy")

np.save("x.npy", x)
Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
expect_refusal("cut.npy: the file is cut off", "copy", "x=cut.npy")
