"""Check what each folder includes, and that each header compiles alone."""

import os
import re
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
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
# clang 16 crashes on chained precompiled headers.
COMPILER = ["clang++-22", "-std=c++20", "-w", f"-I{LIBRARY.parent}", "-fpch-instantiate-templates"]
COMPILER += ["-DMILLRACE_SEPARATE_COMPILATION"]
SYSTEM_HEADER = re.compile(r"^#include <(ctime|(?:sys/\w+|dirent|fcntl|sched|unistd)\.h)>", re.M)


@dataclass(frozen=True)
class Compiled:
    """A precompiled header, which may be chained to another."""

    flags: list[str]  # To start from it.
    size: int  # With those that it is chained to.
    errors: list[str]


NOTHING = Compiled([], 0, [])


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


def compiled(name: str, included: list[Future[Compiled]], output: Path) -> Compiled:
    """It starts from the largest header that it includes anyway, which so hides nothing."""
    base = max([NOTHING, *(each.result() for each in included)], key=lambda each: each.size)
    command = [*COMPILER, *base.flags, "-xc++-header", str(LIBRARY / name), "-o", str(output)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return Compiled([], 0, [f"{name} does not compile alone:\n{result.stderr}"])
    return Compiled(["-include-pch", str(output)], base.size + output.stat().st_size, [])


def main() -> int:
    files = sorted(str(path.relative_to(LIBRARY)) for path in LIBRARY.rglob("*.*"))
    headers = [name for name in files if name.endswith((".hpp", ".ipp"))]
    headers.sort(key=lambda name: len(reached_from(name)))  # Each comes after those it includes.
    found = [wrong_includes(name) + stray_system_headers(name) for name in files]
    jobs: dict[str, Future[Compiled]] = {}
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for number, name in enumerate(headers):
            included = [jobs[each] for each in reached_from(name) if each in jobs]
            jobs[name] = pool.submit(compiled, name, included, Path(folder, f"{number}.pch"))
        found += [job.result().errors for job in jobs.values()]
    problems = [problem for each in found for problem in each]
    print(*problems, f"headers: {len(headers)} checked, {len(problems)} problems", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
