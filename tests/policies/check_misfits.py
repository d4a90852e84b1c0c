"""Check that each case of misfits.cpp compiles when it fits, and says why when it does not."""

import re
import subprocess
import sys
from pathlib import Path

CASES = Path(__file__).resolve().with_name("misfits.cpp")
COMPILER = ["g++", "-std=c++20", "-fsyntax-only", "-w", "-ftrack-macro-expansion=0"]
COMPILER += ["-fno-diagnostics-show-caret", f"-I{CASES.parents[2] / 'include'}", str(CASES)]


def expected_errors():
    """The line of each case, with the words of the comment above it."""
    lines = enumerate(CASES.read_text().splitlines(), start=1)
    return {at + 1: line.partition("// error: ")[2] for at, line in lines if "// error: " in line}


def errors_by_case(output, cases):
    """g++ names the line that led to an error before the error itself."""
    errors = {case: [] for case in cases}
    current = []
    for line in output.splitlines():
        if place := re.match(rf"{re.escape(str(CASES))}:(\d+):", line):
            current = errors.get(int(place[1]), current)
        if " error: " in line:
            current.append(line.partition(" error: ")[2])
    return errors


def main():
    if subprocess.run(COMPILER, check=False).returncode != 0:
        sys.exit("misfits: the cases must compile when they fit")
    expected = expected_errors()
    output = subprocess.run([*COMPILER, "-DMISFITS"], capture_output=True, text=True, check=False)
    problems = [
        f"{CASES}:{case}: expected one error, with '{expected[case]}', but got {errors}"
        for case, errors in errors_by_case(output.stderr, expected).items()
        if len(errors) != 1 or expected[case] not in errors[0]
    ]
    print(*problems, f"misfits: {len(expected)} checked, {len(problems)} problems", sep="\n")
    return int(bool(problems) or not expected)


if __name__ == "__main__":
    sys.exit(main())
