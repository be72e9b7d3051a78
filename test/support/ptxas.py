"""Usage: ptxas.py [FILE [OPTION...]]

Assembles PTX from FILE or standard input for the architecture that it names,
unless an option names another, and prints ptxas's report on registers, spills
and stack.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def assemble(ptx: str, *options: str) -> str:
    """Returns ptxas's report, or exits if it rejects `ptx`."""
    target = re.search(r"^\s*\.target\s+(sm_\w+)", ptx, re.MULTILINE)
    if not target:
        sys.exit("the input is not PTX: it has no .target directive")
    ptxas = shutil.which("ptxas")
    if not ptxas:
        sys.exit("ptxas is not on PATH; ./dev test installs it")
    if not any(option.startswith("-arch=") for option in options):
        options += (f"-arch={target[1]}",)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "input.ptx")
        source.write_text(ptx)
        result = subprocess.run(
            [ptxas, "-v", *options, "-o", os.devnull, source],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    if result.returncode != 0:
        sys.exit(result.stdout or f"ptxas failed with status {result.returncode}")
    return result.stdout


def main(path: str = "-", *options: str) -> None:
    ptx = sys.stdin.read() if path == "-" else Path(path).read_text()
    print(assemble(ptx, *options), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
