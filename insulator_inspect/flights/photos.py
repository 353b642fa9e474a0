"""Photos, as they lie on an SD card."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.errors import FlightError, ImageError
from insulator_inspect.core.frame import Event, Frame, Skipped
from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.flights.ahead import ahead
from insulator_inspect.flights.files import PHOTO_SUFFIXES, files_under, name_within
from insulator_inspect.flights.flight import Flight, FlightInfo
from insulator_inspect.flights.photo_tags import PhotoTags, yaw_is_from_body
from insulator_inspect.flights.pictures import decode_picture, read_header
from insulator_inspect.flights.progress import progress


def read_photo(path: Path | str) -> Picture:
    """The upright picture, in BGR."""
    try:
        return _decode(Path(path))
    except ImageError as error:
        raise ImageError(f"{path}: {error}") from error


def find_photos(paths: Iterable[Path | str]) -> list[Path]:
    """The named files, and the photos anywhere under the named folders."""
    photos = []
    for path in map(Path, paths):
        if not path.exists():
            raise FlightError(f"{path}: no such file or folder")
        found = (
            [file for file in files_under(path) if file.suffix.lower() in PHOTO_SUFFIXES] if path.is_dir() else [path]
        )
        if not found:
            raise FlightError(f"{path}: no photos ({', '.join(PHOTO_SUFFIXES)}) in this folder")
        photos += found
    return photos


class PhotoFlight(Flight):
    """Stills in the order in which they were taken, each with the pose and calibration of its own tags."""

    def __init__(self, folder: Path, photos: list[Path], settings: SourceSettings) -> None:
        super().__init__()
        self._folder = folder
        self._photos: dict[Path, PhotoTags] = {}
        self._skipped: list[Skipped] = []
        for path in progress(photos, "photos"):
            try:
                with path.open("rb") as file:
                    tags = PhotoTags(file, settings.utc_offset_h)
                if tags.thermal:
                    raise ImageError("a thermal picture, which the detector cannot judge")
                self._photos[path] = tags
            except (ImageError, OSError) as error:
                self._skipped.append(Skipped(name_within(self._folder, path), _reason(error)))
        if not self._photos:
            first = self._skipped[0]
            raise FlightError(
                f"{folder / first.source}: {first.reason}" + ", and no other photo can be read" * (len(photos) > 1)
            )
        self._photos = dict(sorted(self._photos.items(), key=lambda item: item[1].stamp_ns))
        self.frame_count = len(self._photos)

    def __iter__(self) -> Iterator[Event]:
        from_body = self._cameras_with_body_yaw
        frames = (partial(self._frame, path, tags, tags.camera in from_body) for path, tags in self._photos.items())
        yield from self._skipped
        yield from ahead(frames)

    def info(self) -> FlightInfo:
        info = FlightInfo("photos", frames=len(self._photos), skipped=len(self._skipped))
        for tags in self._photos.values():
            info.count([tags.pose(tags.camera in self._cameras_with_body_yaw), tags.calibration(*tags.size)])
        if stamps := [tags.stamp_ns for tags in self._photos.values() if tags.stamp_ns]:
            info.duration_s = (stamps[-1] - stamps[0]) / SECOND_NS
        info.problems = self.problems + [f"{skipped.source}: {skipped.reason}" for skipped in self._skipped]
        return info

    @cached_property
    def _cameras_with_body_yaw(self) -> set[str]:
        by_camera = defaultdict(list)
        for tags in self._photos.values():
            by_camera[tags.camera].append(tags)
        cameras = {camera for camera, photos in by_camera.items() if yaw_is_from_body(photos)}
        for camera in sorted(cameras):
            self.report(
                f"the gimbal yaw of {camera or 'the camera'} is relative to the aircraft, so its heading was added"
            )
        return cameras

    def _frame(self, path: Path, tags: PhotoTags, yaw_from_body: bool) -> Frame | Skipped:
        try:
            picture = _decode(path)
        except ImageError as error:
            return Skipped(name_within(self._folder, path), str(error))
        calibration = tags.calibration(picture.shape[1], picture.shape[0])
        return Frame(
            picture, tags.stamp_ns, name_within(self._folder, path), True, tags.pose(yaw_from_body), calibration
        )


def _decode(path: Path) -> Picture:
    try:
        with path.open("rb") as file:
            read_header(file)  # A huge file that is no picture is refused before it is read.
            file.seek(0)
            return decode_picture(file.read(), str(path))
    except OSError as error:
        raise ImageError(_reason(error)) from error


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
