"""Usage: run_tests.py [LIT OPTION...] [PATH...]

Runs lit, on every test unless paths name some, and ends with a line of totals.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
PASSED = ("PASS", "FLAKYPASS", "XFAIL")
SKIPPED = ("SKIPPED", "UNSUPPORTED")


def names_tests(argument: str) -> bool:
    path = Path(argument).resolve()
    return path.is_relative_to(TESTS) and path.exists()


def run_lit(arguments: list[str]) -> tuple[int, dict[str, str]]:
    """Returns the exit status, and the result of each test."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        lit = [sys.executable, "-c", "import lit.main; lit.main.main()"]
        status = subprocess.call([*lit, "-sv", "-o", str(report), *arguments])
        tests = json.loads(report.read_text())["tests"] if report.exists() else []
    return status, {t["name"]: t["code"] for t in tests if t["code"] != "EXCLUDED"}


def main(arguments: list[str]) -> int:
    if not any(map(names_tests, arguments)):
        arguments = [*arguments, str(TESTS)]
    status, results = run_lit(arguments)
    if not results:
        return status
    if {"-Dsanitizer=memcheck", "-Dsanitizer=initcheck"} & set(arguments):
        # These break a graph's loop if another process is using the GPU. racecheck may
        # crash or hang on one even if not.
        options = ["-Dalone", "-j1", "--no-gtest-sharding", "--allow-empty-runs"]
        last, alone = run_lit([*arguments, *options])
        status = status or last
        results |= {f"{n}, alone": c for n, c in alone.items() if c not in SKIPPED}
    codes = Counter(results.values())
    passed = sum(codes[code] for code in PASSED)
    skipped = sum(codes[code] for code in SKIPPED)
    failed = codes.total() - passed - skipped
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
