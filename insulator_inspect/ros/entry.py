"""The life of a node's process: signals, logging and the exit code."""

from __future__ import annotations

import argparse
import gc
import logging
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from insulator_inspect.core.errors import InspectError, SettingsError
from insulator_inspect.ros import transport
from insulator_inspect.ros.names import INSPECTOR, PLAYER

if TYPE_CHECKING:
    from rclpy.node import Node

FAILED = 1
CANNOT_START = 2
"""The settings, model or folder are wrong, so starting again would not help."""

log = logging.getLogger("insulator_inspect")


@dataclass
class Stop:
    """A plain flag: a `threading.Event` set from a signal handler can deadlock on its own lock."""

    requested: bool = False

    def request(self, *_: Any) -> None:
        self.requested = True


def inspector() -> int:
    return _run("Inspector", INSPECTOR, segment_mib=8)


def player() -> int:
    return _run("Player", PLAYER, segment_mib=128)


@contextmanager
def running_node(name: str, segment_mib: int, namespace: str | None = None) -> Iterator[Node]:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    with ExitStack() as closing:
        with transport.tuned(segment_mib), _refusals_in_one_line():
            # rclpy's own handlers would shut the context down before the last alerts are out.
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
            closing.callback(rclpy.shutdown)
            node = rclpy.create_node(name, namespace=namespace, automatically_declare_parameters_from_overrides=True)
            closing.callback(node.destroy_node)
        yield node


@contextmanager
def _refusals_in_one_line() -> Iterator[None]:
    """rclpy raises these for a parameter file, an argument or a namespace that it cannot take."""
    from rclpy.exceptions import NameValidationException

    try:
        yield
    except (RuntimeError, NameValidationException) as error:
        cause = re.sub(r", at \S+:\d+|\^$", "", str(error))
        raise SettingsError(f"ROS cannot start: {' '.join(cause.split())}") from error


def _run(program: str, name: str, segment_mib: int) -> int:
    # ROS ignores other arguments, so `player my.mcap` would publish the simulator's made-up positions instead.
    argparse.ArgumentParser(
        prog=program.lower(),
        usage="%(prog)s [--ros-args -p NAME:=VALUE ... --params-file FILE]",
        description="Its parameters are listed in docs/topics.md.",
    ).parse_args(list(takewhile("--ros-args".__ne__, sys.argv[1:])))
    stop = Stop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop.request)
    # Each message type imports this package, which tries to import ROS's whole code generator and does without.
    sys.modules.setdefault("rosidl_generator_py.generate_py_impl", None)  # type: ignore[arg-type]
    # Nearly all that starting creates is kept, so collections would only walk it: now, and later in mid-frame.
    gc.disable()
    code = CANNOT_START
    try:
        with running_node(name, segment_mib) as node:
            log.addHandler(_ToRosout(node.get_logger().name))
            log.setLevel(logging.INFO)
            log.propagate = False
            # Imported only now, so that discovery and Ctrl-C both work during the slow imports.
            started = getattr(import_module(f"{__package__}.{program.lower()}"), program)(node, stop)
            gc.freeze()
            gc.enable()
            code = FAILED
            started.run()
    except ModuleNotFoundError as error:
        print(f"error: {error.name} is not installed; source ROS 2, or see the README's set-up", file=sys.stderr)
    except (InspectError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
    except Exception:
        sys.excepthook(*sys.exc_info())
    else:
        code = 0
    # Python restores the default handlers as it exits, and `ros2 launch` repeats a terminal's Ctrl-C.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    return code


class _ToRosout(logging.Handler):
    """Goes past rclpy's logger, which walks every imported module to find its caller, for tens of milliseconds."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._logger_name = name

    def emit(self, record: logging.LogRecord) -> None:
        from rclpy.impl.implementation_singleton import rclpy_implementation

        rclpy_implementation.rclpy_logging_rcutils_log(
            record.levelno, self._logger_name, self.format(record), record.funcName, record.pathname, record.lineno
        )
