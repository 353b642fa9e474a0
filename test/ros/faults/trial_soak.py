import json
import os
import sys
from pathlib import Path

FRAMES = int(os.environ.get("SOAK_FRAMES", 100_000))
PLAN = {"tower_count": FRAMES // 50, "width": 640, "height": 360, "distance_m": 12, "defect_share": 0.05}


def usage(process):
    """Seconds of CPU and MiB resident."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
        "SC_PAGESIZE"
    ) / 2**20


def test_memory_and_time_a_frame_stay_flat(drone, record_property):
    drone.node.destroy_subscription(drone.subscriptions.pop(0))  # Nobody needs 100,000 answers kept.
    plan = json.dumps(PLAN)
    inspector = drone.inspector({"RIG": "truth", "PLAN": plan})
    parameters = ["-r", f"__ns:={drone.namespace}", "-p", "lockstep:=true", "-p", "rate:=0"]
    drone.run(sys.executable, Path(__file__).with_name("long_player.py"), "--ros-args", *parameters, PLAN=plan)
    marks, frames = [], 0
    for fifth in range(1, 6):
        while frames < FRAMES * fifth / 5:
            drone.until(lambda frames=frames: drone.counters().get("frames", 0) > frames)
            frames = drone.counters()["frames"]
        marks.append((frames, *usage(inspector)))
    early_ms, late_ms = (1e3 * (new[1] - old[1]) / (new[0] - old[0]) for old, new in (marks[:2], marks[-2:]))
    early_mib, late_mib = marks[0][2], marks[-1][2]
    record_property(
        f"{FRAMES:,} frames with {drone.counters()['findings']} findings",
        f"after a fifth for warm-up, memory went from {early_mib:.0f} to {late_mib:.0f} MiB,"
        f" and CPU time a frame from {early_ms:.2f} to {late_ms:.2f} ms",
    )
    assert late_mib < 1.05 * early_mib
    assert late_ms < 1.05 * early_ms
