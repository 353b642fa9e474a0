"""Time and memory of reading flights, without the detector: `python benchmarks/decoding.py PHOTO`.

The photo is tiled and shifted into 12-megapixel stills, 1080p bags and a 1080p H.264 video. Each is read at two
lengths, in a process of its own, to show that memory does not grow with the flight.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.frame import Frame
from insulator_inspect.flights import open_flight
from insulator_inspect.flights.bags import write_bag
from insulator_inspect.flights.photos import read_photo


def views(photo: Picture, width: int, height: int, count: int) -> Iterator[Picture]:
    wall = np.pad(photo, ((0, height), (0, width + 4 * count), (0, 0)), "symmetric")
    return (np.ascontiguousarray(wall[:height, 4 * n : 4 * n + width]) for n in range(count))


def save_stills(path: Path, photo: Picture, count: int) -> None:
    path.mkdir()
    for number, picture in enumerate(views(photo, 4000, 3000, count)):
        cv2.imwrite(str(path / f"{number}.jpg"), picture)


def save_bag(path: Path, photo: Picture, count: int, compressed: bool) -> None:
    frames = (Frame(picture, n * 33_333_333 + 1, "") for n, picture in enumerate(views(photo, 1920, 1080, count)))
    write_bag(path, frames, compressed)


def save_video(path: Path, photo: Picture, count: int) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast", "crf": "18"}, width=1920, height=1080)
        for picture in views(photo, 1920, 1080, count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode(None))


def measure(path: Path) -> str:
    flight = open_flight(path)
    wall, cpu = time.perf_counter(), time.process_time()
    count = sum(isinstance(event, Frame) for event in flight)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{count} | {1000 * wall / count:.1f} | {1000 * cpu / count:.1f} | {peak_mb:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    photo = read_photo(parser.parse_args().photo)
    cases = (
        ("12-megapixel JPEG stills", "stills", save_stills, 10),
        ("1080p JPEG bag", "bag", partial(save_bag, compressed=True), 100),
        ("1080p raw bag", "bag", partial(save_bag, compressed=False), 30),
        ("1080p H.264 video", "video.mp4", save_video, 60),
    )
    print("| Flight | Frames | ms a frame | CPU ms a frame | Peak MB |\n|---|---|---|---|---|")
    for title, name, save, count in cases:
        for length in (count, 4 * count):
            with (
                TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool,
            ):
                save(Path(folder) / name, photo, length)
                print(f"| {title} | {pool.submit(measure, Path(folder) / name).result()} |", flush=True)


if __name__ == "__main__":
    main()
