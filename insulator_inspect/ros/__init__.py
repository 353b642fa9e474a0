"""The ROS 2 nodes: shells that turn topics into events, and results into topics."""
