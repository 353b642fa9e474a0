from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.detect import Detector
from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.networks.base import Deployed
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.export import export
from insulator_inspect.training.loop import Effort, read_checkpoint
from insulator_inspect.training.paper_augmentations import blur, jitter, remove_pixels
from insulator_inspect.training.paper_recipes import PAPER_STAGES, adjusted, at_side, hurried
from insulator_inspect.training.recipes import Recipe
from insulator_inspect.training.run import train
from insulator_inspect.training.views import look_through

SIDE = 64
SCENES = [((4, 8, 56, 26), (20, 10, 34, 24)), ((36, 6, 58, 60), (40, 38, 54, 52))]


def unaugmented(library, labels, side):
    def sample(rng):
        index = rng.integers(len(library.photos))
        middle = np.full(2, side / 2)
        return look_through(library.levels(index), library.photos[index], labels, np.eye(2), middle, (side, side), 0)

    return sample


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On pictures this small, threads mostly wait for each other, and on a busy machine for minutes."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(usual)


@pytest.fixture(scope="module", params=["yolo-tiny", "mti-yolo", "yolov5s", "ghostnet-yolov5s"])
def run(request, tmp_path_factory):
    """A folder with two pictures, and the network that was trained on them."""
    folder, photos = tmp_path_factory.mktemp(request.param), []
    for number, (string, defect) in enumerate(SCENES):
        picture = np.random.default_rng(number).integers(0, 90, (SIDE, SIDE, 3), np.uint8)
        for (x0, y0, x1, y1), colour in ((string, (220, 200, 120)), (defect, (30, 60, 230))):
            picture[y0:y1, x0:x1] = colour
        cv2.imwrite(str(path := folder / f"{number}.png"), picture)
        photos.append(Photo(path, (Mark("insulator", string), Mark("missing_disc", defect))))
    stage = hurried(adjusted(PAPER_STAGES[request.param], width=0.25 if request.param == "mti-yolo" else None))
    stage = replace(stage, batch=4, steps=80, sampler=unaugmented, colour=lambda pictures: pictures, **at_side(SIDE))
    train(Recipe((stage,)), photos, folder, Effort(torch.device("cpu"), workers=0))
    export(folder, folder / "model.onnx")
    return folder


def test_a_network_learns_a_few_pictures(run):
    detector = Detector(run / "model.onnx", "onnxruntime", "cpu", threads=1)
    for number, truth in enumerate(SCENES):
        found = detector.detect(cv2.imread(str(run / f"{number}.png")))
        surest = [np.argmax(found.scores * (found.labels == label)) for label in ("insulator", "missing_disc")]
        assert found.labels[surest].tolist() == ["insulator", "missing_disc"]
        assert geometry.ious(found.boxes[surest], np.array(truth, np.float32)).diagonal().min() > 0.6


def test_the_export_agrees_with_pytorch_at_another_size(run):
    import onnxruntime

    saved = read_checkpoint(run / "finder.pt")
    part = saved["about"]["part"]
    network = ARCHITECTURES[part["architecture"]](2, **part["options"]).eval()
    network.load_state_dict(saved["average"])
    picture = np.tile(cv2.imread(str(run / "0.png")), (1, 2, 3, 1))[:, :96, :160].copy()
    boxes, scores = onnxruntime.InferenceSession(run / "model.onnx").run(None, {"picture": picture})
    with torch.no_grad():
        true_boxes, true_scores = Deployed(network)(torch.from_numpy(picture))
    assert true_scores.max() > 0.1
    np.testing.assert_allclose(scores, true_scores, atol=0.01)  # The export's kernels are in half precision.
    np.testing.assert_allclose(boxes, true_boxes, rtol=0.02, atol=0.5)


def test_the_pytorch_runtime_finds_the_same_from_the_export(run):
    picture = cv2.imread(str(run / "1.png"))
    ours, theirs = (Detector(run / "model.onnx", b, "cpu", 1).detect(picture) for b in ("torch", "onnxruntime"))
    np.testing.assert_allclose(ours.boxes, theirs.boxes, atol=0.05)
    np.testing.assert_allclose(ours.scores, theirs.scores, atol=1e-3)


@pytest.mark.parametrize(("step", "rate"), [(1000, 1e-3), (24_999, 1e-3), (25_001, 1e-4), (32_001, 1e-5)])
def test_mti_yolo_follows_the_published_schedule(step, rate):
    stage = PAPER_STAGES["mti-yolo"]
    first = stage.optimiser(torch.nn.Linear(1, 1)).defaults["lr"]
    assert first * stage.schedule(step / stage.steps) == pytest.approx(rate)


@pytest.mark.parametrize(("recipe", "setting"), [("mti-yolo", "gamma"), ("ghostnet-yolov5s", "width")])
def test_a_setting_of_another_recipe_is_refused(recipe, setting):
    with pytest.raises(TrainingError, match=setting):
        adjusted(PAPER_STAGES[recipe], **{setting: 0.5})


def test_exposure_is_multiplied_or_divided_by_up_to_its_factor():
    gains = jitter(torch.full((2000, 3, 1, 1), 0.5), hue=0.1, saturation=1.5, exposure=1.5) / 0.5
    assert [gains.min(), gains.max()] == pytest.approx([1 / 1.5, 1.5], abs=0.02)


@pytest.mark.parametrize("spoil", [blur, remove_pixels])
def test_a_fifth_of_the_pictures_are_blurred_and_a_fifth_lose_pixels(spoil):
    torch.manual_seed(0)
    pictures = torch.rand(400, 3, 64, 64)
    assert (spoil(pictures) != pictures).flatten(1).any(1).float().mean() == pytest.approx(0.2, abs=0.06)
