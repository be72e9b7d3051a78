# RUN: %python %s
"""Object files and their headers. Objects.cpp makes the calls."""

import subprocess
import tempfile
from pathlib import Path

from harness import DEVICE, EXAMPLES
from native import INPUTS, build, compile_object

scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
KERNELS = INPUTS / "kernels.ing"
objects = [
    compile_object(KERNELS, folder / "centre.o", "centre"),
    compile_object(KERNELS, folder / "pick.o", "pick"),
    compile_object(KERNELS, folder / "relax.o", "relax", "n=100"),
    compile_object(
        EXAMPLES / "descend.ing",
        folder / "descend.o",
        *["--type", "U=f32[R, C]", "--type", "G=csr<f32>[R, C]"],
    ),
    folder / "other.o",
]
command = ["ingot", "compile", KERNELS, "pick", "--device", "sim"]
subprocess.run([*command, "--name", "sim_pick", "-o", objects[-1]], check=True)
(folder / "other.h").rename(folder / "sim_pick.h")
program = build(INPUTS / "Objects.cpp", folder, "ingot-runtime", *objects)
subprocess.run([program, DEVICE], check=True)

(folder / "mine.h").write_text("// Mine.")
for words, message in [
    (["-o", folder / "mine.o"], "did not write"),
    (["-o", folder / "bad.ing"], "names a source"),
    (["--emit", "obj"], "needs a name"),
    (["--emit", "obj", "-o", folder / "bad.h"], "needs a name"),
    (["--name", "a*/b", "-o", folder / "bad.o"], "cannot start the names"),
    (["--name", "a"], "is for --emit obj"),
]:
    done = subprocess.run([*command, *words], capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr, done
assert not list(folder.glob("bad*"))
assert (folder / "mine.h").read_text() == "// Mine."
