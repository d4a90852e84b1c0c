"""usage: ./run bench conv resnet int8 | plot.py OUTPUT.svg. Draws each sweep. Needs matplotlib."""

import re
import sys

from matplotlib import pyplot

# The zeros, and the first ratio on the line with its range.
ROW = re.compile(r"^(\d+)% zeros .*?([\d.]+)x \(([\d.]+) to ([\d.]+)\)", re.MULTILINE)


def main(output: str) -> None:
    report = sys.stdin.read()
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "millrace"}
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for table in report.split("\n\n"):
        rows = [[float(number) for number in row] for row in ROW.findall(table)]
        if len(rows) > 2:
            zeros, medians, lows, highs = zip(*rows, strict=True)
            (line,) = axes.plot(zeros, medians, marker="o", label=table.partition(";")[0])
            axes.fill_between(zeros, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    axes.axhline(1, color="grey", linestyle="--", label="oneDNN, dense, in the same precision")
    axes.set(xlabel="Weights that are zero (%)", ylabel="Speed-up over oneDNN, one thread")
    axes.set(xlim=(-2, 100), ylim=(0, None))
    axes.set_title(report.partition("\n")[0], fontsize=9)
    axes.grid(alpha=0.3)
    axes.legend(title="Median, with the range shaded")
    figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(sys.argv[1])
