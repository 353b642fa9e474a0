"""Tell what kind of recording a path is."""

from __future__ import annotations

import re
from pathlib import Path

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.flights.card import CardFlight
from insulator_inspect.flights.files import (
    BAG_SUFFIXES,
    PHOTO_SUFFIXES,
    RAW_PHOTO_SUFFIXES,
    VIDEO_SUFFIXES,
    files_under,
    name_within,
)
from insulator_inspect.flights.flight import Flight

# DJI's dual cameras write a thermal file, and a recording of the screen, beside each visible one.
# The lens follows the file's number; a waypoint's name may follow that.
_THERMAL = re.compile(r"DJI_(\d+_)+(T|THRM|S|SCRN)(_.*)?\.(JPG|MP4)", re.IGNORECASE)


def open_flight(path: Path | str, settings: SourceSettings | None = None) -> Flight:
    """A bag, or photos and videos, as a file or a folder; or a lone subtitle file, which can only be described."""
    path, settings = Path(path), settings or SourceSettings()
    if not path.exists():
        raise FlightError(f"{path}: no such file or folder")
    if path.name == "metadata.yaml":
        path = path.parent
    folder, files = (path, files_under(path)) if path.is_dir() else (path.parent, [path])

    thermal = [file for file in files if file != path and _THERMAL.fullmatch(file.name)]
    files = [file for file in files if file == path or not _THERMAL.fullmatch(file.name)]

    def having(*suffixes: str) -> list[Path]:
        return [file for file in files if file.name.lower().endswith(suffixes)]

    bags, photos, videos = having(*BAG_SUFFIXES), having(*PHOTO_SUFFIXES), having(*VIDEO_SUFFIXES)
    photographed = {photo.with_suffix("") for photo in photos}
    raw = [file for file in having(*RAW_PHOTO_SUFFIXES) if file.with_suffix("") not in photographed]
    flight: Flight
    # Each kind is imported when met: rosbags and PyAV are slow to load.
    if bags and (any(bag.parent == folder for bag in bags) or not (photos or videos)):
        from insulator_inspect.flights.bags.flight import BagFlight

        flight, passed_over = BagFlight(path, bags, settings), photos + videos
    elif photos or videos:
        flight, passed_over = _open_card(folder, photos, videos, settings), bags
    elif not path.is_dir() and having(".srt"):
        from insulator_inspect.flights.video import SubtitleFlight

        return SubtitleFlight(path)
    else:
        hint = "; export RAW and HEIC photos as JPEG, with their tags" if raw else ""
        raise FlightError(
            f"{path}: found no bag (MCAP, SQLite, ROS 1), photo (JPEG, PNG, TIFF) or video (MP4, MOV){hint}"
        )
    for unread, advice in (
        (passed_over, "give each as a flight of its own"),
        (raw, "export them as JPEG"),
        (thermal, "the detector knows only visible light"),
    ):
        if unread:
            more = f" and {len(unread) - 1} more" * (len(unread) > 1)
            flight.report(f"{name_within(folder, unread[0])}{more} not read; {advice}")
    return flight


def _open_card(folder: Path, photos: list[Path], videos: list[Path], settings: SourceSettings) -> Flight:
    """Where one kind cannot be read at all, the other still is."""
    parts: list[Flight] = []
    errors: list[FlightError] = []
    for opener, files in ((_open_photos, photos), (_open_videos, videos)):
        try:
            parts += [opener(folder, files, settings)] if files else []
        except FlightError as error:
            errors.append(error)
    if not parts:
        raise errors[0]
    flight = CardFlight(*parts) if len(parts) == 2 else parts[0]
    flight.problems += map(str, errors)
    return flight


def _open_photos(folder: Path, photos: list[Path], settings: SourceSettings) -> Flight:
    from insulator_inspect.flights.photos import PhotoFlight

    return PhotoFlight(folder, photos, settings)


def _open_videos(folder: Path, videos: list[Path], settings: SourceSettings) -> Flight:
    from insulator_inspect.flights.video import VideoFlight

    return VideoFlight(folder, videos, settings)
