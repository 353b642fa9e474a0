"""ROS 2 and ROS 1 bags, whole or damaged, read without ROS."""

from insulator_inspect.flights.bags.writing import write_bag

__all__ = ["write_bag"]
