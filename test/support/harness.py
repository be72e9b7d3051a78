"""Runs kernels through the `ingot` command, on files that NumPy and SciPy write.

The device is the one that lit is testing. On `sim`, each kernel is also compiled
to PTX, which ptxas checks.
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse
from repeater import Repeater

DEVICE = os.environ.get("INGOT_TEST_DEVICE", "cpu")
SANITIZER = os.environ.get("INGOT_TEST_SANITIZER")
# Where device code runs tens of times slower, tests leave out their large cases.
IS_SLOW = DEVICE == "sim" or SANITIZER is not None
# Racecheck takes minutes over a long solve, whose steps all meet the same hazards.
# Such solves multiply their tolerances by this, and so do the checks of them.
SLACK = 1e4 if SANITIZER == "racecheck" else 1
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
_GPU = Repeater("cuda")


class Results(dict):
    """A call's outputs by name, the number of its launches, and its messages."""

    launches = 0
    messages = ""


def _save(folder, name, value):
    if scipy.sparse.issparse(value):
        path = folder / f"{name}.npz"
        scipy.sparse.save_npz(path, value)
    elif isinstance(value, (np.ndarray, np.generic)):
        path = folder / f"{name}.npy"
        np.save(path, value)
    else:
        return str(value).lower() if isinstance(value, bool) else str(value)
    return str(path)


def _load(path):
    if path.suffix == ".npy":
        return np.load(path)
    with np.load(path) as members:
        if len(members) == 1:
            return members[members.files[0]]
    return scipy.sparse.load_npz(path)


def _words(folder, source, inputs):
    if not isinstance(source, Path):
        path = folder / ("test.mlir" if "func.func" in source else "test.ing")
        path.write_text(source)
        source = path
    return [str(source)] + [
        f"{name}={_save(folder, name, value)}" for name, value in inputs.items()
    ]


def attempt(*command, stdin=None):
    """Runs a command, and captures its text."""
    if DEVICE == "cuda" and command[0] == "ingot":
        return _GPU.run(command)
    return subprocess.run(
        command, capture_output=True, text=True, input=stdin, check=False
    )


def _execute(*command, status=0, stdin=None):
    done = attempt(*command, stdin=stdin)
    assert done.returncode == status, f"{command} gave {done.returncode}: {done.stderr}"
    return done


@functools.cache
def assemble(ptx, *options):
    """What `ptxas -v` reports. Calls that differ only in their data have one PTX."""
    script = str(Path(__file__).with_name("ptxas.py"))
    return _execute(sys.executable, script, "-", *options, stdin=ptx).stdout


def ingot(command, source, *options, **inputs):
    """The standard output of `ingot compile` or `ingot explain`."""
    with tempfile.TemporaryDirectory() as name:
        words = _words(Path(name), source, inputs)
        return _execute("ingot", command, *words, *options).stdout


def run(source, /, *options, **inputs):
    """Runs the one kernel of `source`, a path or text."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        words = [*_words(folder, source, inputs), *options]
        text = Path(words[0]).read_text()
        if "func.func" in text and "host.parameters" not in text:
            text = _execute("ingot", "compile", *words, "--emit", "ir").stdout
        header = text[re.search(r"kernel \w+\(|host.parameters", text).start() :]
        names = re.findall(r'\b(?:in)?out "?(\w+)', header.split("{")[0])
        may_be_sparse = re.search(r"\b(csr|csc|coo)\b", text) or any(
            map(scipy.sparse.issparse, inputs.values())
        )
        suffix = "npz" if may_be_sparse else "npy"
        writes = [f"-o{name}={folder}/new-{name}.{suffix}" for name in names]
        done = _execute("ingot", "run", *words, *writes, "--device", DEVICE, "--time")
        if DEVICE == "sim":
            words = [word for word in words if not word.startswith("--memory-limit=")]
            ptx = _execute("ingot", "compile", *words, "--arch", "sm_90").stdout
            # This checks its types and what its target has, and makes no code.
            assemble(ptx, "-arch=compute_90")
        results = Results({n: _load(folder / f"new-{n}.{suffix}") for n in names})
        results.launches = int(re.search(r"(\d+) launch", done.stderr)[1])
        results.messages = done.stderr
        return results


def evaluate(expressions, prelude="", opening="", /, **inputs):
    """The value of each expression of `inputs`, all from one kernel, which comes after
    `prelude` and starts with `opening`."""
    names = [f"result{i}" for i in range(len(expressions))]
    parameters = ", ".join([*inputs, *(f"out {name}" for name in names)])
    body = "\n".join(f"{n} = {e}" for n, e in zip(names, expressions, strict=True))
    results = run(
        f"{prelude}\nkernel test({parameters}) {{\n{opening}\n{body}\n}}", **inputs
    )
    return [results[name] for name in names]


def solve_fields(models, call, fields, /, **inputs):
    """Some fields, such as "final.x status", of one `solve(call)`."""
    expressions = [f"sol.{field}" for field in fields.split()]
    return evaluate(expressions, models, f"let sol = solve({call})", **inputs)


def check(expressions, ulps=0, /, **inputs):
    """Checks expressions that NumPy reads as Ingot does."""
    names = vars(np) | {"norm": np.linalg.norm, "true": True}
    for text, got in zip(expressions, evaluate(expressions, **inputs), strict=True):
        label = f"{text} {[(np.shape(x), np.result_type(x)) for x in inputs.values()]}"
        same(got, eval(text, names, inputs), label, ulps=ulps, atol=1e-300)


def variants(source, /, **inputs):
    """The names of the variants that a GPU would run."""
    report = json.loads(ingot("explain", source, "--json", "--arch", "sm_90", **inputs))
    listed = [variant for launch in report["details"] for variant in launch["variants"]]
    return [variant["name"].split()[0] for variant in listed if "chosen" in variant]


def fails(source, message, /, *options, **inputs):
    """Checks that the call ends with status 1 and an error that holds `message`."""
    with tempfile.TemporaryDirectory() as name:
        words = [*_words(Path(name), source, inputs), *options]
        done = _execute("ingot", "run", *words, "--device", DEVICE, status=1)
    assert message in done.stderr, done.stderr


def added(h, index, values):
    """What `h[index] += values` gives in Ingot."""
    h = h.copy()
    np.add.at(h, index, values)
    return h


def same(actual, expected, label="", *, ulps=0, atol=0.0):
    """Checks type, shape and values. Floats may be `ulps` units in the last
    place apart; with none allowed, the signs of zeros must agree too."""
    expected = np.asarray(expected)
    assert actual.dtype == expected.dtype, (label, actual.dtype, expected.dtype)
    assert actual.shape == expected.shape, (label, actual.shape, expected.shape)
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, err_msg=label)
        return
    info = np.finfo(expected.dtype)
    np.testing.assert_allclose(
        actual.astype(np.float64),
        expected.astype(np.float64),
        rtol=ulps * float(info.eps),
        atol=atol + ulps * float(info.smallest_subnormal),
        err_msg=label,
    )
    if ulps == 0 and atol == 0:
        zeros = expected == 0
        np.testing.assert_array_equal(
            np.signbit(actual[zeros]), np.signbit(expected[zeros]), err_msg=label
        )


def same_entries(actual, values, present, label="", *, ulps=0, zero_signs=True):
    """Checks that a sparse matrix is canonical, and has `values` just where `present`."""
    values, present = np.asarray(values), np.asarray(present, bool)
    assert scipy.sparse.issparse(actual) and actual.shape == values.shape, label
    if actual.format == "csc":
        actual, values, present = actual.T, values.T, present.T
    listed = actual.tocoo()
    np.testing.assert_array_equal(listed.coords, present.nonzero(), err_msg=label)
    same(
        listed.data, values[present], label, ulps=ulps, atol=0 if zero_signs else 1e-300
    )
