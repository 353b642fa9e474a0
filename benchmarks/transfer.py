"""How well the default recipe finds gaps on a kind of line that it has never seen.

    python benchmarks/transfer.py CORPUS --out RUNS [--part val]

Trains from ImageNet backbones without the `glass` photos, then once more on its own false alarms, and scores both
models on `glass`. The close look learns gaps alone, so that about 45 minutes of one core are enough. An interrupted run
is resumed. CORPUS is a folder with train.json, val.json and test.json.
"""

from __future__ import annotations

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

from insulator_inspect.core.detections import STRING
from insulator_inspect.detect import Detector
from insulator_inspect.detect.runtimes.pytorch import torch_device
from insulator_inspect.training.datasets import read_dataset
from insulator_inspect.training.evaluation import predict, score
from insulator_inspect.training.export import export
from insulator_inspect.training.loop import Effort
from insulator_inspect.training.recipes import RECIPES, Recipe
from insulator_inspect.training.run import train

GAP, UNSEEN = "missing_disc", "glass"
RENDERED, SEED = 3000, 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--part", choices=("val", "test"), default="test")
    options = parser.parse_args()
    seen, val, scored = (read_dataset(options.corpus / f"{part}.json") for part in ("train", "val", options.part))
    seen = [photo for photo in seen if photo.source != UNSEEN]
    finder, look = (replace(stage, side=stage.cpu_side or stage.side) for stage in RECIPES["default"].stages[:2])
    finder, look = replace(finder, batch=16, steps=3500), replace(look, batch=24, steps=3200, learns=GAP.__eq__)
    effort, first, mined = Effort(torch_device("auto"), SEED), options.out / "first", options.out / "mined"

    train(Recipe((finder, look), RENDERED), seen, first, effort)
    models = [export(first, first.with_suffix(".onnx"), val).path]
    shutil.copytree(first, mined, ignore=shutil.ignore_patterns("look*"), dirs_exist_ok=True)
    train(Recipe((finder, look), RENDERED, str(models[0])), seen, mined, effort, only="look")
    models.append(export(mined, mined.with_suffix(".onnx"), val).path)

    for model in models:
        detector = Detector(model)
        found = predict(detector, [photo for photo in scored if photo.source == UNSEEN])
        for result in (score(found, STRING), score(found, GAP)):
            true, false = (result.count(detector.thresholds[result.label], right) for right in (True, False))
            print(f"{model.stem} {result.label}: AP {result.ap:.1%}, {true} of {result.boxes} found, {false} false")


if __name__ == "__main__":
    main()
