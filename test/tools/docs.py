# RUN: %python %s %root %t
# The archive of ./dev pack has neither ingot-opt nor the headers.
# REQUIRES: ingot-opt
"""The programs in the manual compile, and those that embed Ingot print what they say."""

import importlib.util
import re
import shutil
import subprocess
import sys
from pathlib import Path

root, scratch = Path(sys.argv[1]), Path(sys.argv[2])
scratch.mkdir(exist_ok=True)
manual = "\n".join(p.read_text() for p in [root / "README.md", *root.glob("docs/*.md")])

programs = re.findall(r"```ingot\n(.*?)```", manual, re.DOTALL)
assert len(programs) >= 3
for text in programs:
    (scratch / "page.ing").write_text(text)
    subprocess.run(["ingot", "check", scratch / "page.ing"], check=True)

modules = re.findall(
    r"```mlir\n(.*?)```", (root / "docs/mlir.md").read_text(), re.DOTALL
)
(scratch / "page.mlir").write_text(modules[0])
subprocess.run(["ingot", "check", scratch / "page.mlir"], check=True)


def find_blocks(language, page):
    text = (root / "docs" / page).read_text()
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def call(*command, **options):
    return subprocess.check_output(command, text=True, **options)


prefix = scratch / "prefix"
build = Path(shutil.which("ingot")).parents[1]
call("cmake", "--install", build, "--prefix", prefix)
for page, language in [("embedding.md", "cpp"), ("ahead-of-time.md", "c")]:
    (snippet,), (project,) = find_blocks(language, page), find_blocks("cmake", page)
    folder = scratch / language
    folder.mkdir(exist_ok=True)
    (folder / f"main.{language}").write_text(snippet)
    (folder / "scale.ing").write_text("".join(find_blocks("ingot", page)))
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(App)\n" + project
    )
    call("cmake", "-GNinja", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    call("ninja", cwd=folder)
    promised = re.search(r"// ([-\d ]+)\n", snippet)[1]
    assert call(folder / "app", "cpu").split() == promised.split(), page
    for command in find_blocks("sh", page):
        call("sh", "-ec", command, cwd=folder)
shutil.rmtree(prefix)

for snippet in find_blocks("python", "python.md") + find_blocks(
    "python", "boosting.md"
):
    if "torch" not in snippet or importlib.util.find_spec("torch"):
        promised = re.findall(r"print.*  # (.*)", snippet)
        assert call(sys.executable, "-c", snippet).splitlines() == promised
