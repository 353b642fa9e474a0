"""An evaluation as people read it: tables by source, and a sheet of the worst errors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.detect.drawing import draw
from insulator_inspect.detect.windows import GREY, close_look
from insulator_inspect.flights.images import encode_jpeg
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Photo
from insulator_inspect.training.evaluation import Outcome, Score

_TILE, _COLUMNS = 256, 8


def summarise(photos: Sequence[Photo], scores: Sequence[Score], thresholds: Mapping[str, float]) -> dict[str, Any]:
    """Plain values: AP for each label, and recall and false alarms at the thresholds, by box and by photo."""
    labels = {
        result.label: {
            "boxes": result.boxes,
            "ap50": result.ap,
            "recall": result.count(thresholds[result.label], True) / result.boxes if result.boxes else None,
            "false_a_photo": result.count(thresholds[result.label], False) / result.photos,
        }
        for result in scores
        if result.photos
    }
    defects = [outcome for result in scores if result.label != STRING for outcome in result.outcomes]
    raised = [outcome for outcome in defects if outcome.score >= thresholds[outcome.label]]
    faulty = {outcome.photo for outcome in defects if outcome.true}
    aps = [result.ap for result in scores if result.ap is not None]
    return {
        "photos": len(photos),
        "labels": labels,
        "map50": float(np.mean(aps)) if aps else None,
        "faulty": len(faulty),
        "faulty_marked": len({outcome.photo for outcome in raised if outcome.true}),
        "healthy": len(photos) - len(faulty),
        "healthy_flagged": len({outcome.photo for outcome in raised} - faulty),
    }


def tabulate(summaries: Mapping[str, Mapping[str, Any]]) -> str:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{100 * share:.1f}"

    lines = []
    for source, summary in summaries.items():
        lines += [
            f"{source}: {summary['photos']} photos, mAP@0.5 {percent(summary['map50'])}; "
            f"a true defect marked in {summary['faulty_marked']} of {summary['faulty']} faulty, "
            f"{summary['healthy_flagged']} of {summary['healthy']} healthy flagged",
            f"  {'label':16} {'boxes':>6} {'AP@0.5':>7} {'recall':>7} {'false a photo':>14}",
        ]
        lines += [
            f"  {label:16} {row['boxes']:6} {percent(row['ap50']):>7} {percent(row['recall']):>7} "
            f"{row['false_a_photo']:14.2f}"
            for label, row in summary["labels"].items()
        ]
    return "\n".join(lines)


def write_error_sheet(scores: Sequence[Score], thresholds: Mapping[str, float], path: Path) -> None:
    """Two rows for each label: its surest false alarms, then its clearest misses."""
    rows = []
    for result in scores:
        ranked, threshold = sorted(result.outcomes, key=lambda outcome: outcome.score), thresholds[result.label]
        false = [outcome for outcome in reversed(ranked) if not outcome.true and outcome.score >= threshold]
        missed = [outcome for outcome in ranked if outcome.true and outcome.score < threshold]
        for errors in (false[:_COLUMNS], missed[:_COLUMNS]):
            blank = np.full((_TILE, _TILE, 3), GREY, np.uint8)
            rows.append(np.hstack([*map(_tile, errors), *[blank] * (_COLUMNS - len(errors))]))
    path.write_bytes(encode_jpeg(np.vstack(rows), 95).tobytes())


def _tile(error: Outcome) -> Picture:
    picture, box = read_photo(error.photo.path), np.array(error.box)
    window = replace(close_look(box, (picture.shape[1], picture.shape[0]), [(_TILE, _TILE)]), transposed=False)
    tile = draw(
        window.cut(picture), Detections.of((box - window.region[:2] * 2) * window.zoom, error.label, error.score)
    )
    caption = f"{'missed' if error.true else 'false'}: {error.photo.path.name[-26:]}"
    cv2.rectangle(tile, (0, _TILE - 18), (_TILE, _TILE), (0, 0, 0), cv2.FILLED)
    return cv2.putText(tile, caption, (3, _TILE - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255), 1, cv2.LINE_AA)
