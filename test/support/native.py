"""Builds programs against the public headers and the built libraries."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INPUTS = ROOT / "test" / "e2e" / "Inputs" / "native"
LIBRARIES = Path(shutil.which("ingot")).parents[1] / "lib"
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
COMPILERS = {
    ".c": (["cc", "clang-22", "clang"], ["-std=c99", *STRICT]),
    ".cpp": (["c++", "clang++-22", "clang++"], ["-std=c++20", *STRICT]),
    ".cu": (["nvcc"], ["-std=c++20", "-arch=native", "-lcuda"]),
}


def build(source, folder, library, *more):
    """The path of the program. `library` is "ingot" or "ingot-runtime"."""
    names, options = COMPILERS[source.suffix]
    program = Path(folder) / f"{source.name}.out"
    command = [
        next(filter(shutil.which, names)),
        source,
        *more,
        *options,
        "-o",
        program,
    ]
    command += [f"-I{ROOT}/runtime/include", f"-I{folder}", f"-L{LIBRARIES}"]
    command += [f"-l{library}", "-lm", "-Xlinker", f"-rpath={LIBRARIES}"]
    subprocess.run(command, check=True)
    return program


def compile_object(source, path, *words):
    """For every device."""
    command = ["ingot", "compile", source, *words, "--arch", "sm_75,sm_90,cpu,sim"]
    subprocess.run([*command, "-o", path], check=True)
    return path
