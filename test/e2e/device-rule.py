# RUN: %python %s
# UNSUPPORTED: device-cuda && !cupy
"""Through every interface, a named device is used, or the call fails."""

import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import DEVICE, EXAMPLES
from native import INPUTS, build, compile_object

SOURCE = INPUTS / "twice.ing"
IN_PYTHON = """
import sys, ingot, numpy
program = ingot.compile_file(sys.argv[1], sys.argv[2])
x = numpy.float32([1, 2, 3])
if program.device.name.startswith("cuda"):
    x = ingot.compile("kernel make(out x) { x = f32([1, 2, 3]) }", ingot.Device("cuda"), arrays="cupy").make()
print(program.device.name, end=" ")
y = program.twice(x)
print(program.device.launches, int(y[2]))
"""
BOOSTING = """
import sys, ingot.boost
model = ingot.boost.Regressor(n_estimators=1, max_depth=1, device=sys.argv[1])
model.fit([[0, 0], [1, 0]], [0, 1])
device = ingot.compile("", sys.argv[1]).device
print(device.name, device.launches)
"""
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
(folder / "jit").mkdir()
twice = compile_object(SOURCE, folder / "twice.o")
INTERFACES = {
    "command": ["ingot", "run", SOURCE, "x=[1, 2, 3]", "--time", "--device"],
    "C": [build(INPUTS / "Twice.c", folder / "jit", "ingot")],
    "C++": [build(INPUTS / "Twice.cpp", folder, "ingot"), SOURCE],
    "object": [
        build(INPUTS / "Twice.c", folder, "ingot-runtime", twice, "-DAHEAD_OF_TIME")
    ],
    "Python": [sys.executable, "-c", IN_PYTHON, SOURCE],
}


def attempt(command, device, **environment):
    return subprocess.run(
        [*command, device], capture_output=True, text=True, env=os.environ | environment
    )


def check_missing(command):
    for missing, environment in [
        ("cuda", {"CUDA_VISIBLE_DEVICES": "-1"}),
        ("cuda:99", {}),
    ]:
        done = attempt(command, missing, **environment)
        assert done.returncode == 1 and done.stdout == "", (command, done)
        assert "cannot open cuda:" in done.stderr, (command, done.stderr)


expected = "cuda:0" if DEVICE == "cuda" else DEVICE
for interface, command in INTERFACES.items():
    done = attempt(command, DEVICE)
    assert done.returncode == 0, (interface, done.stderr)
    if interface == "command":
        assert re.search(f"1 launch on {expected}\\b", done.stderr), done.stderr
        assert "6.0]" in done.stdout
    else:
        assert done.stdout.split() == [expected, "1", "6"], (interface, done.stdout)
    check_missing(command)

data = ["X=[[0.0, 0.0], [1.0, 0.0]]", "y=[0.0, 1.0]", "rounds=1", "depth=1"]
command = ["ingot", "run", EXAMPLES / "boost.ing", "train", *data, "--time", "--device"]
assert re.search(f"launches on {expected}\\b", attempt(command, DEVICE).stderr)
check_missing(command)
if importlib.util.find_spec("sklearn"):
    command = [sys.executable, "-c", BOOSTING]
    name, launches = attempt(command, DEVICE).stdout.split()
    assert name == expected and int(launches) > 10
    check_missing(command)
