"""Run the linters on the whole checkout, or on the files under the given paths."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GENERATED = "single_include/millrace.hpp"


def checkout_files(paths: list[str]) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return [name for name in names if name != GENERATED and (ROOT / name).exists()]


def translation_units(sources: list[str]) -> list[Path]:
    """The build's translation units that hold any of the sources, directly or as a unity file."""
    wanted = {ROOT / source for source in sources}
    units = set()
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        unit = Path(entry["directory"], entry["file"]).resolve()
        members = re.findall(r"#include\s*<(.*\.cpp)>", unit.read_text())
        if wanted & {unit, *((unit.parent / member).resolve() for member in members)}:
            units.add(unit)
    return sorted(units)


def commands(files: list[str]) -> list[list[str]]:
    cpp = [name for name in files if name.endswith((".cpp", ".hpp", ".inl"))]
    python = [name for name in files if name.endswith(".py")]
    typed = [name for name in python if not name.startswith("tests/")]
    tidy = ["clang-tidy-16", "-p=build", "--quiet", "--config-file=.clang-tidy"]
    # Compiler warnings are the compiler's to report, and g++'s flags mean more to clang.
    tidy += ["--header-filter=(include/millrace|tests|examples|bench)/", "--extra-arg=-w"]
    on_files = [
        (["clang-format-16", "--dry-run", "--Werror"], cpp),
        ([".tools/bin/ruff", "check", "--quiet"], python),
        ([".tools/bin/ruff", "format", "--diff", "--quiet"], python),
        ([".tools/bin/mypy", "--no-error-summary"], typed),
    ]
    return [tool + names for tool, names in on_files if names] + [
        [*tidy, str(unit)] for unit in translation_units(cpp)
    ]


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(f"{command[0]} failed:\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, commands(checkout_files(sys.argv[1:]))))
    print(f"lint: {sum(results)} of {len(results)} checks are clean")
    sys.exit(not all(results))
