"""`inspect`: a recorded flight becomes findings and a report."""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from insulator_inspect.cli.flags import add_settings, settings_from
from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.frame import Event, Frame, Skipped
from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.core.settings.inspection import InspectionSettings
from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.flights import open_flight
from insulator_inspect.inspection import Inspection
from insulator_inspect.inspection.decisions import Review
from insulator_inspect.inspection.severity import SEVERITIES
from insulator_inspect.inspection.store import Store
from insulator_inspect.report import write_outputs
from insulator_inspect.report.contents import Contents

TOWER_STATES = {"flagged": "flagged", "clear": "with nothing found", "poor": "seen too poorly", "unseen": "not seen"}
STRING_STATES = {"flagged": "flagged", "healthy": "healthy", "not_assessed": "not assessed"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("flight", type=Path, metavar="FLIGHT", help="A bag, a video, or a folder of photos and videos")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="The inspection folder; an existing one is added to"
    )
    add_settings(parser, "findings", InspectionSettings)
    add_settings(parser, "detector", DetectorSettings)
    add_settings(parser, "flight", SourceSettings)


def run(options: argparse.Namespace) -> None:
    settings = settings_from(options)
    flight = open_flight(options.flight, settings)
    iter(flight)  # A flight without a camera refuses here, before the folder is made.
    with (
        Inspection(options.out, settings) as inspection,
        tqdm(total=flight.frame_count, unit=" frames", disable=None, leave=False) as progress,
    ):

        def advance(event: Event) -> None:
            if isinstance(event, Frame | Skipped) and progress.update():
                progress.set_postfix(findings=inspection.status().counters["findings"], refresh=False)

        inspection.run(flight, options.flight.resolve().name, advance)
    status = inspection.status()
    if not status.counters["frames"]:
        cause = status.problems.get("frames") or next(iter(flight.problems), "it holds none")
        raise FlightError(f"no picture of {options.flight} could be read: {cause}")
    report = write_outputs(inspection.folder)
    with Store(inspection.folder) as store:
        print("\n".join(_summary(Contents.of(Review(store)))))
    print(f"Report:   {report}")


def _summary(contents: Contents) -> list[str]:
    summary, strings = contents.summary, [string.properties for string in contents.strings]
    severities = {level: level for level in reversed(SEVERITIES)}
    lines = [f"Frames:   {summary.frames}" + (f", and {summary.skipped} skipped" if summary.skipped else "")]
    lines += [f"          {source}: {reason}" for source, reason in summary.skipped_examples]
    lines.append(f"Strings:  {_tally([string['condition'] for string in strings], STRING_STATES)}")
    if reasons := sum(contents.hindrances.values(), Counter[str]()):
        lines.append("          not assessed: " + ", ".join(f"{n} {reason}" for reason, n in reasons.most_common()))
    lines.append(f"Findings: {_tally([string['severity'] for string in strings if string['defects']], severities)}")
    if methods := [string["located_by"] for string in strings]:
        lines.append("Located:  " + ", ".join(f"{n} by {method}" for method, n in Counter(methods).most_common()))
    if towers := contents.towers:
        lines.append(f"Towers:   {_tally([tower.state for tower in towers], TOWER_STATES)}")
    return lines + [f"Note:     {problem}" for problem in summary.problems]


def _tally(states: list[str], words: dict[str, str]) -> str:
    parts = ", ".join(f"{states.count(state)} {word}" for state, word in words.items() if state in states)
    return f"{len(states)} ({parts})" if states else "none"
