import re
import sys
from pathlib import Path


def test_the_subscriber_in_the_manual_prints_an_alert_from_before_it_started(drone):
    manual = Path(__file__).resolve().parents[2] / "docs" / "alerts.md"
    (script := drone.cwd / "crew.py").write_text(re.search(r"```python\n(.*?)```", manual.read_text(), re.DOTALL)[1])
    drone.inspector()
    alerts = drone.alerts()
    drone.fly(lambda: alerts, drone.picture(defect=True))
    crew = drone.run(sys.executable, script, "--ros-args", "-r", f"__ns:={drone.namespace}")
    drone.until(lambda: f"{alerts[0]['id']} active ['missing_disc'] None" in crew.output)
