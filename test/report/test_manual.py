"""The commands of the pages on recorded flights, towers and review, as they are printed there."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from insulator_inspect.cli.main import main
from insulator_inspect.inspection.store import Store

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("FLIGHT").mkdir()
    Image.new("RGB", (320, 240), "gray").save("FLIGHT/DJI_0001.JPG")

    def run(page):
        for command in re.findall(r"^insulator-inspect (.*)", (DOCS / page).read_text("utf-8"), re.MULTILINE):
            assert main(shlex.split(command, comments=True)) == 0, command

    return run


def test_recorded_flights(follow, capsys):
    follow("recorded-flights.md")
    assert capsys.readouterr().out.split()[:4] == ["kind", "photos", "frames", "1"]
    assert Path("DIR/report.html").is_file()


def test_towers(follow):
    (table,) = re.findall(r"```csv\n(.*?)```", (DOCS / "towers.md").read_text("utf-8"), re.DOTALL)
    Path("towers.csv").write_text(table)
    follow("towers.md")
    with Store("line-4") as store:
        assert [tower.name for tower in store.towers()] == ["T17", "T18"]


def test_review(follow, line, review, monkeypatch):
    review.confirm("gap")
    shutil.copytree(line.folder, "line-4")
    served = []
    monkeypatch.setattr("insulator_inspect.cli.review.serve", lambda *arguments: served.append(arguments[:3]))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    follow("review.md")
    assert served == [(Path("line-4"), "127.0.0.1", 8765)]
    assert Path("line-4/report.html").is_file()
    assert list(Path("our-set").glob("inspection-*.json"))
