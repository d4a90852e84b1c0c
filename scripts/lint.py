"""Run the linters on the whole checkout, or on the files under the given paths."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.library_tests import ROOT, library_tests

GENERATED = "single_include/millrace.hpp"
TIDY = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy"]
TIDY += ["--header-filter=(^|/)(include/millrace|tests|examples|bench|python/binding)/"]
# Compiler warnings are the compiler's to report.
FLAGS = ["-std=c++20", "-w", "-I.", "-Itests", "-Ibench"]
FLAGS += ["-DTEST_TURBO", "-DOMPI_SKIP_MPICXX", '-DMILLRACE_PROGRAM_VERSION=""']
OPT_INS = ["-DMILLRACE_WITH_ONNX", "-DMILLRACE_WITH_TURBO", "-DMILLRACE_WITH_COCO"]
OPT_INS += ["-DMILLRACE_WITH_WEBP", "-DMILLRACE_WITH_TIFF", "-DMILLRACE_WITH_YAML"]
OPT_INS += ["-DMILLRACE_WITH_CURL", "-DMILLRACE_WITH_COMPRESS", "-DMILLRACE_WITH_XML"]
OPT_INS += ["-DMILLRACE_WITH_STEP_REGISTRY", "-DMILLRACE_WITH_PNG"]
SEPARATE = "-DMILLRACE_SEPARATE_COMPILATION"

Command = list[str]


def checkout_files(paths: list[str]) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return [name for name in names if name != GENERATED and (ROOT / name).exists()]


def compiler_flags() -> list[str]:
    query = ["pkg-config", "--cflags-only-I", "python3", "ompi-c", "stb"]
    found = subprocess.check_output(query, text=True).replace("-I", "-isystem").split()
    nanobind = [str(ROOT / ".tools/bin/python"), "-m", "nanobind", "--include_dir"]
    return [*FLAGS, *found, "-isystem", subprocess.check_output(nanobind, text=True).strip()]


def precompiled_library(scratch: Path) -> list[str]:
    """Flags for the library as a system header, which costs a small program's check nothing."""
    flags = [*compiler_flags(), SEPARATE, "-isystem", str(ROOT / "include")]
    (scratch / "all.hpp").write_text("#include <millrace.hpp>\n")
    build = ["clang++-22", *flags, "-fpch-instantiate-templates", "-xc++-header"]
    subprocess.run([*build, scratch / "all.hpp", "-o", scratch / "all.pch"], cwd=ROOT, check=True)
    return [*flags, "-include-pch", str(scratch / "all.pch")]


def tidy_commands(files: list[str], scratch: Path) -> list[Command]:
    """The library is checked header-only with its tests, as one translation unit."""
    commands = []
    alone = {name for name in files if name.endswith(".cpp") and not name.startswith("src/")}
    library_changed = any(name.startswith(("include/", "src/")) for name in files)
    units = {
        "tests": ([*library_tests(), "millrace.hpp"], OPT_INS),
        "program": (checkout_files(["examples/cli/*.cpp"]), [SEPARATE]),
        "binding": (checkout_files(["python/binding/*.cpp"]), [SEPARATE]),
    }
    for name, (members, mode) in units.items():
        if library_changed or alone.intersection(members):
            unit = scratch / f"{name}.cpp"
            unit.write_text("".join(f'#include "{member}"\n' for member in members))
            commands.append([*TIDY, str(unit), "--", *compiler_flags(), *mode, "-Iinclude"])
        alone.difference_update(members)
    flags = precompiled_library(scratch) if alone else []
    return commands + [[*TIDY, name, "--", *flags] for name in sorted(alone)]


def quick_commands(files: list[str]) -> list[Command]:
    cpp = [name for name in files if name.endswith((".cpp", ".hpp", ".inl", ".ipp"))]
    python = [name for name in files if name.endswith((".py", ".pyi"))]
    typed = [name for name in python if not name.startswith(("tests/", "python/tests/"))]
    on_files = [
        (["clang-format-16", "--dry-run", "--Werror"], cpp),
        ([".tools/bin/ruff", "check", "--quiet"], python),
        ([".tools/bin/ruff", "format", "--diff", "--quiet"], python),
        ([".tools/bin/mypy", "--no-error-summary"], typed),
    ]
    return [tool + names for tool, names in on_files if names]


def passes(command: Command) -> bool:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(f"{command[0]} failed:\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def main() -> int:
    files = checkout_files(sys.argv[1:])
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, tidy_commands(files, Path(folder)) + quick_commands(files)))
    print(f"lint: {sum(results)} of {len(results)} checks are clean")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
