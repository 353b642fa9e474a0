"""Measure geotags and findings on simulated flights, against the simulator's truth.

python benchmarks/geotags.py                 # true boxes with added errors: geometry and bookkeeping alone
python benchmarks/geotags.py --model default # rendered pictures through a real model
"""

from __future__ import annotations

import argparse
import math
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from insulator_inspect import Detector, Inspection
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Calibration, CameraPose
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.geo.poses import TIMING_STD_S, Moment, PoseHistory
from insulator_inspect.geo.rays import FOCAL_STD
from insulator_inspect.geo.rotations import from_euler
from insulator_inspect.inspection.store import Feature, Store, is_finding
from insulator_inspect.sim.bag import write_towers
from insulator_inspect.sim.flight import STANDARD, START_NS, SimulatedFlight, TrueString
from insulator_inspect.sim.plan import Plan
from insulator_inspect.sim.sensors import HEADING_BIAS, PLAIN_GNSS, RTK
from insulator_inspect.sim.truth import TruthDetector

VARIANTS = {
    "RTK": {"noise": RTK},
    "RTK, heading 2.5° off": {"noise": HEADING_BIAS},
    "RTK, clock and lens off": {"noise": RTK},
    "Plain GNSS": {"noise": PLAIN_GNSS},
    "Both sides, RTK": {"noise": RTK, "pattern": "both_sides"},
    "Both sides, heading off": {"noise": HEADING_BIAS, "pattern": "both_sides"},
    "Both sides, plain GNSS": {"noise": PLAIN_GNSS, "pattern": "both_sides"},
    "Orbit, RTK": {"noise": RTK, "pattern": "orbit"},
    "Hover, RTK": {"noise": RTK, "pattern": "hover"},
    "Head-on, RTK": {"noise": RTK, "pattern": "head_on"},
    "Photos, RTK": {"noise": RTK, "pattern": "both_sides", "rate_hz": 0.5},
    "Photos, plain GNSS": {"noise": PLAIN_GNSS, "pattern": "both_sides", "rate_hz": 0.5},
}
TAG_ERRORS_DEG = 0.5, 0.5, 2.0
DETECTOR_ERRORS = {"box_noise_px": 3.0, "miss_rate": 0.1, "false_defect_rate": 0.03}


class Photos(SimulatedFlight):
    """The same flight with each frame as a photo, whose gimbal tags are each a little wrong."""

    def __iter__(self) -> Iterator[Event]:
        poses, lens, rng = PoseHistory(Settings()), None, np.random.default_rng(self.plan.seed)
        for event in super().__iter__():
            if isinstance(event, Calibration):
                lens = replace(event, estimated=True)
            elif not isinstance(event, Frame):
                poses.add(event)
            else:
                pose = poses.at(Moment(event.stamp_ns))
                error = from_euler(*np.radians(rng.normal(0, TAG_ERRORS_DEG)))
                yield replace(
                    event, still=True, pose=CameraPose(pose.fix, error @ pose.enu_from_camera), calibration=lens
                )


class Misaligned(SimulatedFlight):
    """The same flight with errors that `error_m` allows for and the simulator lacks: of the clock and focal length."""

    def __iter__(self) -> Iterator[Event]:
        late_s, zoom = np.random.default_rng(self.plan.seed).normal([0, 1], [TIMING_STD_S, FOCAL_STD[False]])
        for event in super().__iter__():
            if isinstance(event, Calibration):
                yield replace(event, matrix=event.matrix * [zoom, zoom, 1])
            elif isinstance(event, Frame):
                yield replace(event, stamp_ns=event.stamp_ns + round(late_s * SECOND_NS))
            else:
                yield event


KINDS = {"RTK, clock and lens off": Misaligned, "Photos, RTK": Photos, "Photos, plain GNSS": Photos}


@dataclass
class Score:
    errors_m: list[float] = field(default_factory=list)
    """Of every string that was placed, healthy or not."""
    delays_s: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def row(self) -> dict[str, str]:
        counts = self.counts
        return {
            "Error, 95th pct.": f"{np.percentile(self.errors_m or [math.nan], 95):.2f} m",
            "Inside `error_m`": f"{counts['inside'] / max(len(self.errors_m), 1):.1%}",
            "Defects reported": f"{counts['reported']} / {counts['defective']}",
            "Wrong tower / none": f"{counts['wrong tower']} / {counts['unassigned']}",
            "Doubled": str(counts["doubled"]),
            "On healthy strings": f"{counts['false']} / {counts['healthy']}",
            "Surplus strings": str(counts["surplus"]),
            "Alert, median / 95th pct.": "{:.2f} / {:.2f} s".format(
                *np.percentile(self.delays_s or [math.nan], [50, 95])
            ),
            "Within 1 s": f"{np.mean(np.less_equal(self.delays_s or [math.nan], 1)):.0%}",
            "Looks a frame": f"{counts['looks'] / counts['frames']:.2f}",
        }


def shown(flight: SimulatedFlight, feature: Feature) -> TrueString | None:
    """The string in a Feature's evidence. Its position cannot say, since that is what is being judged."""
    evidence = feature["properties"]["evidence"]
    return flight.string_at(int(evidence["source"].rpartition("@")[2]), evidence["box"])


@cache
def first_clear_views_s(plan: Plan) -> dict[TrueString, float]:
    """When each defective string was first whole in the picture, large enough, and with its defect showing."""
    flight, times = SimulatedFlight(**asdict(plan)), dict[TrueString, float]()
    for number in range(flight.frame_count):
        true = flight.true_boxes(number)
        for row in {row for row in true.parents.tolist() if row >= 0 and true.assessed[row]}:
            times.setdefault(flight.string_at(number, true.boxes[row]), number / flight.plan.rate_hz)
    return times


def fly(flight: SimulatedFlight, detector: Detector | TruthDetector, score: Score) -> None:
    alerts: list[Feature] = []
    with tempfile.TemporaryDirectory() as folder:
        write_towers(flight, towers := Path(folder) / "towers.csv")
        with Inspection(folder, Settings(towers=str(towers)), detector, alerts.append) as inspection:
            inspection.run(flight)
        with Store(folder) as store:
            assets = [(a, shown(flight, a)) for a in store.assets() if a["properties"]["status"] == "active"]
    counts = score.counts
    counts.update({name: inspection.status().counters[name] for name in ("looks", "frames")})
    counts.update("defective" if string.defects else "healthy" for string in flight.truth)
    counts["surplus"] += len(assets) - len({string for _, string in assets if string})
    for asset, string in assets:
        if string and asset["geometry"]:
            longitude, latitude = asset["geometry"]["coordinates"][:2]
            error_m = math.hypot(*LocalFrame(string.latitude, string.longitude).enu(latitude, longitude)[:2])
            score.errors_m.append(error_m)
            counts["inside"] += error_m <= asset["properties"]["error_m"]

    findings = [(asset["properties"], string) for asset, string in assets if is_finding(asset)]
    true = [(finding, string) for finding, string in findings if string and string.defects]
    reported = {string for _, string in true}
    counts["reported"] += len(reported)
    counts["unassigned"] += sum(finding["tower"] is None for finding, _ in true)
    counts["wrong tower"] += sum(finding["tower"] not in (None, string.tower) for finding, string in true)
    counts["doubled"] += len(true) - len(reported)
    counts["false"] += len(findings) - len(true)
    clear_s = dict(first_clear_views_s(flight.plan))
    for alert in alerts:
        if (string := shown(flight, alert)) in clear_s:
            alert_s = datetime.fromisoformat(alert["properties"]["revised"].replace("Z", "+00:00")).timestamp()
            score.delays_s.append(max(alert_s - START_NS / SECOND_NS - clear_s.pop(string), 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--flights", type=int, default=10, help="Flights of each variant")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--model", help="Render the flights and use this model")
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS), metavar="VARIANT")
    options = parser.parse_args()
    detector = Detector(options.model) if options.model else None
    for index, name in enumerate(options.only):
        score, kind = Score(), KINDS.get(name, SimulatedFlight)
        for seed in tqdm(
            range(options.first_seed, options.first_seed + options.flights), name, leave=False, disable=None
        ):
            flight = kind(seed, render=bool(detector), **STANDARD | VARIANTS[name])
            fly(flight, detector or TruthDetector(flight, **DETECTOR_ERRORS), score)
        row = {"Flight": name} | score.row()
        if not index:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    main()
