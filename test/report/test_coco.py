from insulator_inspect.cli.main import main
from insulator_inspect.core.detections import DEFECTS
from insulator_inspect.report.coco import write_coco
from insulator_inspect.training.datasets import Mark, read_dataset

STRING = Mark("insulator", (50, 20, 150, 280))


def test_train_reads_reviewed_defects_in_the_crops_pixels_and_strings_in_the_frames(line, review, tmp_path):
    review.confirm("gap")
    review.reject("chip")
    assert main(["report", str(line.folder), "--coco", str(tmp_path / "set")]) == 0
    assert [(photo.marks, photo.labelled) for photo in read_dataset(tmp_path / "set")] == [
        ((STRING, Mark("missing_disc", (60, 50, 140, 90))), set(DEFECTS)),
        ((Mark("insulator", (150, 120, 250, 380)),), {"insulator"}),
        ((STRING,), set(DEFECTS)),
    ]


def test_what_nobody_judged_or_placed_is_not_taught_as_healthy(line, review, tmp_path):
    line.string("sound", neighbours=[[280, 100, 380, 300], [500, 0, 600, 200]])
    review.refresh()
    review.add_defect("sound", "broken")
    crop, frame = read_dataset(write_coco(line.folder, tmp_path / "set"))
    assert crop.labelled == {"missing_disc", "flashover"}
    assert set(crop.marks) == {STRING, *(Mark(label, (180, 0, 200, 200), crowd=True) for label in crop.labelled)}
    assert len(frame.boxes("insulator")) == 3


def test_an_unreviewed_inspection_gives_no_set(line, tmp_path, capsys):
    assert main(["report", str(line.folder), "--coco", str(tmp_path / "set")]) == 1
    assert "no reviewed string" in capsys.readouterr().err
    assert not (tmp_path / "set").exists()
