#!/usr/bin/env python3
"""How compile time grows with a program. Needs `ingot` on PATH.

Usage: compile_time.py [DEVICE]. It prints the seconds that a first call compiles for.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial


def repeat(statement: str, count: int) -> str:
    lines = "\n".join(statement.format(i=i) for i in range(count))
    return f"kernel k(b, out a) {{\na = b\n{lines}\n}}"


def react(method: str, species: int) -> str:
    """Twice as many reactions as species, each of two that give a third."""
    draw = random.Random(1)
    reactions = [draw.sample(range(species), 3) for _ in range(2 * species)]
    lines = [f"state c{i} = {1 / (i + 1)}" for i in range(species)]
    for j, (a, b, _) in enumerate(reactions):
        lines.append(f"let r{j} = rate * {draw.random()} * c{a} * c{b}")
    for i in range(species):
        terms = (
            f" {'+' if i == reaction[2] else '-'} r{j}"
            for j, reaction in enumerate(reactions)
            if i in reaction
        )
        lines.append(f"c{i}' = 0{''.join(terms)}")
    solve = f'solve(m(rate = b[:2]), 0, 0.01, method = "{method}")'
    model = "\n".join(["ode m {", "param rate", *lines, "}"])
    return f"{model}\nkernel k(b, out a) {{ a = {solve}.final.c0 }}"


PROGRAMS: dict[str, tuple[Callable[[int], str], int]] = {
    "arithmetic": (partial(repeat, "a = a * b + {i}"), 100),
    "sines": (partial(repeat, "a = sin(a) + {i}"), 100),
    "assignments to parts": (partial(repeat, "a[{i}:] += b[{i}:]"), 100),
    "dependent reductions": (partial(repeat, "a -= mean(a * {i})"), 100),
    "branches": (partial(repeat, "if sum(a) > {i} {{ a *= 0.9 }}"), 100),
    "species, tsit5": (partial(react, "tsit5"), 20),
    "species, rodas5p": (partial(react, "rodas5p"), 20),
}


def time_compiling(source: str, device: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "program.ing")
        with open(path, "w") as file:
            file.write(source)
        done = subprocess.run(
            ["ingot", "run", path, "b=rand(1, 2000)", "--time", "--device", device],
            env=os.environ | {"INGOT_CACHE_DIR": ""},
            capture_output=True,
            text=True,
            check=True,
        )
    return float(re.findall(r"compile +([\d.]+) ms", done.stderr)[0]) / 1e3


if __name__ == "__main__":
    device = sys.argv[1] if sys.argv[1:] else "auto"
    for name, (make, size) in PROGRAMS.items():
        times = (
            f"{n}: {time_compiling(make(n), device):.2f} s" for n in (size, 10 * size)
        )
        print(f"{name:<22}", *times, sep="   ", flush=True)
