"""Configures lit for the GoogleTest programs: bin/*-tests in the build folder."""

import sys
from pathlib import Path

import lit.formats

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "support"))

import lit_setup

build = lit_setup.set_up_environment(config, lit_config)

config.name = "Ingot-Unit"
sanitizer = lit_setup.set_up_sanitizer(config, lit_config)
config.test_format = lit.formats.GoogleTest(".", "-tests", run_under=sanitizer)
if sanitizer:
    # The tests of leaks would measure the sanitizer's memory.
    config.environment["GTEST_FILTER"] = (
        "Flowchart*/cuda:Lockstep*/cuda-Leaks.*"
        if "alone" in lit_config.params
        else "*/cuda:Cuda*:Gemm*:Cublas*-Leaks.*:Lockstep*"
    )
if "racecheck" in config.available_features:
    # It loses track of launches that come from several threads. The tests of streams
    # would take it minutes, over kernels with no shared memory for it to watch.
    config.environment["GTEST_FILTER"] += ":*Thread*:CudaTest.*"
config.test_source_root = str(build / "bin")
config.test_exec_root = str(build)
