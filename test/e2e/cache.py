# RUN: %python %s
# UNSUPPORTED: sanitizer
"""The disk cache: hits, each part of the key, damage, sharing and its bound.

A miss always writes a new file, so a run that replaces none compiled nothing.
"""

import os
import resource
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import DEVICE

scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
CACHE = Path("cache").resolve()

MAIN = """import "near.ing"
kernel k(x, z, out y, a = 1.5, mode = "add") {
  y = if mode == "add" { near.f(x) * a + z } else { x - z }
}
kernel other(x, z, out y) { y = x * z }
"""
Path("main.ing").write_text(MAIN)
Path("near.ing").write_text('import "far.ing"\nfn f(x) { return far.g(x) }')
Path("far.ing").write_text("fn g(x) { return 2 * x }")
X = np.arange(64, dtype=np.float32).reshape(8, 8)
for name, array in {
    "x": X,
    "wide": X.astype(float),
    "row": X[:1],
    "bad": X[:3],
}.items():
    np.save(name, array)


def start(*words, file="main.ing", kernel="k", z="x.npy", out="y.npy", **settings):
    device = settings.pop("device", DEVICE)
    variables = settings.pop("env", {"INGOT_CACHE_DIR": str(CACHE)})
    inherited = {k: v for k, v in os.environ.items() if "CACHE" not in k}
    return subprocess.Popen(
        ["ingot", "run", file, kernel, "x=x.npy", f"z={z}", *words]
        + ["--device", device, f"-oy={out}"],
        env=inherited | variables,
        stderr=subprocess.PIPE,
        text=True,
        **settings,
    )


def finish(process, expected, out="y.npy"):
    errors = process.communicate()[1]
    assert (process.returncode, errors) == (0, ""), (process.args, errors)
    np.testing.assert_allclose(np.load(out), expected, rtol=1e-6)


def list_files(folder=CACHE):
    return {(p, p.lstat().st_ino) for p in folder.rglob("*") if p.is_file()}


def written(*words, expected=4 * X, **settings):
    """Runs a kernel, checks its result, and returns the files that it wrote."""
    before = list_files()
    finish(start(*words, **settings), expected)
    return sorted(path for path, _ in list_files() - before)


def misses_once(*words, **settings):
    assert len(written(*words, **settings)) == 2, (words, settings)
    assert not written(*words, **settings), (words, settings)


# The launcher and the one variant that ran, both private.
entries = written()
assert len(entries) == 2
assert all(p.stat().st_mode & 0o077 == 0 for p in [CACHE, *CACHE.rglob("*")])
assert not written()
good = [path.read_bytes() for path in entries]

# An error from cached code quotes its line.
errors = start(z="bad.npy").communicate()[1]
assert errors.startswith("main.ing:3:") and "near.f(x) * a + z" in errors, errors

# Either entry can be rebuilt without the other, and comes out the same.
for path, contents in zip(entries, good, strict=True):
    path.unlink()
    assert written() == [path] and path.read_bytes() == contents

# Each part of the key.
misses_once(kernel="other", expected=X * X)
misses_once(z="wide.npy")
misses_once(z="row.npy", expected=3 * X + X[:1])
misses_once("a=2.5", expected=6 * X)
assert not written("a=0.5", expected=2 * X)
misses_once('mode="add"')
misses_once('mode="sub"', expected=0 * X)
misses_once("--type", "x=f32[M, N]")
misses_once("--type", "x=f32[N, N]")
for option in ["--deterministic", "--fast-math", "--unchecked"]:
    misses_once(option)
misses_once(device="sim" if DEVICE == "cpu" else "cpu")
shutil.copy("main.ing", "renamed.ing")
misses_once(file="renamed.ing")
Path("main.ing").write_text(MAIN.replace("1.5", "2.5"))
misses_once(expected=6 * X)
Path("main.ing").write_text(MAIN)
Path("far.ing").write_text("fn g(x) { return 4 * x }")
misses_once(expected=7 * X)
Path("far.ing").write_text("fn g(x) { return 2 * x }")
assert not written()

# Another build: a copy of the library with one bit of its build id changed.
programs = Path(shutil.which("ingot")).parent
library = bytearray((programs.parent / "lib/libingot.so").read_bytes())
note = np.array([4, 20, 3], np.uint32).tobytes() + b"GNU\0"
library[library.index(note) + len(note)] ^= 1
Path("libingot.so").write_bytes(library)
misses_once(env={"INGOT_CACHE_DIR": str(CACHE), "LD_PRELOAD": "./libingot.so"})

# Damaged, cut, overlong and foreign entries are rebuilt.
for damage in [
    lambda own, other: own[:-100] + bytes([own[-100] ^ 1]) + own[-99:],
    lambda own, other: own[: len(own) // 2],
    lambda own, other: b"",
    lambda own, other: own + b"\0",
    lambda own, other: other,
]:
    for path, own, other in zip(entries, good, good[::-1], strict=True):
        path.write_bytes(damage(own, other))
    assert written() == entries
    assert [path.read_bytes() for path in entries] == good
entries[0].chmod(0o666)
entries[1].unlink()
os.mkfifo(entries[1])
assert written() == entries

# A shard that is full loses what was used longest ago, and nothing foreign.
shard = entries[0].parent
stale, recent, foreign = shard / ("0" * 64), shard / ("1" * 64), shard / "notes"
for path, age in [(stale, 1000), (recent, 2000), (foreign, 0)]:
    path.write_bytes(bytes(3 << 20))
    os.utime(path, (age, age))
entries[0].unlink()
assert written() == entries[:1]
assert (stale.exists(), recent.exists(), foreign.exists()) == (False, True, True)
os.utime(entries[0], (0, 0))
assert not written() and entries[0].stat().st_mtime > 2000

# Processes that fill one folder at once.
shutil.rmtree(CACHE)
for index, process in enumerate([start(out=f"y{i}.npy") for i in range(8)]):
    finish(process, 4 * X, f"y{index}.npy")
assert sorted(path for path, _ in list_files()) == entries
assert not written()

# A folder that is not private is neither read nor written.
os.utime(entries[0], (0, 0))
entries[1].unlink()
for mode in [0o720, 0o702]:
    CACHE.chmod(mode)
    assert not written() and entries[0].stat().st_mtime == 0
CACHE.chmod(0o700)
if os.geteuid() == 0:
    os.chown(CACHE, 1, 1)
    assert not written() and entries[0].stat().st_mtime == 0

# Where nothing can be stored, kernels still run.
shutil.rmtree(CACHE)
assert not written(env={"INGOT_CACHE_DIR": "main.ing/cache"})
limit_files = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (500, 500))
assert not written(device="cpu", preexec_fn=limit_files)

# Which folder is used.
home, xdg = Path("home").resolve(), Path("xdg").resolve()
home.mkdir()
both = {"HOME": str(home), "XDG_CACHE_HOME": str(xdg)}
for variables, counts in [
    (both | {"INGOT_CACHE_DIR": ""}, (0, 0)),
    (both | {"INGOT_CACHE_DIR": "cache"}, (0, 0)),
    (both, (2, 0)),
    (both | {"XDG_CACHE_HOME": ""}, (2, 2)),
]:
    written(env=variables)
    folders = [xdg / "ingot", home / ".cache/ingot"]
    assert tuple(len(list_files(folder)) for folder in folders) == counts, variables
assert len(list_files()) == 2
