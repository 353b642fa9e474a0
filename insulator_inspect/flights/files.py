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
    found, walked = [], set[Path]()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        here = Path(parent)
        if here.resolve() in walked:
            folders.clear()
            continue
        walked.add(here.resolve())
        # A link back into the tree, or to a folder above it, would give files twice or those of other flights.
        folders[:] = sorted(
            name for name in folders if not _LITTER.fullmatch(name) and not _leads_back(here / name, folder.resolve())
        )
        if "inspection.sqlite" in names and "evidence" in folders:
            folders.remove("evidence")
        found += [here / name for name in names if not _LITTER.fullmatch(name) and (here / name).is_file()]
    return sorted(found, key=lambda path: (natural_key(str(path)), path))


def natural_key(name: str) -> list[str | int]:
    """Sorts T2 before T10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d{1,18})", name.casefold()))]


def _leads_back(path: Path, root: Path) -> bool:
    return path.is_symlink() and (root.is_relative_to(path.resolve()) or path.resolve().is_relative_to(root))


def _raise(error: OSError) -> None:
    raise error


def name_within(folder: Path, file: Path) -> str:
    """A name that is not UTF-8 could be neither stored nor printed, so its odd bytes are escaped."""
    return file.relative_to(folder).as_posix().encode(errors="backslashreplace").decode()
