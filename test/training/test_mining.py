from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np

from insulator_inspect.core.detections import Detections
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.library import Library
from insulator_inspect.training.mining import DECOY, FALSE_STRING, decoys, with_decoys
from insulator_inspect.training.samplers import CloseUps

MARKS = (Mark("insulator", (0, 40, 2000, 100)), Mark("broken", (100, 50, 130, 90)))


def test_only_a_box_clear_of_every_label_is_a_decoy(tmp_path):
    photo = Photo(tmp_path, MARKS, labelled=frozenset({"insulator", "broken", "flashover"}))
    found = Detections.of(
        [(0, 0, 90, 30), (120, 50, 160, 90), (300, 50, 330, 90), (400, 50, 430, 90)],
        ["insulator", "flashover", "broken", "missing_disc"],
    )
    assert decoys(photo, found) == [Mark(DECOY, (300, 50, 330, 90)), Mark(FALSE_STRING, (0, 0, 90, 30))]


def test_a_resumed_run_mines_only_the_photos_that_are_new(tmp_path):
    photos, searched = [Photo(tmp_path / f"{name}.png", MARKS) for name in "ab"], []
    for photo in photos:
        cv2.imwrite(str(photo.path), np.zeros((8, 8, 3), np.uint8))

    def detect(picture):
        searched.append(picture)
        return Detections.of([(300, 50, 330, 90)], "broken")

    detector = SimpleNamespace(detect=detect, min_score=0)
    with_decoys(photos[:1], detector, tmp_path / "decoys.json")
    mined = with_decoys(photos, detector, tmp_path / "decoys.json")
    assert len(searched) == 2
    assert [photo.marks[-1] for photo in mined] == [Mark(DECOY, (300, 50, 330, 90))] * 2


def test_close_ups_return_to_a_decoy_and_teach_no_box_there(tmp_path):
    picture = np.zeros((140, 2000, 3), np.uint8)
    picture[50:90, 1000:1040] = 255
    cv2.imwrite(str(tmp_path / "a.png"), picture)
    plain = Photo(tmp_path / "a.png", MARKS)

    def views_of_the_spot(photo):
        sampler, rng = CloseUps(Library([photo]), ["broken"], 96), np.random.default_rng(0)
        return [view for view in (sampler(rng) for _ in range(200)) if view.picture.max() > 200]

    mined = views_of_the_spot(replace(plain, marks=(*MARKS, Mark(DECOY, (1000, 50, 1040, 90)))))
    assert len(mined) > 3 * len(views_of_the_spot(plain))
    assert not any(len(view.boxes) for view in mined)
