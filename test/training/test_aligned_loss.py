import pytest
import torch

from insulator_inspect.training.batches import Targets
from insulator_inspect.training.losses.aligned import aligned_loss


def score_gradients(box, doubtful=False, known=True):
    """For one 64-pixel picture and one label: positive where a score is pushed down, negative where up."""
    level = torch.zeros(1, 5, 8, 8, requires_grad=True)
    targets = Targets(*map(torch.tensor, ([[box]], [[0]], [[doubtful]], [[known]])))
    aligned_loss(None, [level - torch.tensor([0, 0, 0, 0, 3.0]).view(5, 1, 1)], targets).backward()
    return level.grad[0, 4]


@pytest.mark.parametrize("box", [[8.0, 8, 40, 40], [15.0, 15, 18, 18], [0.0, 15, 40, 17]])
def test_even_a_tiny_or_thin_box_is_learnt_by_a_cell_near_it(box):
    gradients = score_gradients(box)
    assert gradients[:5, :5].min() < 0
    assert (gradients[6:] > 0).all()


def test_a_doubtful_box_pushes_neither_way():
    gradients = score_gradients([8.0, 8, 40, 40], doubtful=True)
    assert (gradients[1:5, 1:5] == 0).all()
    assert (gradients[6:] > 0).all()


def test_a_label_that_the_photo_is_not_labelled_for_has_no_background():
    assert (score_gradients([8.0, 8, 40, 40], known=False)[6:] == 0).all()
