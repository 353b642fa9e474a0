"""Time the review page and the report on a large inspection: python -m benchmarks.review

One simulated 1080p tower is inspected, then copied along a line. Needs Chromium on PATH.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from insulator_inspect.inspection import Inspection
from insulator_inspect.inspection.store import Store, is_finding
from insulator_inspect.report.outputs import OUTPUTS
from insulator_inspect.sim.flight import STANDARD, SimulatedFlight
from insulator_inspect.sim.truth import TruthDetector

COMMAND = [sys.executable, "-m", "insulator_inspect"]
FINDINGS_A_TOWER = 5
SPAN_DEG = 0.003


def build(folder: Path, findings: int, healthy: int) -> None:
    flight = SimulatedFlight(1, **STANDARD | {"tower_count": 1})
    with Inspection(folder, detector=TruthDetector(flight)) as inspection:
        inspection.run(flight)
    with Store(folder) as store, store.connection as sql:
        strings = [string for string in store.assets() if string["properties"]["status"] == "active"]
        flagged, others = ([string for string in strings if is_finding(string) == kind] for kind in (True, False))
        towers, first = max(1, findings // FINDINGS_A_TOWER), flight.towers[0]
        sql.executescript("DELETE FROM assets; DELETE FROM path")
        for tower in range(towers):
            sql.execute(
                "INSERT INTO towers VALUES (?, ?, ?, 1)",
                (f"L{tower}", first.latitude, first.longitude + tower * SPAN_DEG),
            )
        for step in range(towers * 20):
            sql.execute(
                "INSERT INTO path VALUES (?, ?, ?)",
                (step * 10**9, first.latitude + 2e-4, first.longitude + step * SPAN_DEG / 20),
            )
        for number, string in enumerate([*islice(cycle(flagged), findings), *islice(cycle(others), healthy)], 1):
            copy = json.loads(json.dumps(string))
            copy["id"] = f"copy-{number}"
            copy["properties"]["tower"] = f"L{number % towers}"
            copy["geometry"]["coordinates"][0] += number % towers * SPAN_DEG
            # A name for each, so that no cache makes the copies cheaper than real findings.
            evidence = copy["properties"]["evidence"]
            for kind in ("crop", "context"):
                (folder / f"evidence/{number}-{kind}.jpg").hardlink_to(folder / evidence[kind])
                evidence[kind] = f"evidence/{number}-{kind}.jpg"
            sql.execute(
                "INSERT INTO assets (id, change, feature) VALUES (?, ?, ?)", (copy["id"], number, json.dumps(copy))
            )


def time_report(folder: Path) -> None:
    start = time.perf_counter()
    subprocess.run([*COMMAND, "report", folder], check=True, stdout=subprocess.DEVNULL)
    sizes = ", ".join(f"{name} {(folder / name).stat().st_size / 1e6:.0f} MB" for name in OUTPUTS)
    print(f"report and exports: {time.perf_counter() - start:.1f} s (target 30 s); {sizes}")


def time_page(folder: Path) -> None:
    start = time.perf_counter()
    server = subprocess.Popen(
        [*COMMAND, "review", folder, "--port=0", "--no-browser"], stdout=subprocess.PIPE, text=True
    )
    try:
        address = server.stdout.readline().split()[2]
        print(f"server ready: {time.perf_counter() - start:.1f} s")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            ).new_page()
            start = time.perf_counter()
            page.goto(address, wait_until="commit")
            page.wait_for_function(
                "() => document.querySelector('#crop img')?.complete && document.querySelector('#map .leaflet-tooltip')"
            )
            print(f"list, picture and map shown: {time.perf_counter() - start:.2f} s (target 2 s)")
            delays = []
            for _ in range(20):
                before, start = page.get_attribute("#string", "data-id"), time.perf_counter()
                page.keyboard.press("c")
                page.wait_for_function("id => document.querySelector('#string').dataset.id !== id", arg=before)
                delays.append(time.perf_counter() - start)
            print(f"from a confirming key to the next finding: median {statistics.median(delays) * 1000:.0f} ms")
    finally:
        server.kill()
        server.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--findings", type=int, default=5000)
    parser.add_argument("--healthy", type=int, default=20_000, help="Strings with nothing flagged")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch), options.findings, options.healthy)
        time_report(Path(scratch))
        time_page(Path(scratch))
