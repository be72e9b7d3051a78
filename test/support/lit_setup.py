"""What the lit suites share: their environment, and one test per device."""

import copy
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import lit.formats
from lit.LitConfig import LitConfig
from lit.Test import Test, TestSuite
from lit.TestingConfig import TestingConfig

ROOT = Path(__file__).resolve().parents[2]


def find_build(lit_config: LitConfig) -> Path:
    named = lit_config.params.get("build") or os.environ.get("INGOT_BUILD_DIR")
    return Path(named or ROOT / "build").resolve()


def set_up_environment(config: TestingConfig, lit_config: LitConfig) -> Path:
    """Puts the built programs and ptxas on PATH. Returns the build folder."""
    build = find_build(lit_config)
    if not (build / "bin").is_dir():
        lit_config.fatal(f"nothing is built in {build}; run ./dev build")

    folders = [build / "bin", config.environment["PATH"]]
    folders += ["/usr/local/cuda/bin", ROOT / ".deps/cuda/bin"]
    config.environment["PATH"] = os.pathsep.join(map(str, folders))
    # No test may touch the user's cache. Those of the cache name their own folders.
    config.environment["INGOT_CACHE_DIR"] = ""
    # Tests run side by side, and the idle threads of these libraries spin.
    config.environment.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        config.environment["CUDA_VISIBLE_DEVICES"] = os.environ["CUDA_VISIBLE_DEVICES"]
    return build


def find_devices(config: TestingConfig, lit_config: LitConfig) -> list[str]:
    """The devices named by -Ddevices=a,b, or else all that this machine has."""
    if named := lit_config.params.get("devices"):
        return named.split(",")
    devices = ["cpu", "sim"]
    if ingot := shutil.which("ingot", path=config.environment["PATH"]):
        listing = subprocess.check_output(
            [ingot, "devices"], env=config.environment, text=True
        )
        rows = [line.split() for line in listing.splitlines()]
        if any(row[0] == "cuda:0" and row[1] != "unavailable:" for row in rows):
            devices.append("cuda")
    return devices


def set_up_sanitizer(config: TestingConfig, lit_config: LitConfig) -> list[str]:
    """What -Dsanitizer=TOOL puts before a command that uses the GPU."""
    if not (tool := lit_config.params.get("sanitizer")):
        return []
    config.available_features.update(["sanitizer", tool])
    config.environment["INGOT_TEST_SANITIZER"] = tool
    if "alone" not in lit_config.params:
        config.environment["INGOT_CUDA_GRAPHS"] = "0"
    # It drops a variable that is empty, and so would turn the user's cache on.
    config.environment["INGOT_CACHE_DIR"] = str(find_build(lit_config) / "test/cache")
    return ["sh", str(ROOT / "test/support/sanitize.sh"), tool]


class DeviceTest(Test):
    """`file@device`: the name gives each run of a file temporary paths of its own."""

    def __init__(self, test: Test, device: str) -> None:
        config = copy.copy(test.config)
        config.available_features = {*config.available_features, f"device-{device}"}
        config.environment = {**config.environment, "INGOT_TEST_DEVICE": device}
        config.substitutions = [("%device", device), *config.substitutions]
        *folders, name = test.path_in_suite
        super().__init__(test.suite, (*folders, f"{name}@{device}"), config)
        self.source_path = test.getSourcePath()

    def getSourcePath(self) -> str:
        return self.source_path


class PerDeviceShTest(lit.formats.ShTest):
    """lit's shell tests, with those under `folder` run once for each device."""

    def __init__(self, folder: str, devices: Sequence[str]) -> None:
        super().__init__()
        self.folder = folder
        self.devices = devices

    def getTestsForPath(
        self,
        suite: TestSuite,
        path_in_suite: tuple[str, ...],
        lit_config: LitConfig,
        config: TestingConfig,
    ) -> Iterator[Test]:
        for test in super().getTestsForPath(suite, path_in_suite, lit_config, config):
            if path_in_suite[0] == self.folder:
                yield from (DeviceTest(test, device) for device in self.devices)
            else:
                yield test
