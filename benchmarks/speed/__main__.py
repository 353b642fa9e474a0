import argparse
import compileall
import os
import random
import tempfile
from pathlib import Path

import insulator_inspect
from benchmarks.speed.contests import Contests
from insulator_inspect.training.datasets import read_dataset

CONTESTS = ("video", "stills", "replay", "dds", "commands", "gpu")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time insulator_inspect beside Ultralytics YOLO26n.")
    parser.add_argument("photos", type=Path, help="Labelled photos; those with strings make the footage")
    parser.add_argument("--only", nargs="+", choices=CONTESTS, default=CONTESTS[:-1], help="Default: all but gpu")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--backend", default="auto", help="Ours, on the CPU")
    options = parser.parse_args()
    photos = [photo for photo in read_dataset(options.photos, "test") if len(photo.boxes("insulator"))]
    random.Random(0).shuffle(photos)
    strings = {photo.path: photo.boxes("insulator") for photo in photos}
    # The peer's installation has bytecode, and a checkout may not.
    compileall.compile_dir(insulator_inspect.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="97", YOLO_CONFIG_DIR=folder)
        contests = Contests(strings, Path(folder), options.frames, options.rounds, options.backend)
        for name in options.only:
            for line in getattr(contests, name)():
                print(line, flush=True)


if __name__ == "__main__":
    main()
