"""Time the unused single header beside xtensor and Highway alone, and build the first tutorial."""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 3

XTENSOR = """
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xtensor.hpp>
"""
# As Highway's manual has it for dispatch at run time, which Millrace also does.
EACH_TARGET = """
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "unit.cpp"
#include <hwy/foreach_target.h>
"""
HIGHWAY = "#include <hwy/highway.h>\n"
UNITS = {
    "xtensor and Highway, one target": XTENSOR + HIGHWAY,
    "xtensor and Highway, run-time dispatch": XTENSOR + EACH_TARGET + HIGHWAY,
    "the single header, unused": "#include <millrace.hpp>\n",
}


def cpu_seconds(command: list[str], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report_includes(compiler: list[str], folder: Path) -> None:
    command = [*compiler, "-I.", f"-I{ROOT}/single_include", "-c", "unit.cpp"]
    times: dict[str, list[float]] = {name: [] for name in UNITS}
    for _ in range(ROUNDS):
        for name, text in UNITS.items():
            (folder / "unit.cpp").write_text(text)
            times[name].append(cpu_seconds(command, folder))
    *baselines, (name, ours) = ((name, min(each)) for name, each in times.items())
    print(f"  {name:40}{ours:6.1f} s")
    for name, seconds in baselines:
        print(f"  {name:40}{seconds:6.1f} s   Millrace takes {ours / seconds:.1f}x")


def report_tutorial(compiler: list[str], folder: Path) -> None:
    source = min(ROOT.glob("examples/01_*.cpp"))
    command = [*compiler, "-pthread", f"-I{ROOT}/include", str(source), "-s", "-o", "tutorial"]
    seconds = cpu_seconds(command, folder)
    size = (folder / "tutorial").stat().st_size
    print(f"  {source.name:40}{seconds:6.1f} s   {size / 1000:.0f} kB stripped")


if __name__ == "__main__":
    compiler = [sys.argv[1], "-std=c++20", "-O2"]
    print(f"{' '.join(compiler)}: CPU time; for the includes, the least of {ROUNDS}", flush=True)
    with TemporaryDirectory() as folder:
        report_includes(compiler, Path(folder))
        report_tutorial(compiler, Path(folder))
