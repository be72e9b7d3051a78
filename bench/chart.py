#!/usr/bin/env python3
"""Usage: chart.py RESULTS.json CHART.svg

Draws what `run.py --all --jax --torch-compile --json` wrote: each case's ratio to its
fastest peer, in a row for each kind of work. Needs Matplotlib.
"""

import json
import sys
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Each row, and how the names of its cases start. A case goes in the first that fits.
ROWS = {
    "First calls": ("first_",),
    "Warm calls, many tensors": ("call_", "adam_many"),
    "Large dense arrays": (
        *("affine", "transpose", "softmax", "column", "distance", "logistic", "adam"),
    ),
    "Awkward shapes": ("awkward",),
    "Gathers, scatters, scans": ("pattern",),
    "Sparse updates": ("descend_c",),
    "Sparse elementwise": ("sparse_blend", "sparse_square", "sparse_scale"),
    "Sparse transposition": ("sparse_transpose_",),
    "Sparse with dense": ("sparse_",),
    "Sparse by sparse": ("product",),
    "Ensembles, against CUDA": ("lorenz_", "kepler"),
    "Models, against diffrax": ("rober", "linear", "gray", "lorenz96"),
}
# These bound a time, and do not do the work.
BOUNDS = ("device copy", "bare launch", "that plus 1 us", "limit", "allowed", "a fill")


def collect_ratios(cases: dict[str, Any]) -> dict[str, list[float]]:
    ratios: dict[str, list[float]] = {row: [] for row in ROWS}
    for name, case in cases.items():
        row = next((row for row in ROWS if name.startswith(ROWS[row])), None)
        own = [p["ratio"] for p in case.get("peers", []) if p["name"] not in BOUNDS]
        if row and own:
            ratios[row].append(min(own))
    return ratios


def draw(ratios: dict[str, list[float]], path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ingot"})
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for row, each in ratios.items():
        axes.semilogx(each, [row] * len(each), "o", color="C0", alpha=0.6)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set(xlabel="the fastest peer's time over Ingot's")
    axes.grid(alpha=0.3)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    results = json.loads(Path(sys.argv[1]).read_text())
    draw(collect_ratios(results["cases"]), Path(sys.argv[2]))
