import math
import random

import numpy as np
import pytest

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.telemetry import Fix, FixLost
from insulator_inspect.flights import open_flight
from insulator_inspect.flights.subtitles import Subtitle, read_subtitles

DIALECTS = (
    "[iso: 100] [latitude: {lat}] [longitude: {lon}] [rel_alt: {h} abs_alt: 999.0] </font>",
    "[latitude : {lat}] [longtitude : {lon}] [altitude: {h}]",
    "HOME(1.0,2.0) 2020.01.02 03:04:05\nGPS({lon},{lat},17) BAROMETER:{h}\nISO:100",
    "GPS({lon},{lat},17) Hb:{h} Hs:1.0",
    "GPS({lat},{lon},0.0M) BAROMETER:{h}M",
    "F/2.8, SS 60, GPS ({lon}, {lat}, 17), HOME (1.0, 2.0, 3.0m), D 5.00m, H {h}m, H.S 1.00m/s",
    "F/2.8, SS 60, RTK ({lon}, {lat}, 17), D 5.00m, H {h}m, H.S n/a",
)


def made_up(seed):
    """Subtitles in one dialect, and the places in them."""
    rng = random.Random(seed)
    places = [
        (round(rng.uniform(-89, 89), 6), round(rng.uniform(-179, 179), 6), round(rng.uniform(-9, 99), 1))
        for _ in range(5)
    ]
    dialect = DIALECTS[seed % len(DIALECTS)]
    blocks = [
        f"{n + 1}\n00:00:0{n},500 --> 00:00:0{n + 1},500\n{dialect.format(lat=f'{lat:.6f}', lon=f'{lon:.6f}', h=h)}\n\n"
        for n, (lat, lon, h) in enumerate(places)
    ]
    return "".join(blocks), [(n * 10**9 + 5 * 10**8, *place) for n, place in enumerate(places)]


def places_in(path):
    items = (item for subtitle in read_subtitles(path) for item in subtitle.telemetry(0))
    return [(fix.stamp_ns, fix.latitude, fix.longitude, fix.height_m) for fix in items if isinstance(fix, Fix)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.replace(",500", ".5") + "\0" * 100,
    ],
)
def test_every_dialect_gives_back_its_places_however_it_was_saved(tmp_path, saved):
    for seed in range(70):
        text, places = made_up(seed)
        (tmp_path / "a.srt").write_bytes(saved(text).encode())
        assert places_in(tmp_path / "a.srt") == places


@pytest.mark.parametrize("seed", range(len(DIALECTS)))
def test_a_file_cut_anywhere_gives_no_wrong_place(tmp_path, seed):
    text, places = made_up(seed)
    for end in range(len(text) - 160, len(text)):
        (tmp_path / "a.srt").write_text(text[:end])
        found = places_in(tmp_path / "a.srt")
        assert len(found) >= 2
        for place, true in zip(found, places, strict=False):
            assert place in (true, (*true[:3], None))


def test_damage_gives_valid_places_or_a_clear_error(tmp_path, damage):
    for seed in range(300):
        (tmp_path / "a.srt").write_bytes(damage(made_up(seed)[0].encode(), seed))
        try:
            assert all(abs(lat) <= 90 and abs(lon) <= 180 for _, lat, lon, _ in places_in(tmp_path / "a.srt"))
        except FlightError as error:
            assert "a.srt" in str(error)


def test_an_endless_line_is_refused(tmp_path):
    (tmp_path / "a.srt").write_text("GPS(" * 500_000)
    with pytest.raises(FlightError, match="limit of 20000 characters"):
        open_flight(tmp_path / "a.srt").info()


@pytest.mark.parametrize("text", ["GPS(N/A,N/A,3)", "[latitude: 0.000000] [longitude: 0.000000]"])
def test_no_fix_is_not_a_place(text):
    assert Subtitle(0, text).telemetry(5) == [FixLost(5)]


def test_coordinates_rounded_to_four_places_are_less_certain():
    coarse, fine = (Subtitle(0, f"GPS(8.{digits},47.{digits},9)").telemetry(0)[0] for digits in ("1234", "123456"))
    assert coarse.horizontal_std_m > 4
    assert fine.horizontal_std_m is None


@pytest.mark.parametrize(
    "text", ["F.PRY (1°, 2°, 3°), G.PRY (-30.0°, 0.0°, 90.0°)", "[gb_yaw: 90.0 gb_pitch: -30.0 gb_roll: 0.0]"]
)
def test_a_gimbal_at_yaw_90_looks_east(text):
    (gimbal,) = Subtitle(0, text).telemetry(0)
    np.testing.assert_allclose(gimbal.rotation[:, 0], (math.sqrt(3) / 2, 0, -0.5), atol=1e-9)


@pytest.mark.parametrize("text", ["[focal_len : 240]", "[focal_len: 24.00]"])
def test_focal_lengths_are_in_millimetres_or_tenths(text):
    assert Subtitle(0, text).focal_mm() == 24


@pytest.mark.parametrize(
    ("name", "poses", "first"),
    [
        ("air2s.srt", 17, (41.424724, 2.234156)),
        ("avata360.SRT", 5, (53.36508, 6.460739)),
        ("broken_incomplete.SRT", 19, (-34.7383, -58.4563)),
        ("matrice_300.srt", 381, (36.6146, -6.1120)),
        ("mavic_2_style.SRT", 468, (-20.2533, 149.0251)),
        ("mavic_air.SRT", 0, None),
        ("mavic_mini.SRT", 117, (48.0771, -121.7458)),
        ("mavic_pro.SRT", 468, (-20.2533, 149.0251)),
        ("mavic_pro_buggy.SRT", 530, (42.4668, -1.2218)),
        ("mini5pro.SRT", 5, (53.365108, 6.460719)),
        ("neo2_no_fix.SRT", 3, (32.848932, -84.861966)),
        ("p4_rtk.SRT", 55, (-34.237922, -58.851745)),
        ("p4p_sample.SRT", 5, (47.4692, 8.2090)),
    ],
)
def test_real_subtitles(shared, name, poses, first):
    info = open_flight(shared / "field-files/srt" / name).info()
    assert info.poses == poses
    assert (info.first_position and (info.first_position.latitude, info.first_position.longitude)) == first


def test_an_empty_real_file_is_named(shared):
    with pytest.raises(FlightError, match=r"broken_empty\.SRT: holds no subtitles"):
        open_flight(shared / "field-files/srt/broken_empty.SRT").info()
