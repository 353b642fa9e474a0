"""CPU time that the simulator takes for a picture, on one core."""

import time
from collections.abc import Iterable

import cv2
import numpy as np

from insulator_inspect.core.frame import Frame
from insulator_inspect.sim.flight import STANDARD, SimulatedFlight
from insulator_inspect.sim.pictures import draw_strings


def report(name: str, pictures: Iterable[object]) -> None:
    start = time.process_time()
    count = sum(1 for _ in pictures)
    seconds = (time.process_time() - start) / count
    print(f"{name:<28}{count:>5} pictures{seconds * 1e3:>7.1f} ms{1 / seconds:>6.0f} a second")


def main() -> None:
    cv2.setNumThreads(1)
    for name, plan in (("demo flight, 720p", {}), ("standard flight, 1080p", STANDARD)):
        report(name, (event for event in SimulatedFlight(**plan) if isinstance(event, Frame)))
    grass = np.full((640, 640, 3), (60, 120, 90), np.uint8)
    report("training pictures, 640 px", (draw_strings(grass, np.random.default_rng(seed)) for seed in range(200)))


if __name__ == "__main__":
    main()
