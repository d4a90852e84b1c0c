"""usage: main.py PROGRAM [PATTERN]. Runs this folder's tests of the program, reporting in TAP."""

import os
import sys
import unittest
from pathlib import Path


def cases(suite):
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]


def run(case, number):
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    for _, trace in result.failures + result.errors:
        print("".join(f"# {line}\n" for line in trace.splitlines()), end="")
    verdict = "ok" if result.wasSuccessful() else "not ok"
    skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
    print(f"{verdict} {number} - {case.id()}{skip}", flush=True)
    return result.wasSuccessful()


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    os.environ["MILLRACE_PROGRAM"] = str(Path(sys.argv[1]).resolve())
    pattern = sys.argv[2] if len(sys.argv) > 2 else "test_*.py"
    found = list(cases(unittest.defaultTestLoader.discover(str(Path(__file__).parent), pattern)))
    print(f"1..{len(found)}")
    results = [run(case, number) for number, case in enumerate(found, 1)]
    sys.exit(not all(results))
