"""Runs the kernels beside this file, for tests that loop over many inputs."""

import subprocess
from pathlib import Path

import numpy as np

KERNELS = Path(__file__).with_name("kernels.ing")


def start(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["ingot", "run", KERNELS, *arguments, "--device=cpu"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def compute(*arguments: str, result: str = "y") -> np.ndarray:
    process = start(*arguments, "-o", f"{result}=result.npy")
    assert process.returncode == 0, (arguments, process.stderr)
    return np.load("result.npy")


def expect_refusal(message: str, *arguments: str) -> None:
    process = start(*arguments)
    assert process.returncode == 1, (arguments, process)
    assert message in process.stderr, (message, process.stderr)


def expect_same(actual: np.ndarray, expected: np.ndarray) -> None:
    np.testing.assert_array_equal(actual, expected, strict=True)
