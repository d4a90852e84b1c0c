"""Time the compiling of a user's file in each build mode, beside one that uses xtensor alone."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 3

STANDARD = "algorithm chrono filesystem functional iostream map memory string thread vector"
XTENSOR = "xadapt xarray xbuilder xtensor"
REFERENCE = (
    "".join(f"#include <{name}>\n" for name in STANDARD.split())
    + "".join(f"#include <xtensor/{name}.hpp>\n" for name in XTENSOR.split())
    + """
int main() {
  const xt::xtensor<float, 4> weights = xt::ones<float>({64, 3, 7, 7});
  return weights.size() == 0;
}
"""
)
SEPARATE = "#define MILLRACE_SEPARATE_COMPILATION\n"
INCLUDE = "#include <millrace.hpp>\n"
RECORDS = """
int main(int, char** argv) {
  const millrace::record_reader data{argv[1]};
  millrace::read_buffer buffer;
  long sum = 0;
  for (std::size_t i = 0; i < data.size(); ++i) sum += data.read(i, buffer)["label"].integer();
  return sum == 0;
}
"""


@dataclass
class Unit:
    name: str
    source: str
    seconds: list[float] = field(default_factory=list)
    ratios: list[float] = field(default_factory=list)
    peak_mb: float = 0


def readme_example() -> str:
    blocks: list[str] = re.findall(r"```cpp\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    return blocks[0]


def compile_once(compiler: list[str], source: str) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes."""
    with TemporaryDirectory() as folder:
        Path(folder, "unit.cpp").write_text(source)
        command = [*compiler, f"-I{ROOT}/single_include", "-c", "unit.cpp"]
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    if status != 0:
        sys.exit(f"{compiler[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def spread(values: list[float], unit: str) -> str:
    return f"{median(values):.1f}{unit} ({min(values):.1f} to {max(values):.1f})"


def main() -> None:
    compiler = [sys.argv[1], "-std=c++20", "-O2", "-pthread"]
    units = [
        Unit("The README's example, compiled once", SEPARATE + readme_example()),
        Unit("The README's example, header-only", readme_example()),
        Unit("Reading records, header-only", f"#define MILLRACE_ONLY_RECORD\n{INCLUDE}{RECORDS}"),
        Unit("The header unused, header-only", INCLUDE),
        Unit("The implementation file", f"{SEPARATE}#define MILLRACE_IMPLEMENTATION\n{INCLUDE}"),
    ]
    print(f"{' '.join(compiler)}: CPU time, as the median and range of {ROUNDS}", flush=True)
    # The machine's speed drifts, so each ratio is to the reference just before and just after.
    references = [compile_once(compiler, REFERENCE)[0]]
    for unit in units * ROUNDS:
        seconds, unit.peak_mb = compile_once(compiler, unit.source)
        references.append(compile_once(compiler, REFERENCE)[0])
        unit.seconds.append(seconds)
        unit.ratios.append(seconds / median(references[-2:]))
    print(f"  {'xtensor alone':38}{spread(references, ' s')}")
    for unit in units:
        figures = f"{spread(unit.seconds, ' s'):26}{spread(unit.ratios, 'x'):24}"
        print(f"  {unit.name:38}{figures}{unit.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
