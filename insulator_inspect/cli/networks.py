"""`insulator-inspect networks`."""

from __future__ import annotations

import argparse
import json

from insulator_inspect.cli.flags import add_dataset, dataset_from, positive
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.anchors import box_sizes, fit_anchors, mean_iou
from insulator_inspect.training.sizes import recipe_sizes

_ANCHOR_COUNTS = (1, 3, 5, 6, 7, 9, 11, 12, 13, 14, 15)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the figures as JSON")
    add_dataset(parser, "--anchors", "Print instead the k-means anchors of these photos, and their mean IoU against K")
    parser.add_argument("--side", type=positive(int), default=416, help="Input size for --anchors (default: 416)")


def run(options: argparse.Namespace) -> None:
    if options.anchors:
        _print_anchors(options)
    else:
        _print_sizes(options)


def _print_sizes(options: argparse.Namespace) -> None:
    sizes = recipe_sizes()
    if options.json:
        print(
            json.dumps({name: {"parameters": s.parameters, "gflops": round(s.gflops, 3)} for name, s in sizes.items()})
        )
        return
    print(f"{'network':26} {'input':>9} {'parameters':>11} {'GFLOPs':>7} {'MB at 32 bits':>14} {'at 16':>6}")
    for name, size in sizes.items():
        square, megabytes = f"{size.side}x{size.side}", 4 * size.parameters / 1e6
        print(f"{name:26} {square:>9} {size.parameters:11,} {size.gflops:7.2f} {megabytes:14.1f} {megabytes / 2:6.1f}")


def _print_anchors(options: argparse.Namespace) -> None:
    photos = dataset_from(options, "train", "anchors")
    sizes = box_sizes(photos, [max(read_photo(photo.path).shape[:2]) for photo in photos], options.side)
    fits = {count: fit_anchors(sizes, count) for count in _ANCHOR_COUNTS}
    table = {count: {"mean_iou": mean_iou(sizes, fit), "anchors": fit.int().tolist()} for count, fit in fits.items()}
    if options.json:
        print(json.dumps(table))
        return
    print(f"{len(sizes)} boxes, in pixels of a {options.side} input\n{'K':>2} {'mean IoU':>9}  anchors")
    for count, fit in fits.items():
        print(f"{count:2} {table[count]['mean_iou']:9.2%} ", *(f"{width:.0f}x{height:.0f}" for width, height in fit))
