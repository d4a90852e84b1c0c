"""Accuracy and speed on one thread, after calibrating on a third of the photos."""

import argparse
import shutil
from pathlib import Path

from bench.compress import detector
from bench.compress.classifiers import Point, compare
from bench.compress.photos import prepared
from bench.compress.running import CACHE
from bench.network.models import Model
from bench.network.speed import OPSET

SWEPT = "resnet50.tv_in1k"
DETECTOR = "facebook/detr-resnet-50"
MODELS = [
    SWEPT, "resnet50.a1_in1k", "resnet18.a1_in1k", "google/vit-base-patch16-224",
    "efficientnet_b0.ra_in1k", "mobilenetv3_large_100.ra_in1k", DETECTOR,
]  # fmt: skip
PLOT = Path(".bench/compress.svg")


def plot(points: list[Point]) -> None:
    from matplotlib import pyplot

    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "millrace"}
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for point in points:
        place = (point.speed, 100 * point.accuracy)
        axes.plot(*place, "o", color="C0" if point.name.startswith("compress") else "grey")
        label = point.name.removeprefix("compress ")
        axes.annotate(label, place, (5, 4), textcoords="offset points", fontsize=8)
    axes.set(xlabel="Speed over dense int8 in the faster peer", ylabel="Right (%)", title=SWEPT)
    axes.margins(0.2, 0.1)
    axes.grid(alpha=0.3)
    figure.savefig(PLOT, metadata={"Date": None})
    print(f"  Drew {PLOT}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("models", nargs="*", default=MODELS, help="timm's or Hugging Face's names")
    asked = parser.parse_args()
    shutil.rmtree(CACHE, ignore_errors=True)  # The first time of each model is a cold one.
    for name in asked.models:
        model = Model(name, opset=OPSET, side=480 if name == DETECTOR else 224)
        photos = prepared(asked.photos, model)
        if name == DETECTOR:
            detector.check(model, photos)
        elif name == SWEPT:
            plot(compare(model, photos, sweeps=True))
        else:
            compare(model, photos, sweeps=False)


if __name__ == "__main__":
    main()
