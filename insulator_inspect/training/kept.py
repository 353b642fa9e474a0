"""Slow work on each photo, kept in the run's folder so that a resumed run does only what is new."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from insulator_inspect.training.datasets import Photo


def per_photo(photos: Sequence[Photo], work: Callable[[Photo], Any], kept: Path, doing: str) -> list[Any]:
    """What `work` makes of each photo, which must suit JSON. A photo whose labels have changed is new."""
    results = json.loads(kept.read_text()) if kept.exists() else {}
    keys = [repr((str(photo.path), [(mark.label, mark.box) for mark in photo.marks])) for photo in photos]
    if new := {key: photo for key, photo in zip(keys, photos, strict=True) if key not in results}:
        results |= {key: work(photo) for key, photo in tqdm(new.items(), doing, disable=None)}
        kept.with_suffix(".partial").write_text(json.dumps(results))
        kept.with_suffix(".partial").replace(kept)
    return [results[key] for key in keys]
