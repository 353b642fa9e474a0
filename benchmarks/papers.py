"""Train and score the papers' networks beside the default model, or time them.

    python benchmarks/papers.py CORPUS --out runs          # the papers' own schedules: hours on a GPU
    python benchmarks/papers.py CORPUS --out runs --short  # a few thousand steps each
    python benchmarks/papers.py CORPUS --out runs --cpu    # only a narrow mti-yolo, in about an hour on one core
    python benchmarks/papers.py CORPUS --shipped           # only score the shipped models
    python benchmarks/papers.py --latency                  # only time every network

CORPUS is a folder with train.json, val.json and test.json. An interrupted run is resumed.
"""

from __future__ import annotations

import argparse
import tempfile
import timeit
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from insulator_inspect.core.detections import STRING
from insulator_inspect.detect import Detector
from insulator_inspect.detect.model import Card, Model, Part, shipped_models
from insulator_inspect.detect.runtimes.pytorch import torch_device
from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.training.datasets import Photo, read_dataset
from insulator_inspect.training.evaluation import predict, score
from insulator_inspect.training.export import export, write_card, write_network
from insulator_inspect.training.loop import Effort
from insulator_inspect.training.paper_recipes import PAPER_STAGES, adjusted, at_side, hurried
from insulator_inspect.training.recipes import Recipe
from insulator_inspect.training.run import train
from insulator_inspect.training.stage import Stage

LABELS = (STRING, "missing_disc")
CPLID = ("cplid", "cplid_pasted")
WITH_GLASS = (*CPLID, "glass")
SHIPPED = "ghostnet-yolov5s"
SHORT_STEPS = {"darknet": 4000, "ablation": 2000, "shipped": 4000}


def photos(corpus: Path, part: str, sources: Sequence[str]) -> list[Photo]:
    return [photo for photo in read_dataset(corpus / f"{part}.json") if photo.source in sources]


def halved(stage: Stage) -> Stage:
    """At half the side, but with the anchors of the full one, so that training can go on there."""
    return replace(
        stage, fit_options=lambda library, _: stage.fit_options(library, stage.side), **at_side(stage.side // 2)
    )


def short_recipes(out: Path) -> Iterator[tuple[str, Recipe]]:
    for name, stage in PAPER_STAGES.items():
        if stage.architecture == "yolov5s":
            yield f"{name}-320", Recipe((replace(halved(hurried(stage)), steps=SHORT_STEPS["ablation"]),))
        else:
            yield name, Recipe((replace(hurried(stage), steps=SHORT_STEPS["darknet"]),))
    full_size = replace(hurried(PAPER_STAGES[SHIPPED]), steps=SHORT_STEPS["shipped"])
    yield SHIPPED, Recipe((full_size,), start=str(out / f"{SHIPPED}-320.onnx"))


def full_recipes(_: Path) -> Iterator[tuple[str, Recipe]]:
    return ((name, Recipe((stage,))) for name, stage in PAPER_STAGES.items())


def cpu_recipes(out: Path) -> Iterator[tuple[str, Recipe]]:
    narrow = adjusted(hurried(PAPER_STAGES["mti-yolo"]), width=0.25)
    yield "mti-yolo-0.25", Recipe((replace(narrow, batch=8, steps=9000),))
    yield "mti-yolo-0.25-more", Recipe((replace(narrow, batch=16, steps=2500),), start=str(out / "mti-yolo-0.25.onnx"))


def train_all(options: argparse.Namespace) -> Iterator[tuple[str, Path]]:
    for name, recipe in options.recipes(options.out):
        sources, folder = WITH_GLASS if recipe.stages[0].architecture == "yolov5s" else CPLID, options.out / name
        train(recipe, photos(options.corpus, "train", sources), folder, Effort(torch_device(options.device)))
        yield name, export(folder, options.out / f"{name}.onnx", photos(options.corpus, "val", sources)).path


def print_scores(name: str, detector: Detector, test: Sequence[Photo]) -> None:
    found, cells = predict(detector, test), []
    for sources in (CPLID, WITH_GLASS):
        aps = [score({p: found[p] for p in test if p.source in sources}, label).ap for label in LABELS]
        cells += [*aps, np.mean(aps)]
    print(f"| `{name}` |", *(f"{100 * ap:.1f} |" for ap in cells), flush=True)


def untrained_models(folder: Path) -> Iterator[tuple[str, Path]]:
    """A network's time does not depend on what it has learnt."""
    for name, stage in PAPER_STAGES.items():
        part = Part(stage.architecture, dict(stage.options), list(LABELS))
        model = Model(folder / f"{name}.onnx", Card({"finder": part}, dict.fromkeys(LABELS, 0.5), **stage.sizes))
        write_network(ARCHITECTURES[part.architecture](len(LABELS), **part.options), model.path)
        write_card(model)
        yield name, model.path


def print_latencies(options: argparse.Namespace) -> None:
    frame = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    print("| Model | Runtime | Median ms to search a 1080p frame |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, model in [("default", "default"), *untrained_models(Path(folder))]:
            detector = Detector(model, options.backend, options.device)
            seconds = timeit.repeat(partial(detector.find, frame), number=1, repeat=35)[5:]
            print(f"| `{name}` | {detector.runtime} | {1e3 * np.median(seconds):.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, nargs="?")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--out", type=Path, help="Train every network, into this folder")
    task.add_argument("--shipped", action="store_true")
    task.add_argument("--latency", action="store_true")
    parser.add_argument("--short", dest="recipes", action="store_const", const=short_recipes, default=full_recipes)
    parser.add_argument("--cpu", dest="recipes", action="store_const", const=cpu_recipes)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    if options.latency:
        print_latencies(options)
        return
    if not options.corpus:
        parser.error("name the corpus")
    test = photos(options.corpus, "test", WITH_GLASS)
    models = shipped_models() if options.shipped else {"default": "default", **dict(train_all(options))}
    print(
        "| Model | CPLID: strings | defects | mAP@0.5 | With glass: strings | defects | mAP@0.5 |",
        "|---" * 7 + "|",
        sep="\n",
    )
    for name, model in models.items():
        print_scores(name, Detector(model, options.backend, options.device), test)


if __name__ == "__main__":
    main()
