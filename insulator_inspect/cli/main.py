"""Choose the subcommand, and turn errors into one line and an exit code."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from insulator_inspect import __version__
from insulator_inspect.core.errors import InspectError

COMMANDS = {
    "detect": "Find strings and defects in photos",
    "inspect": "Turn a bag, photo folder or video into findings and a report",
    "info": "Say what a flight holds",
    "review": "Confirm, reject and regrade findings in the browser",
    "report": "Write an inspection's report and exports again",
    "doctor": "Check camera, telemetry, model and disk before take-off",
    "simulate": "Record a simulated flight as an MCAP bag",
    "train": "Train or fine-tune a model",
    "evaluate": "Score a model on labelled photos",
    "export": "Write a trained model as ONNX",
    "networks": "List the network architectures and their sizes",
}


def _run(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="insulator-inspect", description="Drone inspection of power line insulators.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        # Only the chosen command is imported: some need PyTorch or ROS, and all cost start-up time.
        if name in arguments[:1]:
            module = import_module(f"{__package__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    return int(options.run(options) or 0)


def main(arguments: Sequence[str] | None = None) -> int:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("insulator_inspect").setLevel(logging.INFO)
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:
        return 0
    except (InspectError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        print(
            f"error: this command needs {error.name}, which is not installed; see the README's extras", file=sys.stderr
        )
    except KeyboardInterrupt:
        return 130
    return 1
