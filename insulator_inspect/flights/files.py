"""Which files in a folder are recordings."""

from __future__ import annotations

import os
import re
from pathlib import Path

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
RAW_PHOTO_SUFFIXES = (".dng", ".arw", ".cr2", ".cr3", ".nef", ".iiq", ".heic")
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".ts")
BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".mcap.zstd", ".db3.zstd", ".bag.active")

# Bins and thumbnails that operating systems and cameras leave on a card.
_LITTER = re.compile(
    r"\..*|\$RECYCLE\.BIN|System Volume Information|__MACOSX|@eaDir|LOST\.DIR|lost\+found|THM|THMBNL", re.IGNORECASE
)


def files_under(folder: Path) -> list[Path]:
    """Every file in natural order, but for litter and for the evidence pictures of an earlier inspection."""
    found = []
    for parent, folders, names in os.walk(folder, onerror=_raise):
        here = Path(parent)
        folders[:] = [name for name in folders if not _LITTER.fullmatch(name)]
        if "inspection.sqlite" in names and "evidence" in folders:
            folders.remove("evidence")
        found += [here / name for name in names if not _LITTER.fullmatch(name) and (here / name).is_file()]
    return sorted(found, key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    """`flight_2` comes before `flight_10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def _raise(error: OSError) -> None:
    raise error


def name_within(folder: Path, file: Path) -> str:
    """A name that is not UTF-8 could be neither stored nor printed, so its odd bytes are escaped."""
    return file.relative_to(folder).as_posix().encode(errors="backslashreplace").decode()
