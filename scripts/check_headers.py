"""Check that each folder includes only those above it, and that each header compiles alone."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LIBRARY = Path(__file__).resolve().parent.parent / "include/millrace"
FOLDERS = ["core", "copy", "record", "image", "cache", "formats", "dataset", "load", "conv", "net"]
# These two stand on the first two alone, so that inference needs none of the data side.
ALLOWED = {folder: set(FOLDERS[: index + 1]) for index, folder in enumerate(FOLDERS)} | {
    "conv": {"core", "copy", "conv"},
    "net": {"core", "copy", "conv", "net"},
    "millrace": set(FOLDERS),
}
OPT_IN_FOLDERS = {"onnx": "net", "turbo_decoder": "image"}


def folder_of(relative: Path) -> str:
    name = Path(relative.parts[0]).stem
    return OPT_IN_FOLDERS.get(name, name)


def wrong_includes(source: Path) -> list[str]:
    relative = source.relative_to(LIBRARY)
    included = re.findall(r'^#.*["<]millrace/([^">]+)[">]', source.read_text(), re.MULTILINE)
    return [
        f"{relative} may not include {name}"
        for name in included
        if folder_of(Path(name)) not in ALLOWED[folder_of(relative)]
    ]


def compile_errors(header: Path) -> list[str]:
    command = ["g++", "-std=c++20", "-fsyntax-only", f"-I{LIBRARY.parent}", "-xc++", str(header)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return [f"{header} does not compile alone:\n{result.stderr}"] if result.returncode else []


if __name__ == "__main__":
    headers = sorted(LIBRARY.rglob("*.hpp"))
    found = [wrong_includes(source) for source in [*headers, *LIBRARY.rglob("*.inl")]]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found += pool.map(compile_errors, headers)
    problems = [problem for each in found for problem in each]
    print(*problems, f"headers: {len(headers)} checked, {len(problems)} problems", sep="\n")
    sys.exit(bool(problems))
