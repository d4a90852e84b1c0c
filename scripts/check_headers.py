"""Check what each folder includes, and that each header compiles alone."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

LIBRARY = Path(__file__).resolve().parent.parent / "include/millrace"
FOLDERS = ["core", "copy", "record", "image", "cache", "remote", "formats", "dataset", "load"]
FOLDERS += ["conv", "net"]
# These two stand on the first two alone, so that inference needs none of the data side.
ALLOWED = {folder: set(FOLDERS[: index + 1]) for index, folder in enumerate(FOLDERS)} | {
    "conv": {"core", "copy", "conv"},
    "net": {"core", "copy", "conv", "net"},
    "compress": {"core", "copy", "record", "cache", "conv", "net", "compress"},
    "millrace": set(FOLDERS),
}
OPT_IN_FOLDERS = {"coco": "dataset", "sources": "dataset", "onnx": "net", "turbo_decoder": "image"}
OPT_IN_FOLDERS |= {"step_registry": "load", "turbo_encoder": "image"}
COMPILER = ["clang++-16", "-std=c++20", "-w", f"-I{LIBRARY.parent}", "-fpch-instantiate-templates"]
COMPILER += ["-DMILLRACE_SEPARATE_COMPILATION"]
SYSTEM_HEADER = re.compile(r"^#include <(ctime|(?:sys/\w+|dirent|fcntl|sched|unistd)\.h)>", re.M)
# Precompiled, but only for headers that include them anyway, so that they hide nothing.
SLOW_HEADERS = ["core/tensor.hpp", "core/detail/simd.hpp", "core/os/file.hpp"]
SLOW_HEADERS += ["record/record_view.hpp", "image/canvas.hpp", "cache/detail/store.hpp"]


def folder_of(name: str) -> str:
    first = name.partition("/")[0].removesuffix(".hpp")
    return OPT_IN_FOLDERS.get(first, first)


def includes_of(name: str) -> list[str]:
    return re.findall(r'^#.*["<]millrace/([^">]+)[">]', (LIBRARY / name).read_text(), re.MULTILINE)


@cache
def reached_from(name: str) -> frozenset[str]:
    headers = [each for each in includes_of(name) if not each.endswith(".ipp")]
    return frozenset(headers).union(*map(reached_from, headers))


def wrong_includes(name: str) -> list[str]:
    allowed = ALLOWED[folder_of(name)]
    wrong = [each for each in includes_of(name) if folder_of(each) not in allowed]
    return [f"{name} may not include {each}" for each in wrong]


def stray_system_headers(name: str) -> list[str]:
    found = SYSTEM_HEADER.findall((LIBRARY / name).read_text())
    outside = not name.startswith("core/os/")
    return [f"{name} may not include <{each}>: only core/os/ may" for each in found if outside]


def slow_part(name: str) -> tuple[str, ...]:
    return tuple(each for each in SLOW_HEADERS if each in reached_from(name))


def precompile(names: tuple[str, ...], prelude: Path) -> None:
    prelude.write_text("".join(f'#include "millrace/{name}"\n' for name in names))
    subprocess.run([*COMPILER, "-xc++-header", str(prelude), "-o", f"{prelude}.pch"], check=True)


def compile_errors(name: str, prelude: Path) -> list[str]:
    command = [*COMPILER, "-fsyntax-only", "-include", str(prelude), "-xc++", str(LIBRARY / name)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return [f"{name} does not compile alone:\n{result.stderr}"] if result.returncode else []


def main() -> int:
    files = sorted(str(path.relative_to(LIBRARY)) for path in LIBRARY.rglob("*.*"))
    headers = [name for name in files if name.endswith((".hpp", ".ipp"))]
    found = [wrong_includes(name) + stray_system_headers(name) for name in files]
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        parts = set(map(slow_part, headers))
        preludes = {part: Path(folder, f"{index}.hpp") for index, part in enumerate(parts)}
        list(pool.map(precompile, preludes, preludes.values()))
        found += pool.map(lambda name: compile_errors(name, preludes[slow_part(name)]), headers)
    problems = [problem for each in found for problem in each]
    print(*problems, f"headers: {len(headers)} checked, {len(problems)} problems", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
