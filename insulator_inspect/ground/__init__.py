"""Alerts for ground stations outside ROS."""

from insulator_inspect.ground.statustext import StatusTextSender

__all__ = ["StatusTextSender"]
