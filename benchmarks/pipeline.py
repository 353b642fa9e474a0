"""The pipeline's own cost for a 1080p frame, without the network, and how it holds up over a long line.

python benchmarks/pipeline.py --strings 6 --frames 100000
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from insulator_inspect import Inspection
from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.boxes import areas, around, clip
from insulator_inspect.core.detections import DEFECTS, STRING, Detections
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.core.telemetry import Attitude, Calibration, Fix, Gimbal
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.geo.rotations import from_compass_angles

WIDTH, HEIGHT, FOCAL_PX, RATE_HZ, SPEED_M_S, DISTANCE_M, SPAN_M = 1920, 1080, 800, 30, 4, 20, 60


class Wall:
    """Towers of `strings` each, passed sideways; also their detector. Every fifth string has a defect."""

    labels, lanes = (STRING, *DEFECTS), 1

    def __init__(self, strings: int) -> None:
        self.seconds = 0.0
        """Spent in standing in for the detector."""
        self._offsets = np.array([(4.5 * (n // 5), 4.5 * (n % 5 - 2)) for n in range(strings)]).reshape(-1, 2)
        self._east_m = 0.0

    def flight(self, frames: int) -> Iterator[Event]:
        image = np.random.default_rng(0).integers(100, 110, (HEIGHT // 8, WIDTH // 8, 3), np.uint8)
        image, north = image.repeat(8, 0).repeat(8, 1), from_compass_angles(0, 0, 0)
        image.flags.writeable = False
        yield Calibration(WIDTH, HEIGHT, np.array([[FOCAL_PX, 0, WIDTH / 2], [0, FOCAL_PX, HEIGHT / 2], [0, 0, 1]]))
        yield Gimbal(0, np.eye(3), "body", static=True)
        site = LocalFrame(0, 0, 30)
        for number in range(frames):
            stamp_ns, self._east_m = 18 * 10**17 + number * 10**9 // RATE_HZ, number / RATE_HZ * SPEED_M_S
            yield Fix(stamp_ns, *site.geodetic([self._east_m, 0, 0])[:2], 30, "ellipsoid", 0.02, 0.04)
            yield Attitude(stamp_ns, north, 0.005)
            yield Frame(image, stamp_ns, f"camera@{stamp_ns}")

    def find(self, _: Picture) -> Detections:
        start = time.thread_time()
        tower_m = -self._east_m % SPAN_M
        places = np.vstack([self._offsets + np.array([east, 0]) for east in (tower_m - SPAN_M, tower_m)])
        scale = FOCAL_PX / DISTANCE_M
        boxes = clip(around(places * scale + (WIDTH / 2, HEIGHT / 2), np.array([0.3, 2]) * scale), WIDTH, HEIGHT)
        found = Detections.of(boxes[areas(boxes) > 100])
        self.seconds += time.thread_time() - start
        return found

    def examine(self, _: Picture, found: Detections, rows: Sequence[int]) -> Detections:
        faulty = [row for row in rows if found.boxes[row, 1] < HEIGHT / 5]
        found.assessed[rows] = True
        both = Detections.join([found, Detections.of(found.boxes[faulty], DEFECTS[0])])
        return replace(both, parents=np.array([*found.parents, *faulty], int))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--strings", type=int, default=6, help="On each tower")
    parser.add_argument("--frames", type=int, default=9000)
    options = parser.parse_args()
    wall, stretch, spent_s = Wall(options.strings), options.frames // 5, 0.0
    print("| Frames | Findings | Looks a frame | CPU ms a frame, caller | CPU ms a frame, writer | Resident MB |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder, Inspection(folder, detector=wall) as inspection:
        others_s = time.process_time() - time.thread_time()
        for event in wall.flight(options.frames):
            start = time.thread_time()
            found = inspection.feed(event)
            spent_s += time.thread_time() - start
            counters = inspection.status().counters
            if found is not None and counters["frames"] % stretch == 0:
                previous_s, others_s = others_s, time.process_time() - time.thread_time()
                caller_ms, writer_ms = (1000 * s / stretch for s in (spent_s - wall.seconds, others_s - previous_s))
                resident_mb = int(Path("/proc/self/statm").read_text().split()[1]) / 256
                print(
                    f"| {counters['frames']} | {counters['findings']} | {counters['looks'] / counters['frames']:.2f} "
                    f"| {caller_ms:.2f} | {writer_ms:.2f} | {resident_mb:.1f} |"
                )
                spent_s = wall.seconds = 0.0


if __name__ == "__main__":
    main()
