import gc

import numpy as np
import pytest
from sensor_msgs.msg import Image

from insulator_inspect.flights.images import decode_image
from insulator_inspect.ros import raw_images
from insulator_inspect.ros.subscriptions import Subscriptions, Wanted


@pytest.fixture(params=["one copy", "rclpy"])
def carry(request, drone, monkeypatch):
    """Sends a message through the middleware, and returns its arrival."""
    if request.param == "rclpy":
        monkeypatch.setattr(raw_images, "has_known_layout", lambda: False)
    subscriptions = Subscriptions(drone.node)
    drone.advertise("/image", Image)
    drone.until(lambda: drone.node.count_publishers(f"{drone.namespace}/image"))
    subscriptions.follow({f"{drone.namespace}/image": Wanted("sensor_msgs/msg/Image", 2)})
    drone.until(drone.publishers["/image"].get_subscription_count)

    def carry(message):
        drone.publish("/image", message)
        [arrival] = drone.until(lambda: subscriptions.take(0.1))
        return arrival

    yield carry
    subscriptions.follow({})


def test_the_layout_of_this_ros_release_is_known():
    assert raw_images.has_known_layout()


def test_every_field_arrives_as_it_was_sent(drone, carry):
    for sent in drone.frame(), Image(encoding="empty"):
        got = carry(sent).message
        for field in Image.get_fields_and_field_types().keys() - {"data"}:
            assert getattr(got, field) == getattr(sent, field)
        assert bytes(got.data) == bytes(sent.data)


def test_an_arrival_says_when_it_was_sent_and_which_it_is(drone, carry):
    before_ns = drone.node.get_clock().now().nanoseconds
    first, second = carry(drone.frame()), carry(drone.frame())
    assert before_ns <= first.sent_ns <= second.sent_ns <= drone.node.get_clock().now().nanoseconds
    assert first.sequence is None or second.sequence == first.sequence + 1


def test_a_view_of_a_picture_outlives_its_message(drone, carry):
    picture = drone.picture()
    corner = decode_image(carry(drone.frame(picture)).message)[:50, :50]
    gc.collect()
    for _ in range(3):
        carry(drone.frame(np.zeros_like(picture)))
    assert np.array_equal(corner, picture[:50, :50])
