"""usage: ./run bench conv resnet int8 | plot.py OUTPUT.svg. Draws both sweeps. Needs matplotlib."""

import re
import sys

from matplotlib import pyplot

# The zeros, oneDNN's milliseconds, and Millrace's with their range.
ROW = re.compile(
    r"^(\d+)% zeros +([\d.]+) \(.*?\) +([\d.]+) \(([\d.]+) to ([\d.]+)\)", re.MULTILINE
)
SWEEP = re.compile(r"ResNet-50's 53 layers, (float32|int8).*; 1 thread")


def main(output: str) -> None:
    report = sys.stdin.read()
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "millrace"}
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for table in report.split("\n\n"):
        if sweep := SWEEP.match(table):
            rows = [[float(number) for number in row] for row in ROW.findall(table)]
            zeros, theirs, medians, lows, highs = zip(*rows, strict=True)
            (line,) = axes.plot(zeros, medians, marker="o", label=f"Millrace, {sweep[1]}")
            colour = line.get_color()
            axes.fill_between(zeros, lows, highs, color=colour, alpha=0.2, linewidth=0)
            axes.axhline(theirs[0], color=colour, linestyle="--", label=f"oneDNN, {sweep[1]}")
    axes.set(xlabel="Weights that are zero (%)", ylabel="ResNet-50's 53 layers, ms on one thread")
    axes.set(xlim=(-2, 100), ylim=(0, None))
    axes.set_title(report.partition("\n")[0], fontsize=9)
    axes.grid(alpha=0.3)
    axes.legend(loc="center right")
    figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(sys.argv[1])
