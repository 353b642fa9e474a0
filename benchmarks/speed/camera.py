"""A camera that starts a node, sends it frames over DDS, and times its answers."""

from __future__ import annotations

import re
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.speed import footage
from insulator_inspect.core.frame import Frame
from insulator_inspect.ros import transport

_PERIOD_S = 1 / 15
_WARM_UP_FRAMES = 10
_PATIENCE_S = 90


@dataclass(frozen=True)
class Trial:
    latencies_ms: list[float]
    start_s: float
    resident_mb: float


def film(
    command: Sequence[str], photos: Sequence[Path], frames: int, tuned: bool, height: int = 1080, jpeg: bool = False
) -> Trial:
    """Call in a process of its own: the transport settings last as long as it does."""
    import rclpy
    from vision_msgs.msg import Detection2DArray

    from insulator_inspect.flights.stamps import stamp_ns
    from insulator_inspect.ros.messages import message_writer
    from insulator_inspect.ros.subscriptions import message_class

    with transport.tuned(segment_mib=128) if tuned else nullcontext():
        rclpy.init()
        node = rclpy.create_node("camera")
    writer = message_writer(jpeg)
    publishers = {
        topic: node.create_publisher(message_class(kind), topic, 2 if topic == writer.camera else 50)
        for topic, kind in writer.topics.items()
        if topic != "/tf_static"
    }
    answered: dict[int, float] = {}
    node.create_subscription(
        Detection2DArray,
        "/insulator_inspect/detections",
        lambda answer: answered.setdefault(stamp_ns(answer), time.perf_counter()),
        10,
    )
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)

    def send(messages: list[tuple[str, Any]], patience_s: float) -> float | None:
        """The time to the answer, which must carry this frame's own stamp."""
        for topic, message in messages:
            sent = time.perf_counter()
            publishers[topic].publish(message)
        while topic == writer.camera and (left_s := sent + patience_s - time.perf_counter()) > 0:
            executor.spin_once(left_s)
            if stamp_ns(message) in answered:
                return answered[stamp_ns(message)] - sent
        return None

    events = list(footage.flight(photos, frames + _WARM_UP_FRAMES, height))
    first = next(event for event in events if isinstance(event, Frame))
    knock = writer.messages(replace(first, stamp_ns=first.stamp_ns - 10**8))
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while send(knock, _PERIOD_S) is None:
                if process.poll() is not None or time.perf_counter() - started > _PATIENCE_S:
                    raise RuntimeError(f"no answer from {' '.join(command)}")
            start_s, latencies = time.perf_counter() - started, []
            for event in events:
                if (messages := writer.messages(event)) and (latency := send(messages, 1.0)) is not None:
                    latencies.append(1000 * latency)
                    time.sleep(max(0, _PERIOD_S - latency))
            resident_kb = int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0])
        finally:
            process.send_signal(signal.SIGINT)
    rclpy.shutdown()
    if len(latencies) < frames + _WARM_UP_FRAMES:
        raise RuntimeError(f"{' '.join(command)} left frames unanswered")
    return Trial(latencies[_WARM_UP_FRAMES:], start_s, resident_kb / 1024)
