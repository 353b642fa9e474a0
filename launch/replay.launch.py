"""Inspect a recorded flight through the live node. No frame is lost, and the launch ends with the flight."""

from launch.actions import DeclareLaunchArgument

from insulator_inspect.ros import launching


def generate_launch_description():
    return launching.describe(
        lambda context: launching.playback(context, context.launch_configurations["bag"]),
        DeclareLaunchArgument("bag", description="A bag, a photo folder or a video"),
        DeclareLaunchArgument("rate", default_value="0", description="Times real time; 0 is as fast as possible"),
    )
