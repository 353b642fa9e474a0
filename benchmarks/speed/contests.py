"""The measures. Contestants take turns over several rounds, so that a slow spell of the machine falls on all."""

from __future__ import annotations

import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import cv2
import numpy as np

from benchmarks.speed import camera, footage, peer
from insulator_inspect import Detector, Inspection
from insulator_inspect.core.arrays import Array
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.flights import open_flight
from insulator_inspect.flights.ahead import ahead
from insulator_inspect.flights.bags.writing import write_bag
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.inspection.foresight import search_ahead


def _alone(job: Callable[[], Any]) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(job).result()


def _each(work: Callable[[Any], object], things: Iterable[Any]) -> None:
    for thing in things:
        work(thing)


def _row(measure: str, ours: float, theirs: float, unit: str) -> str:
    return f"{measure:52} ours {ours:8.2f} {unit:2}  peer {theirs:8.2f} {unit:2}  {theirs / ours:5.2f}x"


@dataclass
class Contests:
    strings: Mapping[Path, Array]
    """The photos, each with its strings' boxes."""
    folder: Path
    frames: int
    rounds: int
    backend: str

    def seconds(self, jobs: Mapping[str, Callable[[], object]]) -> dict[str, float]:
        """Each job's median time, after a round for warming up."""
        times: dict[str, list[float]] = {name: [] for name in jobs}
        for _ in range(1 + self.rounds):
            for name, job in jobs.items():
                started = time.perf_counter()
                job()
                times[name].append(time.perf_counter() - started)
        return {name: median(taken[1:]) for name, taken in times.items()}

    @property
    def photos(self) -> list[Path]:
        return list(self.strings)

    @cached_property
    def detector(self) -> Detector:
        return Detector(backend=self.backend, device="cpu")

    @cached_property
    def peers(self) -> dict[str, Path]:
        return {name: peer.build(self.folder, name, peer.VIDEO_SIZE, self.photos) for name in ("torch", *peer.EXPORTS)}

    @cached_property
    def peer_ms(self) -> dict[str, float]:
        frames = list(footage.pictures(footage.flight(self.photos, 30)))
        jobs = {name: partial(_each, peer.load(path), frames) for name, path in self.peers.items()}
        return {name: 1000 * taken / len(frames) for name, taken in self.seconds(jobs).items()}

    @property
    def fastest_peer(self) -> str:
        return min(self.peer_ms, key=self.peer_ms.__getitem__)

    def inspect(self, events: Iterable[Event], detector: Detector | None = None) -> dict[str, int]:
        with (
            tempfile.TemporaryDirectory(dir=self.folder) as out,
            Inspection(out, detector=detector or self.detector) as inspection,
        ):
            inspection.run(events)
            return inspection.status().counters

    def _race(self, name: str, events: list[Event], rival: Callable[..., Any], ours: Detector) -> str:
        frames, counters = list(footage.pictures(events)), self.inspect(events, ours)
        taken = self.seconds({"ours": partial(self.inspect, events, ours), "peer": partial(_each, rival, frames)})
        load = f"{counters['strings'] / len(frames):.1f} strings, {counters['looks'] / len(frames):.2f} looks a frame"
        return _row(f"{name} ({load})", *(1000 * value / len(frames) for value in taken.values()), "ms")

    def video(self) -> Iterator[str]:
        """Arrays to findings in one process, against the peer's `predict` on the same arrays."""
        yield f"ours: {self.detector.runtime}; peer: " + ", ".join(f"{k} {v:.1f} ms" for k, v in self.peer_ms.items())
        rival = peer.load(self.peers[self.fastest_peer])
        for height, rows in ((1080, 1), (720, 1), (2160, 1), (1080, 3)):
            events = list(footage.flight(self.photos, self.frames // (1 + height // 2000), height, rows))
            yield self._race(f"{height}p", events, rival, self.detector)
        crowd = footage.write_strings(self.strings, self.folder / "strings")
        yield self._race("1080p", list(footage.flight(crowd, self.frames, rows=5)), rival, self.detector)
        ground = self.folder / "ground.png"
        cv2.imwrite(str(ground), np.random.default_rng(0).integers(60, 140, (90, 160, 3), np.uint8))
        yield self._race("1080p", list(footage.flight([ground], self.frames)), rival, self.detector)

    def stills(self) -> Iterator[str]:
        """One at a time, and as `detect` goes through a folder. There the peer's files are decoded ahead too."""
        paths = footage.write_stills(self.photos, self.folder / "stills", 12)
        size = (peer.TILE, peer.TILE)
        rival = peer.load(peer.build(self.folder, self.fastest_peer, size, self.photos), size)
        readers = [lambda path=path: Frame(read_photo(path), 0, path.name, still=True) for path in paths]
        taken = self.seconds(
            {
                "ours": partial(_each, lambda path: self.detector.detect(read_photo(path)), paths),
                "peer": partial(_each, lambda path: _each(rival, peer.tiles(path)), paths),
                "ours ahead": lambda: _each(id, search_ahead(self.detector, ahead(readers))),
                "peer ahead": lambda: _each(partial(_each, rival), ahead(partial(peer.tiles, path) for path in paths)),
                "decoding": partial(_each, read_photo, paths),
            }
        )
        ours, theirs, ours_ahead, theirs_ahead, decoding = (1000 * value / len(paths) for value in taken.values())
        yield _row(f"12 MP still, file to boxes ({decoding:.0f} ms is decoding)", ours, theirs, "ms")
        yield _row("A folder of them, each", ours_ahead, min(theirs, theirs_ahead), "ms")

    def replay(self) -> Iterator[str]:
        write_bag(bag := self.folder / "bag", footage.flight(self.photos, self.frames))
        footage.write_video(footage.flight(self.photos, self.frames), video := self.folder / "video.mp4")
        jobs = {
            "JPEG bag": lambda: self.inspect(open_flight(bag)),
            "H.264 file": lambda: self.inspect(open_flight(video)),
        }
        for name, taken in self.seconds(jobs).items():
            yield f"1080p {name} to findings: {self.frames / taken / footage.RATE_HZ:.1f}x real time"

    def dds(self) -> Iterator[str]:
        out = self.folder / "live"
        ours = [str(Path(sys.executable).with_name("inspector")), "--ros-args", "-p", f"output_dir:={out}"]
        ours += ["-p", f"backend:={self.backend}", "-p", "device:=cpu"]
        node = [sys.executable, "-m", peer.__name__]
        entries: dict[str, tuple[list[str], dict[str, Any]]] = {
            "ours": (ours, {}),
            f"peer on {self.fastest_peer}": ([*node, str(self.peers[self.fastest_peer]), "tuned"], {}),
            "peer as it comes": ([*node, str(self.peers["torch"]), "plain"], {"tuned": False}),
        }
        extras = {
            f"ours, {height}p {'JPEG' if jpeg else 'raw'}": (ours, {"height": height, "jpeg": jpeg})
            for height, jpeg in ((720, False), (2160, False), (720, True), (1080, True), (2160, True))
        }
        trials: dict[str, list[camera.Trial]] = {name: [] for name in entries | extras}
        for name, (command, how) in [*entries.items()] * self.rounds + [*extras.items()]:
            shutil.rmtree(out, ignore_errors=True)
            frames = self.frames // (1 if name in entries else 3)
            trials[name].append(_alone(partial(camera.film, command, self.photos, frames, **{"tuned": True} | how)))
        for name, runs in trials.items():
            times = [latency for run in runs for latency in run.latencies_ms]
            yield (
                f"{name:24} publish to detections: mean {fmean(times):5.1f}, median {median(times):5.1f}, "
                f"99th {np.percentile(times, 99):5.1f} ms; start {median(run.start_s for run in runs):.2f} s; "
                f"resident {median(run.resident_mb for run in runs):.0f} MB"
            )

    def gpu(self) -> Iterator[str]:
        ours, events = Detector(device="cuda"), list(footage.flight(self.photos, self.frames))
        weights, frames = peer.build(self.folder / "gpu", "torch", peer.VIDEO_SIZE), list(footage.pictures(events))
        rivals = {half: peer.load(weights, device=0, half=half) for half in (False, True)}
        jobs = {half: partial(_each, rival, frames) for half, rival in rivals.items()}
        taken = self.seconds(
            {
                "strings": partial(_each, ours.find, frames),
                "strings and a close look": partial(
                    _each, lambda frame: ours.examine(frame, found := ours.find(frame), range(len(found))[:1]), frames
                ),
                "peer": jobs[False],
                "peer in half precision": jobs[True],
            }
        )
        *mine, full, half = (1000 * value / len(frames) for value in taken.values())
        yield f"ours: {ours.runtime}; peer: torch {full:.2f} ms, in half precision {half:.2f} ms"
        for name, milliseconds in zip(taken, mine, strict=False):
            yield _row(f"1080p array to {name}", milliseconds, min(full, half), "ms")
        yield self._race("1080p", events, rivals[half < full], ours)

    def commands(self) -> Iterator[str]:
        """Whole commands, start-up included, on a small input and one ten times as large."""
        for scale in (1, 10):
            here = self.folder / f"commands-{scale}"
            here.mkdir()
            footage.write_stills(self.photos, here / "photos", 4 * scale)
            write_bag(here / "bag", footage.flight(self.photos, 60 * scale))
            for line in ("detect photos", "inspect photos --out a", "info bag", "inspect bag --out b", "report b"):
                started = time.perf_counter()
                command = [sys.executable, "-m", "insulator_inspect", *line.split()]
                subprocess.run(command, cwd=here, check=True, capture_output=True)
                yield f"{4 * scale:2} stills, {60 * scale:3} frames: {line:24} {time.perf_counter() - started:.2f} s"
