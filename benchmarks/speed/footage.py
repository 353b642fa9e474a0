"""Moving frames and large stills with real strings in them, made from labelled photos."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.boxes import around, centres, sizes
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.core.telemetry import Attitude, Calibration, Fix, Gimbal
from insulator_inspect.flights.photos import read_photo

RATE_HZ = 30
_RANGE_M, _SPEED_M_S = 20.0, 5.0
_FOCAL_HEIGHTS = 1.3
_START_NS = 1_800_000_000 * 10**9
_METRES_A_DEGREE = 111_319.5
_FACING_NORTH = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])


def wall(photos: Sequence[Path], width: int, height: int, rows: int) -> Picture:
    """Photos side by side, in `rows` rows."""
    supply, bands = itertools.cycle(photos), []
    for _ in range(rows):
        tiles: list[Picture] = []
        while sum(tile.shape[1] for tile in tiles) < width:
            photo = read_photo(next(supply))
            tiles.append(cv2.resize(photo, (photo.shape[1] * height // rows // photo.shape[0], height // rows)))
        bands.append(np.hstack(tiles)[:, :width])
    return cv2.resize(np.vstack(bands), (width, height))


def flight(photos: Sequence[Path], frames: int, height: int = 1080, rows: int = 1) -> Iterator[Event]:
    """A drone flying east past a wall of photos, with the telemetry that belongs to what it sees."""
    width, focal = height * 16 // 9, height * _FOCAL_HEIGHTS
    step = round(_SPEED_M_S / RATE_HZ * focal / _RANGE_M)
    scenery = wall(photos, width + step * frames, height, rows)
    yield Calibration(width, height, np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]]))
    for number in range(frames):
        stamp_ns, x = _START_NS + number * 10**9 // RATE_HZ, number * step
        yield Fix(stamp_ns, 0.0, 10 + x * _RANGE_M / focal / _METRES_A_DEGREE, 80.0, "ellipsoid", 0.02, 0.04)
        yield Attitude(stamp_ns, _FACING_NORTH, 0.005)
        yield Gimbal(stamp_ns, np.eye(3), "heading")
        yield Frame(scenery[:, x : x + width].copy(), stamp_ns, f"wall@{number}")


def pictures(events: Iterable[Event]) -> Iterator[Picture]:
    return (event.image for event in events if isinstance(event, Frame))


def write_video(events: Iterator[Event], path: Path) -> None:
    import av

    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", RATE_HZ, {"preset": "veryfast"}, width=1920, height=1080)
        for picture in pictures(events):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        video.mux(stream.encode())


def write_strings(boxes: Mapping[Path, Array], folder: Path) -> list[Path]:
    """A tight cut-out of each photo's longest string, for a wall that is crowded with them."""
    folder.mkdir()
    for number, (path, strings) in enumerate(boxes.items()):
        box = strings[sizes(strings).max(1).argmax()]
        x0, y0, x1, y1 = around(centres(box), sizes(box).max() * np.array([1.2, 0.8])).clip(0).astype(int)
        cv2.imwrite(str(folder / f"{number:04}.jpg"), read_photo(path)[y0:y1, x0:x1])
    return sorted(folder.iterdir())


def write_stills(photos: Sequence[Path], folder: Path, count: int) -> list[Path]:
    """12 megapixels each: four photos, enlarged."""
    folder.mkdir()
    for number in range(count):
        cv2.imwrite(str(folder / f"{number:04}.jpg"), wall(np.roll(np.array(photos), -4 * number), 4000, 3000, 2))
    return sorted(folder.iterdir())
