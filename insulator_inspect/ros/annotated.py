"""Pictures with boxes, drawn on a thread of their own and only while someone listens."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.detections import Detections
from insulator_inspect.core.settings.node import NodeSettings
from insulator_inspect.detect.drawing import draw
from insulator_inspect.ros.messages import message_writer

JPEG_QUALITY = 70
PUBLISHING_SHARE = 0.05
"""`publish` holds Python's lock, for long when the viewer is behind a slow link; it gets this share of the time."""


class Annotated:
    def __init__(self, node: Node) -> None:
        self._raw = node.create_publisher(Image, "~/annotated", 1)
        self._jpeg = node.create_publisher(CompressedImage, "~/annotated/compressed", 1)
        self._writer = message_writer()
        self._pool = ThreadPoolExecutor(1, "annotate")
        self._drawing: Future[None] | None = None
        self._due = 0.0

    def offer(self, image: Picture, detections: Detections, header: Header, settings: NodeSettings) -> None:
        if self._drawing:
            if not self._drawing.done():
                return
            self._drawing.result()
        now = time.monotonic()
        if now >= self._due and (self._raw.get_subscription_count() or self._jpeg.get_subscription_count()):
            period_s = 1 / settings.annotated_rate_hz
            self._due = max(self._due + period_s, now + period_s / 2)
            self._drawing = self._pool.submit(self._publish, image, detections, header, settings.annotated_side_px)

    def close(self) -> None:
        self._pool.shutdown()

    def _publish(self, image: Picture, detections: Detections, header: Header, side_px: int) -> None:
        picture = draw(image, detections, side_px)
        outgoing = []
        if self._jpeg.get_subscription_count():
            outgoing.append((self._jpeg, self._writer.jpeg(picture, header, JPEG_QUALITY)))
        if self._raw.get_subscription_count():
            outgoing.append((self._raw, self._writer.image(picture, header)))
        start = time.monotonic()
        for publisher, message in outgoing:
            publisher.publish(message)
        self._due = max(self._due, start + (time.monotonic() - start) / PUBLISHING_SHARE)
