"""`insulator-inspect info`: what a flight holds."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from insulator_inspect.cli.flags import add_settings, settings_from
from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.flights import open_flight


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("flight", type=Path, help="a bag, photo folder, video or DJI subtitle file")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_settings(parser, "sources", SourceSettings)


def run(options: argparse.Namespace) -> None:
    facts = asdict(open_flight(options.flight, settings_from(options)).info())
    details, problems = facts.pop("details"), facts.pop("problems")
    if fix := facts["first_position"]:
        facts["first_position"] = {name: fix[name] for name in ("latitude", "longitude", "height_m", "datum")}
    facts |= details
    if options.json:
        print(json.dumps(facts | {"problems": problems}))
        return
    topics = facts.pop("topics", {})
    for name, value in facts.items():
        print(f"{name.replace('_', ' '):18} {_in_words(value)}")
    for topic, about in topics.items():
        print(f"{about['messages']:>18} {topic}  {about['type']}")
    for problem in problems:
        print(f"note: {problem}")


def _in_words(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case None | []:
            return "none"
        case list():
            return ", ".join(value)
        case {"latitude": latitude, "longitude": longitude, "height_m": height_m, "datum": datum}:
            return f"{latitude:.7f}, {longitude:.7f}" + ("" if height_m is None else f", {height_m:.1f} m ({datum})")
        case float():
            return f"{value:.1f}"
    return str(value)
