"""Writes functions of upstream MLIR around a body, and runs them."""

import json
import re

import harness
import numpy as np


def expand(text):
    """Spells out `<?x4xf32>` as a tensor type, and `{(i, j) -> (j)}` as a map."""
    text = re.sub(
        r"(?<![\w>])<((?:[?\d]+x)*(?:b?f\d+|i\d+|index))>", r"tensor<\1>", text
    )
    return re.sub(r"\{(\([\w, ]*\) -> \([^{}]*\))\}", r"affine_map<\1>", text)


def function(arguments, body, **results):
    """`results` gives the type of each value that is returned."""
    types = ", ".join(results.values())
    values = ", ".join(f"%{name}" for name in results)
    return expand(
        f"func.func @test({arguments}) -> ({types}) {{\n"
        "%c0 = arith.constant 0 : index\n"
        "%c1 = arith.constant 1 : index\n"
        f"%zero = arith.constant 0.0 : f32\n{body}\n"
        f"return {values} : {types}\n}}\n"
    )


def generic(loops, ins, outs, body):
    """A `linalg.generic`, whose upper-case loops are reductions. An operand is
    `%name[index] : <type>`, and its element in the body is `%name_`."""
    parts = [re.fullmatch(r"(%\w+)\[(.*)\] : (<.*?(\w+?)>)", x) for x in ins + outs]
    maps = ", ".join(f"{{({', '.join(loops)}) -> ({p[2]})}}" for p in parts)
    kinds = ", ".join('"reduction"' if x.isupper() else '"parallel"' for x in loops)
    scalars = [re.search(r"(b?f\d+|i\d+|index)>", p[3])[1] for p in parts]
    elements = ", ".join(f"{p[1]}_: {t}" for p, t in zip(parts, scalars, strict=True))

    def listed(group):
        return f"{', '.join(p[1] for p in group)} : {', '.join(p[3] for p in group)}"

    inputs = f"ins({listed(parts[: len(ins)])})" if ins else ""
    written = parts[len(ins) :]
    return (
        f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n"
        f"{inputs} outs({listed(written)}) {{\n^bb0({elements}):\n{body}\n}}"
        f" -> ({', '.join(p[3] for p in written)})"
    )


def _name(arguments):
    return {f"arg{i}": value for i, value in enumerate(arguments)}


def check(source, arguments, *expected, launches=None, atol=0.0):
    """Runs `source`, and compares each of its results."""
    results = harness.run(source, **_name(arguments))
    for got, wanted in zip(results.values(), expected, strict=True):
        harness.same(got, np.asarray(wanted), source, atol=atol)
    assert launches in (None, results.launches), (results.launches, source)


def fails(source, arguments, message):
    harness.fails(source, message, **_name(arguments))


def calls_cublas(source, arguments):
    """Whether it does so once, or would if this machine had cuBLAS."""
    words = ["--json", "--arch", "sm_90"]
    report = json.loads(harness.ingot("explain", source, *words, **_name(arguments)))
    return report["large_products"] != "cuBLAS" or report["cublas_calls"] == 1


def is_reordered(source):
    """Whether the reductions of `source` run in parallel."""
    return "scf.for" not in harness.ingot("compile", source, "--emit", "ir")
