import csv
import json
import re
import zipfile
from html import escape
from xml.etree import ElementTree

import pytest

from insulator_inspect.cli.main import main
from insulator_inspect.report import outputs, pictures, write_outputs

MARKUP = '<img src=x onerror="alert(1)"> & ]]> Mühle'


def gdal(path, **options):
    meta, _, shapes, columns = pytest.importorskip("pyogrio.raw").read(path, **options)
    return [dict(zip(meta["fields"], row, strict=True)) for row in zip(*columns, strict=True)], shapes


def table(folder):
    with (folder / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("findings.geojson", {}),
        ("findings.csv", {"X_POSSIBLE_NAMES": "longitude", "Y_POSSIBLE_NAMES": "latitude"}),
        ("findings.kmz", {"layer": "Findings"}),
    ],
)
def test_gdal_reads_the_reviewed_findings_at_their_places(line, review, name, options):
    review.reject("chip")
    review.add_defect("sound", "broken")
    review.regrade("sound", "critical")
    write_outputs(line.folder)
    rows, _ = gdal(line.folder / name, **options)
    assert [row["severity"] for row in rows] == ["high", "critical", "low"]
    rows, _ = gdal(line.folder / name, bbox=(-3.00011, 38.0009, -3.00009, 38.0011), **options)
    assert [(row["tower"], row["review"]) for row in rows] == [("T2", "confirmed")]


def test_an_untouched_finding_is_exported_as_it_was_announced(node):
    feature = node.string("gap", "missing_disc")
    write_outputs(node.folder)
    collection = json.loads((node.folder / "findings.geojson").read_bytes())
    assert collection == {"type": "FeatureCollection", "features": [feature]}


def test_the_report_marks_unreviewed_findings_and_leaves_out_rejected_ones(line, review):
    review.confirm("gap")
    review.reject("chip")
    page = write_outputs(line.folder).read_text()
    states = re.findall(r'<article id="(\w+)">.*?badge (confirmed|unreviewed)', page, re.DOTALL)
    assert states == [("gap", "confirmed"), ("lost", "unreviewed")]
    assert "openstreetmap.org/?mlat=38.0000000&amp;mlon=-3.0001000" in page
    assert "8.8 m west of the listed tower" in page
    assert "within 0.4 m, triangulated" in page
    assert [source[:15] for source in re.findall(r'src="([^"]*)"', page)] == ["data:image/jpeg"] * 4


def test_coverage_starts_with_the_towers_not_seen_and_follows_the_review(line, review):
    review.reject("gap")
    review.reject("chip")
    coverage = write_outputs(line.folder).read_text().split('class="coverage"')[1].split("</table>")[0]
    assert re.findall(r">(T\d|[A-Z][a-z, ]+)<", coverage) == [
        *("Not seen", "T4", "Seen too poorly", "T3", "Flagged", "Seen, nothing found", "T1", "T2")
    ]


def test_names_and_comments_stay_text_in_the_report_and_the_kml(line, review):
    line.tower(MARKUP)
    line.string("gap", "missing_disc", tower=MARKUP, source=MARKUP + "\udcff")
    review.refresh()
    review.comment("gap", MARKUP + "\x07")
    assert "<img src=x" not in write_outputs(line.folder).read_text()
    with zipfile.ZipFile(line.folder / "findings.kmz") as archive:
        placemark = ElementTree.fromstring(archive.read("doc.kml")).find(".//{*}Placemark")
        description = placemark.findtext("{*}description")
        assert placemark.findtext("{*}name") == f"{MARKUP}: missing disc"
        assert description.count(escape(MARKUP).replace("&quot;", "&#34;")) == 2
        [picture] = re.findall(r'<img src="([^"]+)"', description)
        assert archive.read(picture).startswith(b"\xff\xd8")
    assert table(line.folder)["gap"]["tower"] == MARKUP


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("a;-2+3", "a;'-2+3"),
        ("007", "'007"),
        ("3-12", "'3-12"),
        ("MAR-12", "'MAR-12"),
        ("17", "17"),
        ("20417395-12", "20417395-12"),
        ('T-17, "north"', 'T-17, "north"'),
    ],
)
def test_a_spreadsheet_neither_runs_nor_rewrites_a_name(node, text, cell):
    node.string("gap", "missing_disc", tower=text)
    write_outputs(node.folder)
    assert (table(node.folder)["gap"]["tower"], table(node.folder)["gap"]["longitude"]) == (cell, "-3.0001")
    assert (node.folder / "findings.csv").read_bytes().startswith(b"\xef\xbb\xbftower,")


def test_missing_damaged_and_outside_pictures_do_not_stop_the_report(node, tmp_path, caplog):
    paths = [node.folder / node.string(name, "broken")["properties"]["evidence"]["crop"] for name in "abc"]
    node.string("d", "broken", evidence=None)
    paths[0].unlink()
    paths[1].write_bytes(b"junk")
    paths[2].symlink_to(paths[2].rename(tmp_path / "private.jpg"))
    assert write_outputs(node.folder).read_text().count("No picture") == 4
    assert "pictures of 4 findings" in caplog.text


def test_a_long_report_keeps_context_frames_for_the_most_urgent(line, monkeypatch):
    monkeypatch.setattr(pictures, "FULL_PICTURES", 1)
    articles = re.findall(r'<article id="(\w+)">(.*?)</article>', write_outputs(line.folder).read_text(), re.DOTALL)
    assert {name: text.count("<img") for name, text in articles} == {"gap": 2, "chip": 1, "lost": 1}


def test_a_failed_write_leaves_the_last_good_file(line, monkeypatch):
    def fill_the_disk(_, path):
        path.write_text("tow")
        raise OSError("No space left on device")

    write_outputs(line.folder)
    monkeypatch.setattr(outputs, "write_csv", fill_the_disk)
    assert main(["report", str(line.folder)]) == 1
    assert len(table(line.folder)) == 3
    assert not list(line.folder.glob(".*"))


def test_an_inspection_with_nothing_in_it_gets_all_four_files(node, capsys):
    assert main(["report", str(node.folder)]) == 0
    assert capsys.readouterr().out.split() == [str(node.folder / name) for name in outputs.OUTPUTS]
    assert "No tower list was given" in (node.folder / "report.html").read_text()


@pytest.mark.parametrize("command", ["report", "review"])
def test_a_folder_that_is_no_inspection_is_named(tmp_path, capsys, command):
    assert main([command, str(tmp_path)]) == 1
    assert f"{tmp_path} is not an inspection folder" in capsys.readouterr().err


def test_the_report_says_why_a_string_was_not_assessed(line):
    page = write_outputs(line.folder).read_text("utf-8")
    assert re.search(r"Not assessed.*<td>T3</td>\s*<td>1</td>\s*<td>1 blurred</td>", page, re.DOTALL)
