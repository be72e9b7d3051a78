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


def main(arguments: list[str]) -> int:
    if not any(map(names_tests, arguments)):
        arguments = [*arguments, str(TESTS)]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        lit = [sys.executable, "-c", "import lit.main; lit.main.main()"]
        status = subprocess.call([*lit, "-sv", "-o", str(report), *arguments])
        if not report.exists():
            return status
        codes = Counter(t["code"] for t in json.loads(report.read_text())["tests"])
    del codes["EXCLUDED"]
    passed = sum(codes[code] for code in PASSED)
    skipped = sum(codes[code] for code in SKIPPED)
    failed = codes.total() - passed - skipped
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
