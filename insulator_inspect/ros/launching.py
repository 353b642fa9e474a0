"""What the three launch files share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch.utilities.type_utils import get_typed_value
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from insulator_inspect.core.errors import SettingsError
from insulator_inspect.core.paths import share_dir
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.settings.base import SettingsGroup
from insulator_inspect.core.settings.node import PlayerSettings
from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.ros import names
from insulator_inspect.ros.entry import CANNOT_START

PACKAGE = "insulator_inspect"
CLOSING_S = "120"
"""Time for the inspector to store what it has and write the report, before launch forces it."""


def describe(nodes: Callable[[LaunchContext], list[Node]], *arguments: DeclareLaunchArgument) -> LaunchDescription:
    """A launch of `nodes` and, on request, RViz. Every setting is an argument."""
    return LaunchDescription(
        [
            *arguments,
            DeclareLaunchArgument("rviz", default_value="false", description="Open RViz"),
            DeclareLaunchArgument("namespace", default_value="", description="The drone's ROS namespace"),
            DeclareLaunchArgument(
                "params_file",
                default_value=str(share_dir() / "config" / "inspector.yaml"),
                description="The inspector's parameter file; an argument that is not empty overrides it",
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=spec.help)
                for name, spec in Settings.specs().items()
            ),
            OpaqueFunction(function=lambda context: [*nodes(context), _rviz(context)]),
        ]
    )


def inspector(context: LaunchContext, **overrides: Any) -> Node:
    """Restarted after a crash, into the same inspection."""
    return _node(
        context,
        "inspector",
        _given(context, Settings) | overrides,
        on_exit=_after_inspector,
        respawn=True,
        respawn_delay=1.0,
        sigterm_timeout=CLOSING_S,
        additional_env={names.RUN_VARIABLE: names.new_run()},
    )


def playback(context: LaunchContext, flight: str, **inspecting: Any) -> list[Node]:
    """A player in lock-step with an inspector. The launch ends with the flight."""
    # Settings about topics describe the recording, so they are the player's; the inspector hears only the player.
    played = asdict(SourceSettings(image_topic="camera/image_raw"))
    playing = _given(context, PlayerSettings) | {"flight": flight, "lockstep": True}
    return [
        inspector(context, **inspecting | played),
        _node(context, "player", playing, on_exit=_after_player),
    ]


def _given(context: LaunchContext, group: type[SettingsGroup]) -> dict[str, Any]:
    """The settings of a group that were given as launch arguments."""
    values = {}
    for name, spec in group.specs().items():
        if text := context.launch_configurations.get(name):
            values[name] = get_typed_value(text, type(spec.default))
    return values


def _node(context: LaunchContext, executable: str, values: dict[str, Any], **options: Any) -> Node:
    params_file = Path(context.launch_configurations["params_file"]).expanduser()
    if not params_file.is_file():  # Launch would only warn, and fly with the defaults.
        raise SettingsError(f"params_file {params_file} does not exist")
    # Without its type, a folder named 2027 would arrive as a number.
    typed = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
    return Node(
        package=PACKAGE,
        executable=executable,
        namespace=context.launch_configurations["namespace"] or None,
        parameters=[params_file, typed],
        output="screen",
        **options,
    )


def _after_inspector(event: Any, context: LaunchContext) -> list[Shutdown]:
    if event.returncode == CANNOT_START:
        raise RuntimeError("the inspector cannot start; its error is above")
    return [Shutdown(reason="the inspector was stopped")] if event.returncode == 0 else []


def _after_player(event: Any, context: LaunchContext) -> list[Shutdown]:
    if event.returncode and not context.is_shutdown:
        raise RuntimeError("the flight was not played to its end; the error is above")
    return [Shutdown(reason="the flight has ended")]


def _rviz(context: LaunchContext) -> Node:
    namespace = context.launch_configurations["namespace"]
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace or None,
        arguments=["-d", str(share_dir() / "config" / "inspection.rviz"), "-f", names.frame_name(namespace, "map")],
        remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
