"""`report`: the report and exports, with the decisions taken so far."""

from __future__ import annotations

import argparse
from pathlib import Path

from insulator_inspect.report.coco import write_coco
from insulator_inspect.report.outputs import OUTPUTS, write_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="An inspection folder")
    parser.add_argument("--coco", type=Path, metavar="OUT", help="Also put the reviewed strings into this training set")


def run(options: argparse.Namespace) -> None:
    write_outputs(options.folder)
    print(*(options.folder / name for name in OUTPUTS), sep="\n")
    if options.coco:
        print(write_coco(options.folder, options.coco))
