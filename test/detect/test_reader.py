"""The shipped reader, on rendered strings whose discs are known and on a real tower."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from insulator_inspect import Detector
from insulator_inspect.core.boxes import enclosing
from insulator_inspect.core.chains import Chain, Reading
from insulator_inspect.core.detections import Detections
from insulator_inspect.detect.attaching import attach
from insulator_inspect.detect.model import CARD_KEY, Model
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.sim.canvas import Camera, Light, unit
from insulator_inspect.sim.damage import Damage
from insulator_inspect.sim.discs import random_disc
from insulator_inspect.sim.fittings import couplings
from insulator_inspect.sim.steel import Steel, bars, hanging
from insulator_inspect.sim.strings import String, StringView

DISCS = 12


@pytest.fixture(scope="module")
def detector():
    return Detector(device="cpu")


def painted(gaps=(), turn_deg=20, tilt_deg=12, material="glass", offsets_m=(0,), sockets=False):
    """Parallel strings on dark ground, with the gaps in the first: the picture, their box and their views."""
    rng, turn, tilt = np.random.default_rng(3), np.radians(turn_deg), np.radians(tilt_deg)
    camera, disc = Camera(800, 800, 3200, np.zeros(3), np.eye(3)), random_disc(rng, material)
    light = Light.random(rng, unit(np.array([0, -1, -0.3])), 1, np.full(3, 0.7), 0)
    picture = cv2.resize(rng.integers(50, 90, (40, 40, 3), np.uint8), (800, 800))
    axis = np.array([np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), np.sin(tilt)])
    views = []
    for offset in offsets_m:
        centre, half = np.array([-np.sin(turn) * offset, np.cos(turn) * offset, 20]), axis * DISCS * disc.pitch * 0.14
        view = StringView(String(disc, 0.28, hanging(centre - half, centre + half, np.zeros(3), DISCS)), camera)
        for end, outward in zip(view.string.joints[[0, -1]], (-axis, axis), strict=True):
            fittings, _ = couplings(rng, end[None], outward, 0.28, disc.metal)
            link = bars(end, end + outward * 3, 0.04, disc.metal)
            Steel(np.vstack([link, fittings]) if sockets else link, camera, light).paint(picture)
        shader, bare = view.shader(disc, light, 90), () if views else gaps
        view.paint(
            picture, [shader.shade(disc, n, Damage("missing_disc") if n in bare else None) for n in range(DISCS)]
        )
        views.append(view)
    return cv2.GaussianBlur(picture, None, 0.6), enclosing(np.vstack([view.disc_boxes for view in views])), views


def read(detector, picture, box):
    found = detector.examine(picture, Detections.of(box), [0])
    return found.records()[0], found.labels[1:].tolist()


def states(chain):
    return [disc["state"] for disc in chain]


@pytest.mark.parametrize("turn_deg", [0, 20, 45, 80])
def test_each_disc_of_a_sound_string_is_in_its_place(detector, turn_deg):
    picture, box, (view,) = painted(turn_deg=turn_deg)
    string, defects = read(detector, picture, box)
    (chain,) = string["chains"]
    assert (string["assessed"], string["hindrance"], defects, states(chain)) == (True, None, [], ["sound"] * DISCS)
    assert np.array([(disc["x"], disc["y"]) for disc in chain]) == pytest.approx(view.rims, abs=6)


AT_THE_PIN_END = pytest.param(DISCS - 1, marks=pytest.mark.xfail(reason="the shipped reader only doubts this cap"))


@pytest.mark.parametrize("gap", [0, 4, AT_THE_PIN_END])
def test_a_shattered_disc_is_counted_and_numbered(detector, gap):
    string, defects = read(detector, *painted([gap])[:2])
    assert states(string["chains"][0]) == ["missing_disc" if n == gap else "sound" for n in range(DISCS)]
    assert defects == ["missing_disc"]


@pytest.mark.parametrize("gap", [0, DISCS - 1])
@pytest.mark.parametrize("turn_deg", [0, 45, 80])
def test_an_end_gap_beside_couplings_like_caps_is_never_passed_as_sound(detector, gap, turn_deg):
    string, defects = read(detector, *painted([gap], turn_deg, sockets=True)[:2])
    assert defects == ["missing_disc"] or not string["assessed"]


def test_twin_strings_have_a_chain_each(detector):
    string, defects = read(detector, *painted([7], offsets_m=(0.2, -0.2))[:2])
    assert sorted(states(chain).count("sound") for chain in string["chains"]) == [DISCS - 1, DISCS]
    assert defects == ["missing_disc"]


def test_a_composite_rod_has_no_discs(detector):
    string, defects = read(detector, *painted(material="polymer")[:2])
    assert (string["chains"], defects) == ([], [])


def test_a_box_on_half_a_string_still_finds_the_gap_in_the_other_half(detector):
    picture, _, (view,) = painted([10])
    assert read(detector, picture, enclosing(view.disc_boxes[:6]))[1] == ["missing_disc"]


def noisy(picture):
    return (picture * 0.3 + np.random.default_rng(0).normal(60, 40, picture.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("spoil", "reasons"),
    [
        (lambda picture: picture // 7, {"dark"}),
        (lambda picture: cv2.convertScaleAbs(picture, alpha=4), {"bright"}),
        (noisy, {"noisy"}),
        (lambda picture: cv2.blur(picture, (25, 25)), {"blurred", "unclear"}),
        (lambda picture: cv2.rectangle(picture, (375, 0), (435, 800), (150, 150, 150), cv2.FILLED), {"covered"}),
        (lambda picture: np.ascontiguousarray(picture[:, :480]), {"cut"}),
    ],
)
def test_a_view_that_could_hide_a_gap_says_why(detector, spoil, reasons):
    picture, box, _ = painted()
    picture = spoil(picture)
    string, defects = read(detector, picture, box.clip(max=picture.shape[1]))
    assert (string["assessed"], defects) == (False, [])
    assert string["hindrance"] in reasons


def test_a_string_seen_end_on_is_not_assessed(detector):
    string, _ = read(detector, *painted(tilt_deg=68)[:2])
    assert string["hindrance"] in {"end_on", "unclear"}
    assert not any("sound" in states(chain) for chain in string["chains"])


def test_a_doubtful_box_on_bare_ground_is_no_string(detector):
    found = detector.examine(painted()[0], Detections.of([50, 50, 350, 120], scores=0.5), [0])
    assert found.records()[0]["hindrance"] == "no_string"


def test_a_model_without_a_reader_boxes_gaps_with_its_close_look(tmp_path):
    onnx, model = pytest.importorskip("onnx"), Model.open("default")
    parts = {role: part for role, part in model.card.parts.items() if role != "reader"}
    proto = onnx.load(model.path)
    onnx.helper.set_model_props(proto, {CARD_KEY: replace(model.card, parts=parts, int8=[]).to_json()})
    onnx.save(proto, tmp_path / "two.onnx")
    shutil.copy(model.file("look"), tmp_path / "two.look.onnx")
    string, defects = read(Detector(tmp_path / "two.onnx", device="cpu"), *painted([4])[:2])
    assert (string["assessed"], string["chains"], defects) == (True, [], ["missing_disc"])


def test_the_ninth_of_twelve_discs_is_missing_on_a_real_tower(detector, shared):
    found = detector.detect(read_photo(shared / "field-files/tower-photos/DJI_0064.JPG"))
    chains = [states(chain) for string in found.records() for chain in string.get("chains", ())]
    # Its tower end is on the left.
    assert ["sound"] * 8 + ["missing_disc"] + ["sound"] * 3 in chains


def test_a_chain_that_ends_at_another_string_may_go_on_behind_it():
    def chain(start, step):
        return Chain(np.add(start, np.outer(range(6), step)), np.full(6, 30.0), ("sound",) * 6)

    read = {0: Reading((chain((0, 50), (16, 0)),)), 1: Reading((chain((105, 10), (0, 16)),))}
    found = attach(Detections.of([(0, 35, 90, 65), (90, 0, 120, 100)]), read, {}, Detections.of(), np.ones(2, bool))
    assert [string["hindrance"] for string in found.records()] == ["covered", None]
