"""`insulator-inspect evaluate`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from insulator_inspect.cli.flags import add_dataset, add_settings, dataset_from, settings_from
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.detect import Detector
from insulator_inspect.training.datasets import labels_of
from insulator_inspect.training.evaluation import predict, score
from insulator_inspect.training.plots import plot_precision_recall
from insulator_inspect.training.summary import summarise, tabulate, write_error_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    parser.add_argument("--part", choices=("train", "val", "test"), default="test", help="Of a folder that has parts")
    parser.add_argument("--json", action="store_true", help="Print the figures as JSON")
    parser.add_argument("--out", type=Path, help="A folder for the precision-recall plot and the worst errors")
    add_settings(parser, "detector", DetectorSettings)


def run(options: argparse.Namespace) -> None:
    photos, detector = dataset_from(options, options.part), Detector.from_settings(settings_from(options))
    if (labels := labels_of(photos)) and not set(labels) & set(detector.labels):
        raise TrainingError(
            f"the photos are labelled {', '.join(labels)}, but the model finds {', '.join(detector.labels)}"
        )
    thresholds = {label: detector.min_score or threshold for label, threshold in detector.thresholds.items()}
    predictions = predict(detector, photos)
    sources = sorted({photo.source for photo in photos})
    groups = {source: [photo for photo in photos if photo.source == source] for source in sources if len(sources) > 1}
    groups["all"] = photos
    scores = {
        name: [score({photo: predictions[photo] for photo in group}, label) for label in detector.labels]
        for name, group in groups.items()
    }
    summaries = {name: summarise(group, scores[name], thresholds) for name, group in groups.items()}
    if options.json:
        print(json.dumps({"runtime": detector.runtime, "thresholds": thresholds, "sources": summaries}))
    else:
        print(f"{detector.runtime}, thresholds {thresholds}\n{tabulate(summaries)}")
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        curves = {f"{name}: {s.label}": s.precision for name in scores for s in scores[name] if s.precision is not None}
        plot_precision_recall(curves, options.out / "precision-recall.png")
        write_error_sheet(scores["all"], thresholds, options.out / "worst-errors.jpg")
