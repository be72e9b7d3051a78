"""Configures lit for the tests that are scripts.

Run them with `./dev test [PATH...]`, or `lit [-Dbuild=DIR] test/...`. Beside
lit's own substitutions, a test may use:

  %python    Python with NumPy, SciPy and the modules of test/support
  %exit-N    runs the command after it, and fails unless its status is N
  %ptxas     assembles PTX from a file or standard input, and prints the report
  %device    under e2e/, which runs once per device: cpu, sim or cuda
  %root, %examples, %docs

The features are device-cpu, device-sim or device-cuda under e2e/, has-gpu or
no-gpu; ingot-opt, which the archive of `./dev pack` leaves out; and each of nvcc,
torch, cupy, jax and sklearn that is installed. -Dcorpus=DIR
adds the feature corpus, and %corpus for that folder. -Dsanitizer=TOOL runs %python
under that tool of compute-sanitizer, and adds the features sanitizer and TOOL. The host
then steers loops, unless -Dalone is given, which runs only what requires graph-loops.
"""

import importlib.util
import os
import shlex
import shutil
import sys
from pathlib import Path

tests = Path(__file__).resolve().parent
support = tests / "support"
sys.path.insert(0, str(support))

import lit_setup

build = lit_setup.set_up_environment(config, lit_config)
devices = lit_setup.find_devices(config, lit_config)
sanitizer = lit_setup.set_up_sanitizer(config, lit_config)

config.name = "Ingot"
config.test_format = lit_setup.PerDeviceShTest("e2e", devices)
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
config.suffixes = [".ing", ".mlir", ".test", ".py"]
# unit/ is a suite of its own, which also runs the programs built from api/.
config.excludes = ["fuzz", "Inputs", "__pycache__", "api", "lit.cfg.py", "support"]
config.available_features.add("has-gpu" if "cuda" in devices else "no-gpu")
if "alone" in lit_config.params:
    config.limit_to_features = {"graph-loops"}
config.available_features.add("graph-loops")
if (build / "bin" / "ingot-opt").exists():
    config.available_features.add("ingot-opt")

config.available_features.update(
    filter(importlib.util.find_spec, ["torch", "cupy", "jax", "sklearn"])
)
if shutil.which("nvcc", path=config.environment["PATH"]):
    config.available_features.add("nvcc")

config.environment["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(support), str(build / "python"), os.environ.get("PYTHONPATH")])
)


def quote(*words):
    return shlex.join(str(word) for word in words)


config.substitutions += [
    ("%python", quote(*sanitizer, sys.executable)),
    ("%exit-", quote("sh", support / "expect-exit.sh") + " "),
    ("%ptxas", quote(sys.executable, support / "ptxas.py")),
    ("%root", quote(tests.parent)),
    ("%examples", quote(tests.parent / "examples")),
    ("%docs", quote(tests.parent / "docs")),
]

if corpus := lit_config.params.get("corpus"):
    if not Path(corpus).is_dir():
        lit_config.fatal(f"-Dcorpus takes a folder, not {corpus}")
    config.available_features.add("corpus")
    config.substitutions.append(("%corpus", quote(Path(corpus).resolve())))
