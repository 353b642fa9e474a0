"""Prints a line for each message on a topic. It uses ROS as it comes, with nothing of ours."""

import sys

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

if __name__ == "__main__":
    topic = sys.argv[1]
    rclpy.init()
    node = rclpy.create_node("ground_station")
    if "alerts" in topic:
        history = QoSProfile(depth=10_000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(String, topic, lambda alert: print(alert.data, flush=True), history)
    else:
        kind = CompressedImage if topic.endswith("compressed") else Image
        node.create_subscription(kind, topic, lambda picture: print(len(picture.data), flush=True), 1)
    rclpy.spin(node)
