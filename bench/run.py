#!/usr/bin/env python3
"""Checks Ingot's results, then times it beside its peers on one GPU.

Needs NumPy, SciPy, PyTorch and CuPy. Exits with 1 if a case could not run or gave a
wrong result. A missed target is shown in the table, and does not change the status.
"""

import argparse
import json
import re
import sys
import traceback
from pathlib import Path
from typing import Any

import report

ROOT = Path(__file__).resolve().parent.parent
# In an unpacked archive, and in a checkout.
LIBRARIES = [ROOT / "lib" / "libingot.so", ROOT / "build" / "lib" / "libingot.so"]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases",
        nargs="*",
        metavar="case",
        help="a case, or the start of several, such as softmax, descend or awkward "
        "(default: all but the awkward, pattern and boosting cases)",
    )
    parser.add_argument("--all", action="store_true", help="run every case")
    parser.add_argument(
        "--library",
        type=Path,
        default=next(filter(Path.exists, LIBRARIES), LIBRARIES[-1]),
        help="the path of libingot.so (default: %(default)s)",
    )
    parser.add_argument("--device", default="cuda", help="cuda (default) or cuda:N")
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="also write the results to FILE"
    )
    parser.add_argument(
        "--torch-compile",
        action="store_true",
        help="also time torch.compile, which is slow to start",
    )
    parser.add_argument(
        "--matrices",
        type=Path,
        metavar="DIR",
        help="time the product of each .mtx file in DIR, and no case that is not named",
    )
    parser.add_argument("--jax", action="store_true", help="also time jax.jit")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if not re.fullmatch(r"cuda(:\d+)?", options.device):
        parser.error("the peers run on a GPU, so --device must be cuda or cuda:N")

    # Imported here, so that --help works without PyTorch and CuPy.
    try:
        import cupy
        import torch

        from binding import Ingot, IngotError
        from cases import CASES, DEFAULT_CASES, products
        from measure import Bench
    except ImportError as error:
        sys.exit(f"error: the benchmarks need NumPy, SciPy, PyTorch and CuPy: {error}")

    for prefix in options.cases:
        if not any(name.startswith(prefix) for name in CASES):
            parser.error(f"unknown case '{prefix}'; there are {', '.join(CASES)}")
    named = [
        name for name in CASES if options.all or name.startswith(tuple(options.cases))
    ]
    files = products.list_files(options.matrices) if options.matrices else {}
    if options.matrices and not files:
        parser.error(f"{options.matrices} holds no .mtx file")
    selected = {name: CASES[name] for name in named} | files or DEFAULT_CASES

    try:
        ingot = Ingot(options.library, options.device)
    except (OSError, IngotError) as error:
        sys.exit(f"error: {error}")
    bench = Bench(ingot, options.torch_compile, options.jax)
    ordinal = int(options.device.partition(":")[2] or 0)
    torch.cuda.set_device(ordinal)
    cupy.cuda.Device(ordinal).use()

    device = bench.ingot.description()
    versions = f"PyTorch {torch.__version__}, CuPy {cupy.__version__}"
    print(f"{device}; {versions}\n{report.LEGEND}\n\n{report.HEADER}", flush=True)
    records: dict[str, dict[str, Any]] = {}
    for name, case in selected.items():
        torch.manual_seed(0)
        try:
            result = case(bench)
        except Exception as error:
            if not isinstance(error, (AssertionError, IngotError)):
                traceback.print_exc()
            print(f"{name:<17} FAILED: {error}", flush=True)
            records[name] = {"error": str(error)}
        else:
            print(report.format_rows(name, result), flush=True)
            records[name] = report.to_json(result)
        # After each case, so that a run that is cut short keeps what it measured.
        if options.json:
            document = {"device": device, "versions": versions, "cases": records}
            options.json.write_text(json.dumps(document, indent=2) + "\n")
    return int(any("error" in record for record in records.values()))


if __name__ == "__main__":
    sys.exit(main())
