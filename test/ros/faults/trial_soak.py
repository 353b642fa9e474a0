import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

FRAMES = int(os.environ.get("SOAK_FRAMES", 100_000))
PLAN = json.dumps({"tower_count": FRAMES // 50, "width": 640, "height": 360, "distance_m": 12, "defect_share": 0.05})


class Mark(NamedTuple):
    frames: int
    cpu_s: float
    resident_mib: float
    allocated_mib: float
    """Without libraries' pages, which the kernel may drop and so hide growth."""

    def frame_ms_since(self, earlier):
        return 1e3 * (self.cpu_s - earlier.cpu_s) / (self.frames - earlier.frames)


class LongFlight:
    def __init__(self, drone):
        self.drone = drone
        drone.node.destroy_subscription(drone.subscriptions.pop(0))  # Nobody needs 100,000 answers kept.
        inspector = drone.inspector({"RIG": "truth", "PLAN": PLAN}, output_dir=drone.cwd / drone.namespace[1:])
        self._proc = Path(f"/proc/{inspector.pid}")
        parameters = ["-r", f"__ns:={drone.namespace}", "-p", "lockstep:=true", "-p", "rate:=0"]
        drone.run(sys.executable, Path(__file__).with_name("long_player.py"), "--ros-args", *parameters, PLAN=PLAN)

    def mark(self, share=0.0):
        """At the inspector's next count of its frames that reaches this share of the soak."""
        while True:
            known = self._frames()
            self.drone.until(lambda known=known: self._frames() > known)
            if self._frames() >= share * FRAMES:
                break
        fields = (self._proc / "stat").read_text().rpartition(")")[2].split()
        cpu_s = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        mib = {
            name: int(kib) / 1024 for name, kib in re.findall(r"(\w+):\s+(\d+) kB", (self._proc / "status").read_text())
        }
        return Mark(self._frames(), cpu_s, mib["VmRSS"], mib["RssAnon"] + mib["RssShmem"] + mib["VmSwap"])

    def _frames(self):
        return self.drone.counters().get("frames", 0)


def test_memory_and_time_a_frame_stay_flat(new_drone, record_property):
    """A frame's CPU time follows the machine's other load, so the early frames are flown again beside the last."""
    old = LongFlight(new_drone())
    warm = old.mark(0.2)
    old.mark(0.85)
    young = LongFlight(new_drone())
    young_start, old_start = young.mark(0.02), old.mark()
    end = old.mark(1)
    late_ms, early_ms = end.frame_ms_since(old_start), young.mark().frame_ms_since(young_start)
    growth_mib = end.allocated_mib - warm.allocated_mib
    record_property(
        f"{FRAMES:,} frames with {old.drone.counters()['findings']} findings",
        f"after a fifth for warm-up, memory grew by {growth_mib:.1f} MiB on {warm.resident_mib:.0f};"
        f" the last frames took {late_ms / early_ms:.2f} times the CPU time of the first",
    )
    assert growth_mib < 0.05 * warm.resident_mib
    assert late_ms < 1.05 * early_ms
