"""`simulate`: record a simulated flight."""

from __future__ import annotations

import argparse
from pathlib import Path

from insulator_inspect.cli.flags import add_settings
from insulator_inspect.sim.bag import write_bag
from insulator_inspect.sim.flight import SimulatedFlight
from insulator_inspect.sim.plan import StandardPlan
from insulator_inspect.sim.sensors import NOISES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="BAG", help="A new folder for the bag")
    parser.add_argument("--noise", choices=NOISES, default="rtk", help="The errors of the telemetry (default: rtk)")
    add_settings(parser, "flight", StandardPlan)


def run(options: argparse.Namespace) -> None:
    flight = SimulatedFlight(
        noise=NOISES[options.noise], **{name: getattr(options, name) for name in StandardPlan.specs()}
    )
    write_bag(flight, options.out)
    faulty = sum(bool(string.defects) for string in flight.truth)
    print(f"{options.out}: {flight.frame_count} frames, {len(flight.truth)} strings, {faulty} of them defective")
