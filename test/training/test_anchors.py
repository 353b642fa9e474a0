from pathlib import Path

import pytest
import torch

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.training.anchors import box_sizes, fit_anchors, mean_iou
from insulator_inspect.training.datasets import Mark, Photo


def test_mean_iou_takes_each_box_with_its_best_anchor():
    sizes, anchors = torch.tensor([[10.0, 10], [40, 10]]), torch.tensor([[10.0, 20], [30, 10]])
    assert mean_iou(sizes, anchors) == pytest.approx((0.5 + 0.75) / 2)


def test_small_shapes_are_told_apart_though_large_ones_vary_by_more_pixels():
    shapes = torch.tensor([[4.0, 12], [14, 4], [300, 100]])
    sizes = (shapes * torch.linspace(0.9, 1.1, 21)[:, None, None]).flatten(0, 1)
    assert fit_anchors(sizes, 3).equal(shapes)


def test_fewer_boxes_than_anchors_are_enough():
    assert fit_anchors(torch.tensor([[0.2, 30.0]]), 9).tolist() == [[1, 30]] * 9


def test_sizes_are_in_input_pixels_and_leave_out_crowds():
    marks = (Mark("insulator", (100, 100, 500, 200)), Mark("insulator", (0, 0, 9, 9), crowd=True))
    assert box_sizes([Photo(Path("a.jpg"), marks)], [832], 416).tolist() == [[200, 50]]


def test_photos_without_boxes_are_refused():
    with pytest.raises(TrainingError, match="without boxes"):
        fit_anchors(box_sizes([Photo(Path("a.jpg"), ())], [832], 416), 9)
