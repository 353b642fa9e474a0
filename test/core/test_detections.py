import numpy as np
import pytest

from insulator_inspect.core.boxes import ious
from insulator_inspect.core.detections import Detections

FAULTY = Detections.of([[0, 0, 100, 20], [10, 0, 20, 20]], ["insulator", "broken"], [0.9, 0.5], [-1, 0])


def test_joined_defects_keep_their_own_strings():
    assert Detections.join([FAULTY, Detections.of(), FAULTY]).parents.tolist() == [-1, 0, -1, 2]


@pytest.mark.parametrize(("rows", "parents"), [([1, 0], [1, -1]), ([1], [-1]), ([], []), ([True, False], [-1])])
def test_selection_renumbers_parents(rows, parents):
    assert FAULTY[rows].parents.tolist() == parents


def test_iou_of_worked_boxes():
    assert ious(FAULTY.boxes, np.array([[50, 0, 150, 20]])) == pytest.approx(np.array([[1 / 3], [0]]))
