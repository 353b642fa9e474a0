import math
from functools import partial

import pytest
import torch
from torchvision.ops import complete_box_iou_loss, distance_box_iou_loss

from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.training.batches import Targets
from insulator_inspect.training.losses.neighbours import match, neighbours_loss
from insulator_inspect.training.losses.overlap import ciou, focal_eiou, overlap
from insulator_inspect.training.losses.squares import squares_loss

OUT_OF_REACH = [(1000, 1000)] * 8
with_ciou = partial(neighbours_loss, box_loss=ciou)


@pytest.fixture(scope="module")
def mti():
    return ARCHITECTURES["mti-yolo"](2, [(8, 8), *OUT_OF_REACH], width=0.1)


@pytest.fixture(scope="module")
def v5():
    return ARCHITECTURES["yolov5s"](2, [(8, 8), *OUT_OF_REACH], ghost=True)


@pytest.fixture(params=["squares", "neighbours"])
def loss(request, mti, v5):
    return partial(squares_loss, mti) if request.param == "squares" else partial(with_ciou, v5)


def zero_maps(height=32, width=32, device="cpu"):
    """Every prediction, of which 32x32 has 63, is its anchor in the middle of its cell, with all scores 0.5."""
    return [torch.zeros(1, 21, height // s, width // s, device=device, requires_grad=True) for s in (8, 16, 32)]


def targets(box, label=0, doubtful=False, known=(True, True)):
    """One box, and one row of padding."""
    boxes = torch.tensor([[box, (0, 0, 0, 0)]]).float()
    return Targets(boxes, torch.tensor([[label, -1]]), torch.tensor([[doubtful, False]]), torch.tensor([known]))


@pytest.mark.parametrize("gamma", [0.5, 3])
def test_focal_eiou_of_a_worked_pair(gamma):
    # IoU 3 / 14; centres 0.5 and 1.5 apart; a hull of 4x4; widths 4 and 3, heights 2 and 3.
    loss, weight = focal_eiou(torch.tensor([0.0, 0, 4, 2]), torch.tensor([1.0, 1, 4, 4]), gamma)
    assert loss.item() == pytest.approx(1 - 3 / 14 + (0.5**2 + 1.5**2) / 32 + 1 / 16 + 1 / 16)
    assert weight.item() == pytest.approx((3 / 14) ** gamma)


def test_diou_and_ciou_agree_with_torchvision_in_value_and_gradient():
    starts, sides = torch.rand(2, 2, 200, 2, generator=torch.Generator().manual_seed(0)) * 50 + 1
    boxes, truth = torch.cat([starts, starts + sides], -1)
    boxes.requires_grad_()
    for ours, theirs in (
        (overlap(boxes, truth).diou, distance_box_iou_loss(boxes, truth)),
        (ciou(boxes, truth)[0], complete_box_iou_loss(boxes, truth)),
    ):
        torch.testing.assert_close(ours, theirs)
        torch.testing.assert_close(*(torch.autograd.grad(loss.sum(), boxes) for loss in (ours, theirs)))


def test_sum_of_squares_of_a_worked_picture(mti):
    # In cells the box is centred on (1.25, 1.5) and is 2.25 x 1; its prediction is (1.5, 1.5) and 1 x 1.
    coord, confidence, labels = 0.25**2 + (1.5 - 1) ** 2, 0.5**2, 2 * 0.5**2
    without_object = 0.5 * 62 * 0.5**2
    loss = squares_loss(mti, zero_maps(), targets((1, 8, 19, 16)))
    assert loss.item() == pytest.approx(coord + confidence + labels + without_object)


def test_sum_of_squares_still_teaches_an_object_that_is_missed_outright(mti):
    maps = zero_maps()
    maps[0].data[0, 4, 1, 1] = -30
    squares_loss(mti, maps, targets((8, 8, 16, 16))).backward()
    assert maps[0].grad[0, 4, 1, 1] == pytest.approx(-2)


@pytest.mark.parametrize("gamma", [0.5, 3])
def test_yolov5_loss_of_a_worked_picture(v5, gamma):
    # The 8x8 box, centred on (14, 12), is learnt by the 8x8 anchors on (12, 12), (20, 12) and (12, 20).
    ious = torch.tensor([48 / 80, 16 / 112, 0])
    eious = 1 - ious + torch.tensor([4 / (10**2 + 8**2), 36 / (14**2 + 8**2), 68 / (10**2 + 16**2)])
    box = (eious * ious**gamma).sum() / (ious**gamma).sum()
    # At a score of 0.5 the cross-entropy is ln 2, whatever is wanted.
    wanted = 5 * box.item() + (63 + 0.5 * 3 * 2) * math.log(2) / 3
    maps = zero_maps()
    loss = neighbours_loss(v5, maps, targets((10, 8, 18, 16)), partial(focal_eiou, gamma=gamma))
    assert loss.item() == pytest.approx(wanted)
    loss.backward()
    assert maps[0].grad[0, 4, 1, 1:3].tolist() == pytest.approx(((0.5 - ious[:2]) / 3).tolist())


def test_matches_lie_at_their_box_on_every_level_and_never_wrap_round_an_edge():
    network, maps = ARCHITECTURES["yolov5s"](2, [(side, side) for side in range(8, 17)]), zero_maps(64, 96)
    for box, cells in (((38, 30, 48, 40), 3), ((90, 58, 96, 64), 1)):
        indices, matched = match(network, maps, targets(box))
        priors, centre = network.priors(maps)[indices[matched]], torch.tensor(box).view(2, 2).float().mean(0)
        assert priors[:, 2].tolist() == list(range(8, 17)) * cells
        assert ((centre / priors[:, 4:] - priors[:, :2] - 0.5).abs() <= 1).all()


def test_a_box_that_no_anchor_reaches_is_learnt_by_the_nearest(v5):
    assert match(v5, zero_maps(), targets((2, 13, 30, 14)))[1][0, 0].sum(0).tolist() == [3] + [0] * 8


def test_a_doubtful_box_is_neither_taught_nor_punished(loss):
    maps = zero_maps()
    loss(maps, targets((8, 8, 16, 16), doubtful=True)).backward()
    assert not maps[0].grad[0, :, 1, 1].any()
    assert maps[0].grad[0, 4, 3, 3] > 0


def test_a_label_that_the_photo_was_not_labelled_for_is_not_punished(loss):
    maps = zero_maps()
    maps[0].data[0, 5, 0, 3] = maps[0].data[0, 6, 3, 3] = 5
    loss(maps, targets((8, 8, 16, 16), known=(True, False))).backward()
    assert maps[0].grad[0, 4, 0, 3] > 0 == maps[0].grad[0, 4, 3, 3]


def test_a_picture_without_boxes_only_lowers_confidence(loss):
    maps = zero_maps()
    loss(maps, targets((0, 0, 0, 0), label=-1)).backward()
    gradients = torch.cat([level.grad.view(3, 7, -1) for level in maps], 2)
    assert (gradients[:, 4] > 0).all()
    assert not gradients[:, [0, 1, 2, 3, 5, 6]].any()


@pytest.mark.parametrize(("architecture", "loss"), [("mti-yolo", squares_loss), ("yolov5s", with_ciou)])
def test_a_loss_never_reads_a_value_back_from_the_device(architecture, loss):
    # Meta tensors have no values, so whatever would wait for a GPU raises here.
    with torch.device("meta"):
        network, truth, maps = ARCHITECTURES[architecture](2), targets((8, 8, 16, 16)), zero_maps(device="meta")
    loss(network, maps, truth).backward()
    assert all(level.grad is not None for level in maps)
