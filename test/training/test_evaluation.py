from pathlib import Path

import pytest

from insulator_inspect.core.detections import Detections
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.evaluation import score
from insulator_inspect.training.summary import summarise
from insulator_inspect.training.thresholds import best_threshold

A, B, C = (0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10)
PREDICTIONS = {
    Photo(Path("faulty"), (Mark("broken", A), Mark("broken", B))): Detections.of([A], "broken", 0.6),
    Photo(Path("healthy"), ()): Detections.of([C], "broken", 0.9),
    Photo(Path("crowd"), (Mark("broken", A, crowd=True),)): Detections.of([A], "broken", 0.95),
    Photo(Path("unlabelled"), (), labelled=frozenset()): Detections.of([A], "broken", 0.99),
}


def test_average_precision_of_a_worked_case():
    # One false alarm, then one of two boxes: a precision of a half up to a recall of a half.
    assert score(PREDICTIONS, "broken").ap == pytest.approx(0.5 * 51 / 101)


def test_a_label_with_no_boxes_has_no_average_precision():
    assert score(PREDICTIONS, "flashover").ap is None


@pytest.mark.parametrize(("threshold", "recall", "marked"), [(0.5, 0.5, 1), (0.7, 0, 0)])
def test_counts_at_a_threshold(threshold, recall, marked):
    summary = summarise(list(PREDICTIONS), [score(PREDICTIONS, "broken")], {"broken": threshold})
    assert summary["labels"]["broken"]["recall"] == recall
    assert (summary["faulty_marked"], summary["faulty"], summary["healthy_flagged"]) == (marked, 1, 1)


def test_the_threshold_lies_between_false_alarms_and_hits():
    predictions = {Photo(Path("a"), (Mark("broken", A),)): Detections.of([A, C], "broken", [0.7, 0.3])}
    assert best_threshold(score(predictions, "broken")) == pytest.approx(0.5, abs=0.02)
