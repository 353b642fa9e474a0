import json
import sys
from pathlib import Path

import rclpy

from insulator_inspect.core.settings import Settings
from insulator_inspect.ros.alerts import Alerts
from insulator_inspect.ros.subscriptions import latched


def feature(number, status="active", **more):
    return {"type": "Feature", "id": str(number), "geometry": None, "properties": {"status": status, **more}}


def test_a_late_subscriber_gets_thousands_of_alerts_and_a_snapshot_of_the_active_ones(drone):
    node = rclpy.create_node("insulator_inspect", namespace=drone.namespace)
    try:
        sent = [*map(feature, range(5500)), feature(0, "retracted"), feature(1, "merged")]
        alerts = Alerts(node, Settings(), stored=len(sent))
        for alert in sent:
            alerts.announce(alert)
        alerts.publish_snapshot(None)
        snapshots = drone.listen("insulator_inspect/alerts/all", "std_msgs/msg/String", latched(1))
        script = Path(__file__).with_name("ground_station.py")
        station = drone.run(sys.executable, script, f"{drone.namespace}/insulator_inspect/alerts")
        drone.until(lambda: snapshots and station.output.count("\n") >= len(sent))
        heard = list(map(json.loads, station.output.splitlines()))
    finally:
        node.destroy_node()
    assert heard == sent
    assert json.loads(snapshots[0].data) == {"type": "FeatureCollection", "features": sent[2:-2]}


def test_the_pilot_hears_what_is_new_and_none_of_the_stored_alerts(drone):
    node = rclpy.create_node("insulator_inspect", namespace=drone.namespace)
    try:
        alerts, said = Alerts(node, Settings(), stored=300), []
        alerts.mavlink.send = said.append
        sent = [*map(feature, range(300)), feature(0, "retracted", revision=2, merged_into=None)]
        for alert in sent:
            alerts.announce(alert)
    finally:
        node.destroy_node()
    assert said == sent[-1:]
