"""The live node: events from topics go into an `Inspection`, and what comes out is published.

The main thread takes the messages and runs the detector, so that no hand-over delays a frame and an exception ends
the process. An executor on a second thread serves parameters, the pause service and the slow periodic topics.
"""

from __future__ import annotations

import logging
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from rclpy.clock import Clock, ClockType  # type: ignore[attr-defined]
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection2DArray

from insulator_inspect.core.frame import Frame
from insulator_inspect.core.settings import Settings
from insulator_inspect.inspection import Inspection
from insulator_inspect.inspection.store import FILE_NAME, Store
from insulator_inspect.ros.alerts import Alerts
from insulator_inspect.ros.annotated import Annotated
from insulator_inspect.ros.checks import Check, Level
from insulator_inspect.ros.diagnostics import Diagnostics
from insulator_inspect.ros.entry import Stop
from insulator_inspect.ros.inputs import Inputs
from insulator_inspect.ros.messages import DetectionMessages, message_writer
from insulator_inspect.ros.names import default_folder
from insulator_inspect.ros.parameters import Parameters
from insulator_inspect.ros.scene import Scene
from insulator_inspect.ros.transport import release_freed_memory

log = logging.getLogger(__name__)

REPORT_PERIOD_S = 1.0
IDLE_S = 3.0
"""After this long without a frame, open tracks are ended, so that their findings are announced."""


class Inspector:
    def __init__(self, node: Node, stop: Stop) -> None:
        self._node = node
        self._stop = stop
        self._parameters = Parameters(node, Settings)
        settings = self._parameters.settings
        folder = Path(settings.output_dir).expanduser() if settings.output_dir else default_folder(node.get_namespace())
        self._detections = node.create_publisher(Detection2DArray, "~/detections", 10)
        self._answers = DetectionMessages()
        self._writer = message_writer()
        self._annotated = Annotated(node)
        self._alerts = Alerts(node, settings, _stored_alerts(folder))
        self._inputs = Inputs(node, settings)
        self._inspection = Inspection(folder, settings, on_alert=self._alerts.announce)
        self._inspection.detector.prepare()
        self._scene = Scene(node, self._inspection)
        self._diagnostics = Diagnostics(node, self._inputs, self._inspection)
        self._busy_s = 0.0
        self._parameters.on_change(self._inspection.update)
        node.create_service(SetBool, "~/pause", self._pause)
        # Steady time goes on while a bag's /clock is paused or absent.
        node.create_timer(REPORT_PERIOD_S, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))
        for problem in self._parameters.unknown:
            log.warning("%s", problem)

    def run(self) -> None:
        # Another thread may hold the interpreter for 5 ms by default, which is a whole frame's work.
        sys.setswitchinterval(0.0005)
        release_freed_memory()
        log.info("Inspecting into %s with %s", self._inspection.folder.absolute(), self._inspection.detector.runtime)
        with ExitStack() as closing:
            closing.callback(lambda: self._alerts.close(self._inspection.origin))
            closing.enter_context(self._inspection)
            closing.callback(self._annotated.close)
            self._alerts.publish_snapshot(self._inspection.origin)
            executor = SingleThreadedExecutor()
            executor.add_node(self._node)
            spinning = closing.enter_context(ThreadPoolExecutor(1, "executor")).submit(executor.spin)
            closing.callback(executor.shutdown)
            last_frame = None
            while not self._stop.requested:
                if self._inspect_what_came():
                    last_frame = time.monotonic()
                elif last_frame and time.monotonic() - last_frame > IDLE_S:
                    self._inspection.flush()
                    last_frame = None
                self._inspection.detector.prepare()
                if spinning.done():
                    spinning.result()
        self._write_report()

    def _inspect_what_came(self) -> bool:
        """Whether a frame was among it."""
        had_frame = False
        for event in self._inputs.poll():
            if isinstance(event, Frame):
                self._inspect(event)
                had_frame = True
            else:
                self._inspection.feed(event)
        return had_frame

    def _inspect(self, frame: Frame) -> None:
        frame.image.flags.writeable = False  # It is never used again, so evidence may keep it without a copy.
        header = self._writer.header(frame.stamp_ns, self._inputs.frame_id)
        detections = self._inspection.feed(
            frame, lambda found: self._detections.publish(self._answers.fill(found, header))
        )
        assert detections is not None
        self._scene.publish_camera(header.stamp)
        self._annotated.offer(frame.image, detections, header, self._parameters.settings)
        self._busy_s += time.monotonic() - self._inputs.decoding_began

    def _pause(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._inputs.paused = request.data
        response.success, response.message = True, "paused" if request.data else "inspecting"
        return response

    def _report(self) -> None:
        self._alerts.publish_snapshot(self._inspection.origin)
        self._scene.publish(self._inspection.status().counters["alerts"])
        problems = {"parameters": " ".join(self._parameters.unknown), "mavlink": self._alerts.mavlink.problem}
        self._diagnostics.publish(
            self._busy_s, [Check(name, Level.WARN, text) for name, text in problems.items() if text]
        )

    def _write_report(self) -> None:
        from insulator_inspect.report import write_outputs

        counters = self._inspection.status().counters
        log.info(
            "%d findings in %d frames (%d dropped, %d unreadable). Report: %s",
            *(counters["findings"], counters["frames"], self._inputs.dropped, counters["skipped"]),
            write_outputs(self._inspection.folder).absolute(),
        )


def _stored_alerts(folder: Path) -> int:
    if not (folder / FILE_NAME).is_file():
        return 0
    with Store(folder) as store:
        return len(store.alerts())
