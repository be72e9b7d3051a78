# RUN: %python %s
"""The GPU's tests share a process. No command may see what an earlier one did."""

import subprocess

from harness import EXAMPLES
from repeater import Repeater

run = ["ingot", "run", str(EXAMPLES / "descend.ing"), "--device", "cpu"]
values = ["U=ones((2, 3))", "G=ones((2, 3))"]
commands = [
    ([*run, *values, "lr=0.25"], 0),
    ([*run, "U=ones((2, 3))", "G=ones((2, 4))"], 1),
    ([*run, "--no-such-option"], 2),
    ([*run, *values, "--memory-limit=1"], 1),
    ([*run, *values], 0),
]
repeater = Repeater("cpu")
for command, status in commands:
    alone = subprocess.run(command, capture_output=True, text=True, check=False)
    shared = repeater.run(command)
    assert shared.returncode == status, shared
    assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr), shared
