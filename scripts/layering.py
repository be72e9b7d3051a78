"""Usage: layering.py FILE... Fails if one includes what its folder may not use.

The rules are those of the table in docs/architecture.md.
"""

import re
import sys
from pathlib import Path

PUBLIC = ("ingot/",)
MLIR = ("llvm/", "mlir/")
COMPILER = (*MLIR, "dialects/", "frontend/", "passes/", "codegen/")
# What each folder may include besides itself and the system's libraries.
ALLOWED = {
    "dialects/": MLIR,
    "frontend/": (*MLIR, "dialects/"),
    "passes/": (*MLIR, "dialects/"),
    "codegen/": (*COMPILER, *PUBLIC, "runtime/"),
    "runtime/include/": PUBLIC,
    "runtime/": PUBLIC,
    "tools/ingot-opt/": COMPILER,
    "tools/ingot/": (*PUBLIC, "tools/io/", "tools/plot/"),
    "tools/io/": PUBLIC,
    "tools/plot/": (*PUBLIC, "tools/io/"),
    "tools/python/": PUBLIC,
}
GOVERNED = (*COMPILER, *PUBLIC, "runtime/", "tools/", "test/", "bench/", "../")
INCLUDE = re.compile(r'\s*#?\s*include\s+["<]([^">]+)')


def find_faults(name: str) -> list[str]:
    folder = next(filter(name.startswith, ALLOWED), None)
    if folder is None:
        is_placed = not name.startswith("tools/")
        return [] if is_placed else [f"{name}: its folder has no rule"]
    return [
        f"{name}:{number}: {folder} may not include {found[1]}"
        for number, line in enumerate(Path(name).read_text().splitlines(), 1)
        if (found := INCLUDE.match(line))
        and found[1].startswith(GOVERNED)
        and not found[1].startswith((folder, *ALLOWED[folder]))
    ]


if __name__ == "__main__":
    sys.exit("\n".join(f for name in sys.argv[1:] for f in find_faults(name)) or None)
