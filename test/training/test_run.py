"""Train, resume, export and fine-tune for real, at a size that takes seconds."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from insulator_inspect.cli.main import main
from insulator_inspect.core.boxes import ious
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.detect import Detector
from insulator_inspect.training import loop
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.datasets.coco import to_coco
from insulator_inspect.training.export import export
from insulator_inspect.training.loop import Effort, read_checkpoint
from insulator_inspect.training.recipes import RECIPES, Recipe
from insulator_inspect.training.rendered import rendered_photos
from insulator_inspect.training.run import train

EFFORT = Effort(torch.device("cpu"), workers=0)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("photos"), []
    for number in range(4):
        x, y = 20 + 10 * number, 30 + 20 * number
        picture = np.full((160, 160, 3), 60, np.uint8)
        picture[y : y + 24, x : x + 90] = 230
        picture[y + 4 : y + 20, x + 30 : x + 46] = (0, 0, 200)
        cv2.imwrite(str(folder / f"{number}.png"), picture)
        marks = Mark("insulator", (x, y, x + 90, y + 24)), Mark("rust", (x + 30, y + 4, x + 46, y + 20))
        made.append(Photo(folder / f"{number}.png", marks))
    return made


def tiny(steps, **changes):
    sizes = [{"video_side": 96, "still_sides": (96,)}, {"look_canvases": ((192, 64),)}]
    stages = zip(RECIPES["default"].stages, [*sizes, {}], strict=True)
    changes = {"side": 96, "batch": 4, "steps": steps, "colour": lambda pictures: pictures} | changes
    return Recipe(tuple(replace(stage, sizes=size, **changes) for stage, size in stages), start="default")


def test_fine_tuning_learns_a_new_label_and_every_backend_runs_the_export(photos, tmp_path):
    train(tiny(120), photos, tmp_path, EFFORT)
    model = export(tmp_path, tmp_path / "mine.onnx", val=photos, calibration=photos)
    assert (tmp_path / "look-loss.png").is_file()
    for backend in ("onnxruntime", "torch", "openvino"):
        found = Detector(model.path, backend, "cpu").detect(cv2.imread(str(photos[1].path)))
        assert found.labels.tolist() == ["insulator", "rust"]
        assert ious(found.boxes, photos[1].boxes("insulator", "rust")).diagonal().min() > 0.5


def test_a_killed_run_resumes_to_the_same_weights(photos, tmp_path, monkeypatch):
    train(tiny(14), photos, tmp_path / "whole", EFFORT, only="finder")

    def killed_late(progress):
        if progress > 0.9:
            raise KeyboardInterrupt
        return RECIPES["default"].stages[0].schedule(progress)

    monkeypatch.setattr(loop, "_SAVE_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        train(tiny(14, schedule=killed_late), photos, tmp_path / "killed", EFFORT, only="finder")
    assert 0 < read_checkpoint(tmp_path / "killed/finder.pt")["history"]["step"] < 14
    train(tiny(14), photos, tmp_path / "killed", EFFORT, only="finder")
    whole, resumed = (read_checkpoint(tmp_path / name / "finder.pt")["average"] for name in ("whole", "killed"))
    torch.testing.assert_close(resumed, whole)


def test_a_folder_with_another_run_is_not_overwritten(photos, tmp_path):
    train(tiny(1), photos, tmp_path, EFFORT, only="look")
    relabelled = [replace(photo, marks=(photo.marks[0], replace(photo.marks[1], label="nest"))) for photo in photos]
    with pytest.raises(TrainingError, match="another recipe or other labels"):
        train(tiny(1), relabelled, tmp_path, EFFORT, only="look")


def test_fine_tuning_on_some_of_the_shipped_labels_keeps_the_others(photos, tmp_path):
    broken = [replace(photo, marks=(photo.marks[0], replace(photo.marks[1], label="broken"))) for photo in photos]
    train(tiny(1), broken, tmp_path, EFFORT, only="look")
    assert read_checkpoint(tmp_path / "look.pt")["about"]["part"]["labels"] == ["broken", "flashover", "missing_disc"]


def test_rendered_pictures_say_nothing_about_a_users_own_labels(photos, tmp_path):
    (rendered,) = rendered_photos(photos, tmp_path, 1, seed=0)
    assert rendered.knows("broken")
    assert not rendered.knows("rust")


def test_the_commands_train_within_a_time_budget_then_export_and_evaluate(photos, tmp_path, capsys):
    data, run, model = photos[0].path.with_name("labels.json"), str(tmp_path / "run"), str(tmp_path / "mine.onnx")
    data.write_text(json.dumps(to_coco(photos, ["insulator", "rust"])))
    assert main(["train", str(data), "--out", run, "--minutes", "0.01", "--batch", "2", "--rendered", "2"]) == 0
    assert main(["export", run, "--out", model]) == 0
    capsys.readouterr()
    assert main(["evaluate", str(data), "--model", model, "--json", "--out", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out)["sources"]["all"]["labels"]["rust"]["boxes"] == 4
    assert (tmp_path / "worst-errors.jpg").is_file()
    assert (tmp_path / "precision-recall.png").is_file()


@pytest.fixture(scope="module")
def wide(photos, tmp_path_factory):
    """From random weights, so that nothing is downloaded."""
    folder = tmp_path_factory.mktemp("wide")
    train(replace(tiny(150, pretrained=False), start="scratch"), photos, folder, EFFORT)
    return export(folder, folder / "wide.onnx", val=photos)


def test_narrowing_shrinks_the_finder_keeps_the_look_and_finds_the_same(photos, wide, tmp_path):
    train(replace(tiny(40), start=str(wide.path), narrow=True), photos, tmp_path, EFFORT)
    model = export(tmp_path, tmp_path / "narrow.onnx", val=photos)
    assert model.path.stat().st_size < wide.path.stat().st_size / 2
    assert model.file("look").read_bytes() == wide.file("look").read_bytes()
    for backend in ("onnxruntime", "torch"):
        found = Detector(model.path, backend, "cpu").detect(cv2.imread(str(photos[1].path)))
        assert found.labels.tolist() == ["insulator", "rust"]
        assert ious(found.boxes, photos[1].boxes("insulator", "rust")).diagonal().min() > 0.5


def test_a_wide_model_stays_wide_when_it_is_fine_tuned(photos, wide, tmp_path):
    train(replace(tiny(1), start=str(wide.path)), photos, tmp_path, EFFORT, only="finder")
    assert "narrowed" not in read_checkpoint(tmp_path / "finder.pt")["about"]["part"]["options"]


@pytest.mark.parametrize("start", ["scratch", "default"])
def test_only_a_wide_model_can_be_narrowed(photos, tmp_path, start):
    with pytest.raises(TrainingError, match="needs a wide model"):
        train(replace(tiny(1), start=start, narrow=True), photos, tmp_path, EFFORT)
