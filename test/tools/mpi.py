# RUN: %python %s %root %t
# The archive of ./dev pack leaves out what needs MPI too.
# REQUIRES: ingot-opt
"""The example gives each trajectory the same bits on any number of ranks."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import run

examples, scratch = Path(sys.argv[1], "examples"), sys.argv[2]
COUNT = 1001
# Open MPI would otherwise refuse root, and more ranks than cores.
ALLOW = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "HOME": str(Path(scratch).parent),
}
expected = run(examples / "lorenz.ing", rho=21 * np.arange(COUNT) / COUNT)["z"]
results = []
for ranks in (1, 2, 3):
    command = ["mpirun", "--oversubscribe", "-n", str(ranks), "ingot-mpi-ensemble"]
    printed = subprocess.check_output(
        [*command, "cpu", str(COUNT), scratch], env=os.environ | ALLOW, text=True
    )
    figures = re.fullmatch(r"mean (.*), spread (.*), failed 0\n", printed).groups()
    np.testing.assert_allclose(
        np.float64(figures), [expected.mean(), expected.std()], 1e-5
    )
    results.append(np.fromfile(scratch))
    np.testing.assert_array_equal(results[-1], results[0])
np.testing.assert_allclose(results[0], expected, rtol=1e-5, atol=1e-9)
