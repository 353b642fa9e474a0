"""The real inspector with a detector whose answers a test can predict. ROS itself is never replaced.

RIG=colours finds a green patch as a string and a red patch as its defect; a white picture makes it throw.
RIG=truth knows the simulated flight whose plan is in PLAN.
"""

import json
import os
import sys
import time
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from insulator_inspect.core.detections import Detections
from insulator_inspect.detect import Detector
from insulator_inspect.ros import entry
from insulator_inspect.sim import scene
from insulator_inspect.sim.flight import SimulatedFlight
from insulator_inspect.sim.truth import TruthDetector


class ColourDetector:
    labels = ("insulator", "missing_disc")
    thresholds = dict.fromkeys(labels, 0.5)
    runtime = "colours"
    min_score = 0.0

    def prepare(self):
        pass

    def find(self, picture):
        time.sleep(float(os.environ.get("DELAY_S", 0)))
        if picture[0, 0].min() > 250:
            raise RuntimeError("the rigged detector threw")
        return Detections.of(patch(picture, 1) if self.min_score < 0.9 else [], scores=0.9)

    def examine(self, picture, found, rows):
        if not len(rows):
            return found
        joined = Detections.join(
            [replace(found, assessed=np.ones(1, bool)), Detections.of(patch(picture, 2), "missing_disc", 0.95)]
        )
        joined.parents[1:], joined.tracks[1:] = 0, found.tracks[0]
        return joined

    def detect(self, picture):
        found = self.find(picture)
        return self.examine(picture, found, range(len(found)))


def patch(picture, channel):
    low, high = np.zeros(3), np.full(3, 80.0)
    low[channel], high[channel] = 180, 255
    x, y, width, height = cv2.boundingRect(cv2.inRange(picture, low, high))
    return [[x, y, x + width, y + height]] if width else []


def rigged(settings):
    if os.environ["RIG"] == "truth":
        # The simulator's sprites take a whole soak to fill their cache, which would pass for the node's growth.
        scene._shade = lru_cache(8)(scene._shade.__wrapped__)
        return TruthDetector(SimulatedFlight(render=False, **json.loads(os.environ["PLAN"])))
    return ColourDetector()


if __name__ == "__main__":
    Detector.from_settings = rigged
    sys.exit(entry.inspector())
