# RUN: %python %s
"""Random kernels against NumPy. Each seed gives one; those that fail are shrunk.

To search at length, with `ingot` on PATH:

  PYTHONPATH=test/support INGOT_TEST_DEVICE=sim python test/e2e/random-programs.py 1000 5000
"""

import argparse
import re
import sys
import time

import numpy as np
from harness import DEVICE, run
from numpy_reference import Unsuitable
from random_programs import generate, shrink

DEFAULT_COUNTS = {"cpu": 180, "sim": 30, "cuda": 40}
SHRINK_SECONDS = 10


def find_fault(program):
    """What is wrong with Ingot's results, as a kind and its details; or None."""
    reference = program.interpret()
    try:
        results = run(program.source(), **program.inputs())
    except AssertionError as error:
        message = str(error).partition(" gave ")[2]
        return re.sub(r"/\S+|\d+", "", message.partition("\n")[0]), message
    for name, found in results.items():
        expected = reference.values[name]
        if (found.dtype, found.shape) != (expected.dtype, expected.shape):
            types = [f"{x.dtype}{list(x.shape)}" for x in (found, expected)]
            return "type", f"{name} is {types[0]}, not {types[1]}"
        errors = abs(found.astype(np.float64) - expected)
        wrong = np.argwhere(~(errors <= reference.tolerances.get(name, 0)))
        if len(wrong):
            first = tuple(wrong[0].tolist())
            return "value", (
                f"{name}{list(first)} is {found[first]}, not {expected[first]}; "
                f"{len(wrong)} of {found.size} are wrong"
            )
    return None


def minimise(program, kind):
    deadline = time.monotonic() + SHRINK_SECONDS

    def still_fails(candidate):
        try:
            fault = time.monotonic() < deadline and find_fault(candidate)
        except Unsuitable:
            return False
        return bool(fault) and fault[0] == kind

    return shrink(program, still_fails)


parser = argparse.ArgumentParser(description="Checks random kernels against NumPy.")
parser.add_argument("seed", type=int, nargs="?", default=0, help="the first seed")
parser.add_argument("count", type=int, nargs="?", default=DEFAULT_COUNTS[DEVICE])
options = parser.parse_args()

failures = 0
for seed in range(options.seed, options.seed + options.count):
    program = generate(seed)
    if fault := find_fault(program):
        failures += 1
        program = minimise(program, fault[0])
        _, details = find_fault(program) or fault
        print(f"Seed {seed} on {DEVICE}: {details}\n{program}", flush=True)
print(f"{failures} of {options.count} programs failed")
sys.exit(failures > 0)
