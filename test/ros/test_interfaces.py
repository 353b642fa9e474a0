from importlib.metadata import version

import pytest

from insulator_inspect.ros.subscriptions import message_class

UPSTREAM = {
    "vision_msgs/msg/Detection2DArray": "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
    "vision_msgs/msg/Detection3DArray": "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018",
    "tf2_msgs/msg/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
}


@pytest.mark.skipif(version("rclpy").startswith("3."), reason="Humble has no type hashes")
@pytest.mark.parametrize("type_name", UPSTREAM)
def test_generated_types_are_the_upstream_types_on_the_wire(drone, type_name):
    drone.advertise("/typed", message_class(type_name))
    [info] = drone.until(lambda: drone.node.get_publishers_info_by_topic(f"{drone.namespace}/typed"))
    assert str(info.topic_type_hash) == f"RIHS01_{UPSTREAM[type_name]}"
