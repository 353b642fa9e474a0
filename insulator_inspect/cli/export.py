"""`insulator-inspect export`."""

from __future__ import annotations

import argparse
from pathlib import Path

from insulator_inspect.cli.flags import add_dataset, dataset_from
from insulator_inspect.training.export import export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="run", type=Path, help="A folder written by `train`")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL.onnx", help="Other parts go beside it")
    add_dataset(parser, "--val", "Photos that were not trained on, to choose the thresholds")
    parser.add_argument("--int8", type=Path, metavar="DATA", help="Also write INT8 files, calibrated on these photos")


def run(options: argparse.Namespace) -> None:
    val = dataset_from(options, "val", "val") if options.val else []
    calibration = dataset_from(options, "train", "int8") if options.int8 else []
    model = export(options.folder, options.out, val, calibration)
    print(f"Wrote {model.path}, with the thresholds {model.card.thresholds}")
