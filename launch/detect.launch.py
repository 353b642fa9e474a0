"""Inspect a live flight."""

from launch.actions import DeclareLaunchArgument

from insulator_inspect.ros import launching


def generate_launch_description():
    return launching.describe(
        lambda context: [
            launching.inspector(context, use_sim_time=context.launch_configurations["use_sim_time"].lower() == "true")
        ],
        DeclareLaunchArgument("use_sim_time", default_value="false", description="Follow /clock, as of a played bag"),
    )
