# RUN: %python %s %root %t
# REQUIRES: ingot-opt
"""The manual's commands work, and its sessions print what they show."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

root, scratch = Path(sys.argv[1]), Path(sys.argv[2])
shutil.rmtree(scratch, ignore_errors=True)
shutil.copytree(root / "examples", scratch)
os.chdir(scratch)
Path("examples").symlink_to(".")


def find_blocks(language, page):
    return re.findall(f"(?s)```{language}\n(.*?)```", (root / page).read_text())


def shell(command):
    done = subprocess.run(["sh", "-ec", command], capture_output=True, text=True)
    assert done.returncode == 0, (command, done.stderr)
    return done.stdout


def save(**shapes):
    for name, shape in shapes.items():
        np.save(name, np.random.default_rng(0).random(shape, np.float32))


def run_commands(page):
    text = (root / page).read_text()
    for command in re.findall(r"(?m)^(?:build/bin/)?(ingot .*)", text):
        shell(command.replace("--device cuda", "--device auto"))


save(u=(4, 4), w=5, m=5, v=5, g=5, x=(50, 3), y=50, new=(2, 3))
scipy.io.mmwrite("g.mtx", scipy.sparse.eye_array(4))
scipy.sparse.save_npz("papers.npz", scipy.sparse.eye_array(4, format="csr"))
shutil.copy("lorenz.ing", "model.ing")
Path("double.mlir").write_text(find_blocks("mlir", "docs/memory.md")[0])
for page in ["boosting", "command-line", "memory", "sparse-products"]:
    run_commands(f"docs/{page}.md")
run_commands("README.md")
Path("layer.mlir").write_text(find_blocks("mlir", "docs/mlir.md")[0])
save(x=(3, 2), w=(2, 4), bias=(3, 4))
run_commands("docs/mlir.md")

for page in ["docs/tutorial.md", "docs/walkthrough.md"]:
    for program in find_blocks("ingot", page):
        Path(program.split()[1]).write_text(program)
    for session in find_blocks("console", page):
        for step in re.split(r"(?m)^\$ ", session)[1:]:
            command, _, shown = step.partition("\n")
            parts = (re.escape(part.strip("\n")) for part in shown.split("..."))
            printed = shell(command)
            assert re.fullmatch(".*".join(parts), printed.strip("\n"), re.DOTALL), (
                command,
                printed,
            )
    for snippet in find_blocks("python", page):
        printed = subprocess.check_output([sys.executable, "-c", snippet], text=True)
        assert printed.splitlines() == re.findall(r"print.*  # (.*)", snippet)
