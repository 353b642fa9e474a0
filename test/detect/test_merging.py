import numpy as np
import pytest

from insulator_inspect.core.detections import Detections
from insulator_inspect.detect.merging import consensus, merge, owners


def test_overlapping_guesses_become_one_box_between_them():
    merged = merge(Detections.of([[0, 0, 100, 20], [10, 0, 110, 20]], scores=0.8))
    assert merged.boxes.tolist() == [pytest.approx([5, 0, 105, 20])]


def test_a_defect_inside_its_string_survives():
    merged = merge(Detections.of([[0, 0, 50, 40], [5, 0, 50, 40]], ["broken", "insulator"], [0.9, 0.6]))
    assert merged.labels.tolist() == ["insulator", "broken"]


@pytest.mark.parametrize(("label", "count"), [("insulator", 2), ("flashover", 1)])
def test_only_strings_may_nest(label, count):
    assert len(merge(Detections.of([[0, 0, 400, 300], [20, 20, 100, 40]], label, [0.9, 0.8]))) == count


def test_a_defect_that_only_one_view_shows_loses_score():
    both, one = [0, 0, 20, 20], [50, 0, 70, 20]
    agreed = consensus([Detections.of([both, one], "broken", [0.6, 0.8]), Detections.of([both], "broken", 0.8)])
    assert sorted(zip(agreed.boxes[:, 0].round(), agreed.scores, strict=True)) == [
        (0, pytest.approx(0.7)),
        (50, pytest.approx(0.4)),
    ]


@pytest.mark.parametrize(
    ("defect", "owner"),
    [
        ([490, 490, 540, 540], 0),
        ([150, 700, 180, 730], 1),  # On a small string within the big one's box.
        ([895, 860, 945, 910], 0),  # The end disc, just outside.
        ([1200, 500, 1250, 550], -1),
        ([660, 170, 740, 240], 0),  # In front of a hair-thin string.
    ],
)
def test_a_defect_belongs_to_the_string_that_it_lies_on(defect, owner):
    strings = np.array([[100, 100, 900, 900], [120, 700, 320, 730], [650, 200, 750, 208]], np.float32)
    assert owners(np.array([defect], np.float32), strings).tolist() == [owner]
