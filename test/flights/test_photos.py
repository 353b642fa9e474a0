import math
import os
from datetime import datetime, timezone

import numpy as np
import pymap3d
import pytest
from PIL import Image, ImageOps

from insulator_inspect.core.errors import FlightError, ImageError
from insulator_inspect.core.frame import Frame, Skipped
from insulator_inspect.core.settings import Settings
from insulator_inspect.flights import open_flight
from insulator_inspect.flights.photos import find_photos, read_photo

ORIENTATION, MODEL, TAKEN, ZONE, SUBSECONDS = 274, 272, 36867, 36881, 37521
FOCAL, FOCAL_35, FULL_WIDTH, PLANE_RESOLUTION, PLANE_UNIT, ZOOM = 37386, 41989, 40962, 41486, 41488, 41988
GPS = {1: "S", 2: (34.0, 30.0, 36.0), 3: "W", 4: (58.0, 15.0, 0.0), 5: b"\1", 6: 12.5}


@pytest.fixture
def frame_of(tmp_path, save_photo):
    return lambda settings=None, **tags: next(iter(open_flight(save_photo(tmp_path / "a.jpg", **tags), settings)))


def heading_deg(frame):
    east, north, _ = frame.pose.enu_from_camera[:, 2]
    return math.degrees(math.atan2(east, north))


def test_a_card_is_searched_in_depth_and_its_litter_is_left(tmp_path, save_photo):
    photos = ["DCIM/100MEDIA/DJI_2.JPG", "DCIM/100MEDIA/DJI_10.jpeg", "evidence/ü.jpg"]
    for name in (*photos, "DCIM/100MEDIA/._DJI_2.JPG", ".Trashes/a.jpg", "MISC/THM/a.jpg", "out/evidence/a.jpg"):
        save_photo(tmp_path / name)
    for name in ("notes.txt", "out/inspection.sqlite", "DCIM/100MEDIA/DJI_2.DNG", "DCIM/DJI_3.DNG", "DCIM/DJI_4.MP4"):
        (tmp_path / name).touch()
    assert find_photos([tmp_path]) == [tmp_path / name for name in photos]
    flight = open_flight(tmp_path)
    assert [(frame.source, frame.still, frame.stamp_ns, frame.pose) for frame in flight] == [
        (name, True, 0, None) for name in photos
    ]
    assert [problem.split()[0].rpartition("/")[2] for problem in flight.problems] == ["DJI_4.MP4:", "DJI_3.DNG"]


def test_a_dual_cameras_thermal_files_are_left_and_named(tmp_path, save_photo):
    for lens in "TWZ":
        save_photo(tmp_path / f"DJI_20240501_0001_{lens}.JPG")
    flight = open_flight(tmp_path)
    assert [frame.source[-5] for frame in flight] == ["W", "Z"]
    assert flight.problems == ["DJI_20240501_0001_T.JPG not read; the detector knows only visible light"]


def test_a_file_name_that_is_not_utf8_is_read(tmp_path, save_photo):
    save_photo(tmp_path / os.fsdecode(b"t\xe9.jpg"))
    (frame,) = open_flight(tmp_path)
    assert frame.source.encode() == rb"t\udce9.jpg"


def test_bad_photos_are_named_and_the_rest_are_read(tmp_path, save_photo):
    whole = save_photo(tmp_path / "good.jpg").read_bytes()
    (tmp_path / "cut.jpg").write_bytes(whole[:-20])
    (tmp_path / "empty.jpg").touch()
    save_photo(tmp_path / "hot.jpg", dji={"ImageSource": "InfraredCamera"})
    events = {event.source: type(event) for event in open_flight(tmp_path)}
    assert events == {"good.jpg": Frame, "cut.jpg": Skipped, "empty.jpg": Skipped, "hot.jpg": Skipped}
    with pytest.raises(ImageError, match=r"cut\.jpg: the JPEG is cut off"):
        read_photo(tmp_path / "cut.jpg")
    with pytest.raises(FlightError, match=r"empty\.jpg: not a JPEG"):
        open_flight(tmp_path / "empty.jpg")


def test_a_photo_with_a_thumbnail_and_a_preview_as_dji_writes_them(tmp_path, save_photo):
    pytest.importorskip("PIL", "9.3", "older releases cannot write a preview")
    plain = save_photo(path := tmp_path / "a.jpg", gps=GPS, dji={"GimbalYawDegree": 45, "GimbalPitchDegree": 0})
    xmp = plain.read_bytes()[2:].partition(b"\xff\xe0")[0]
    thumbnail = b"\xff\xe3\0\6\xff\xd8\xff\xd9"
    picture, exif = Image.effect_noise((64, 48), 50), Image.open(plain).getexif()
    picture.save(path, "MPO", save_all=True, append_images=[picture], exif=exif)
    whole = path.read_bytes()
    path.write_bytes(whole := whole[:2] + xmp + thumbnail + whole[2:])
    assert Image.open(path).format == "MPO"
    assert heading_deg(next(iter(open_flight(path)))) == pytest.approx(45)
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ImageError, match="cut off"):
        read_photo(path)


def test_a_cut_png_is_an_error(tmp_path):
    Image.effect_noise((64, 64), 50).save(path := tmp_path / "a.png")
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(ImageError, match="cut off"):
        read_photo(path)


@pytest.mark.parametrize(("name", "cause"), [("missing", "no such file"), (".", "found no bag")])
def test_a_path_without_a_flight_is_named(tmp_path, name, cause):
    with pytest.raises(FlightError, match=cause):
        open_flight(tmp_path / name)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_come_out_upright(tmp_path, save_photo, orientation):
    pixels = np.zeros((48, 64, 3), np.uint8)
    pixels[:16, :16, 0] = 255
    path = save_photo(tmp_path / "a.jpg", pixels, main={ORIENTATION: orientation})
    np.testing.assert_allclose(read_photo(path)[..., ::-1], ImageOps.exif_transpose(Image.open(path)), atol=3)


def test_a_portrait_photo_keeps_its_lens_and_a_level_horizon(frame_of):
    angles = {"GimbalYawDegree": 90, "GimbalPitchDegree": 0, "GimbalRollDegree": 90}
    portrait = frame_of(main={ORIENTATION: 6}, exif={FOCAL_35: 24}, gps=GPS, dji=angles)
    focal = 24 * 80 / 43.267
    np.testing.assert_allclose(portrait.calibration.matrix, [[focal, 0, 24], [0, focal, 32], [0, 0, 1]], rtol=1e-4)
    np.testing.assert_allclose(portrait.pose.enu_from_camera.T, [(0, -1, 0), (0, 0, -1), (1, 0, 0)], atol=1e-9)


def test_any_cameras_position_is_read(frame_of):
    pose = frame_of(gps=GPS).pose
    assert (pose.fix.latitude, pose.fix.longitude, pose.fix.height_m) == pytest.approx((-34.51, -58.25, -12.5))
    assert (pose.fix.datum, pose.enu_from_camera) == ("sea_level", None)


@pytest.mark.parametrize("change", [{2: (0.0, 0.0, 0.0), 4: (0.0, 0.0, 0.0)}, {9: "V"}, {2: (95.0, 0.0, 0.0)}])
def test_a_photo_without_a_fix_has_no_pose(frame_of, change):
    assert frame_of(gps=GPS | change).pose is None


def test_the_laser_ranged_ray_of_a_matrice_300_meets_the_aircrafts_own_target(frame_of):
    tags = {"GpsLatitude": "+22.596196357", "GpsLongtitude": "+114.007268015", "AbsoluteAltitude": "+90.337"}
    tags |= {"RtkFlag": 50, "RtkStdLat": 0.012, "RtkStdLon": 0.01, "RelativeAltitude": 40}
    tags |= {"GimbalYawDegree": -106.6, "GimbalPitchDegree": -32.9, "LRFStatus": "Normal", "LRFTargetDistance": 79.572}
    pose = frame_of(dji=tags).pose
    target = pymap3d.geodetic2enu(
        22.5960255, 114.0066452, 47.0, pose.fix.latitude, pose.fix.longitude, pose.fix.height_m
    )
    np.testing.assert_allclose(pose.enu_from_camera[:, 2] * pose.range_m, target, atol=0.25)
    assert (pose.fix.datum, pose.fix.horizontal_std_m) == ("ellipsoid", 0.012)
    assert frame_of(dji=tags | {"LRFStatus": "TooFar"}).pose.range_m is None


def test_tags_that_an_editor_rewrote_as_elements_are_read(frame_of):
    xmp = "<drone-dji:GimbalYawDegree>+45.0</drone-dji:GimbalYawDegree><x drone-dji:GimbalPitchDegree='-10'/>"
    assert heading_deg(frame_of(gps=GPS, xmp=xmp)) == pytest.approx(45)


@pytest.mark.parametrize(
    ("yaws", "headings"),
    [
        ([(0.3, 10), (-0.2, 100), (0.1, -120)], [10.3, 99.8, -119.9]),  # From the body.
        ([(0, 100)], [100]),
        ([(12, 10), (98, 100), (-118, -120)], [12, 98, -118]),  # From north.
        ([(2, 88), (-3, 91), (1, 90)], [2, -3, 1]),  # Flying east with the gimbal turned north.
    ],
)
def test_gimbal_yaw_from_the_body_is_told_from_yaw_from_north(tmp_path, save_photo, yaws, headings):
    for number, (gimbal, flight) in enumerate(yaws):
        tags = {"GimbalYawDegree": gimbal, "FlightYawDegree": flight, "GimbalPitchDegree": -20}
        save_photo(tmp_path / f"{number}.jpg", gps=GPS, dji=tags)
    assert [heading_deg(frame) for frame in open_flight(tmp_path)] == pytest.approx(headings)


def test_a_yaw_half_a_turn_from_the_heading_is_not_trusted(frame_of):
    pose = frame_of(gps=GPS, dji={"GimbalYawDegree": -135, "FlightYawDegree": 44, "GimbalPitchDegree": -30}).pose
    assert pose.enu_from_camera is None
    assert "opposite" in pose.note


@pytest.mark.parametrize(
    ("tags", "focal"),
    [
        ({"exif": {FOCAL_35: 28, FULL_WIDTH: 4608}}, 64 * 14 / 17.3),  # 14 mm on a Four Thirds sensor.
        ({"exif": {FOCAL: 10.0, PLANE_RESOLUTION: 4000.0, PLANE_UNIT: 3, FULL_WIDTH: 6400}}, 40),
        ({"dji": {"CalibratedFocalLength": 3666.7, "CalibratedOpticalCenterX": 2736}}, 64 * 3666.7 / 5472),
        ({"exif": {FOCAL_35: 28, ZOOM: 2.0}}, None),
        ({"exif": {FOCAL: 10.0}}, None),
    ],
)
def test_the_focal_length_follows_a_reduced_picture(frame_of, tags, focal):
    calibration = frame_of(**tags).calibration
    assert (calibration and calibration.matrix[0, 0]) == (focal and pytest.approx(focal, rel=0.002))


def test_a_factory_calibration_brings_its_distortion(frame_of):
    tags = {"DewarpFlag": 0, "DewarpData": "2020-01-01;4000,4100,100,-200,-0.2,0.1,0.001,0.002,-0.03"}
    calibration = frame_of(exif={FULL_WIDTH: 6400}, dji=tags).calibration
    np.testing.assert_allclose(calibration.matrix, [[40, 0, 33], [0, 41, 22], [0, 0, 1]])
    assert (calibration.distortion, calibration.estimated) == ((-0.2, 0.1, 0.001, 0.002, -0.03), False)


def test_times_take_the_photos_zone_or_else_the_setting(frame_of):
    noon_ns = int(datetime(2024, 5, 1, 12, tzinfo=timezone.utc).timestamp()) * 10**9
    east = Settings(utc_offset_h=8.0)
    assert (
        frame_of(east, exif={TAKEN: "2024:05:01 14:00:00", ZONE: "+02:00", SUBSECONDS: "25"}).stamp_ns
        == noon_ns + 25 * 10**7
    )
    assert frame_of(east, exif={TAKEN: "2024:05:01 20:00:00"}).stamp_ns == noon_ns
    assert frame_of(exif={TAKEN: "0000:00:00 00:00:00"}).stamp_ns == 0


def test_photos_come_in_the_order_in_which_they_were_taken(tmp_path, save_photo):
    for name, second in (("a", 30), ("b", 10), ("c", 20)):
        save_photo(tmp_path / f"{name}.jpg", exif={TAKEN: f"2024:05:01 12:00:{second}"})
    assert [frame.source for frame in open_flight(tmp_path)] == ["b.jpg", "c.jpg", "a.jpg"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_tags_give_a_sound_frame_or_a_named_skip(tmp_path, save_photo, damage):
    exif = {TAKEN: "2024:05:01 12:00:00", FOCAL_35: 24, FULL_WIDTH: 4000}
    dji = {"GimbalYawDegree": 10, "GimbalPitchDegree": -20, "RelativeAltitude": 30}
    whole = save_photo(tmp_path / "good.jpg", main={MODEL: "FC"}, exif=exif, gps=GPS, dji=dji).read_bytes()
    tags_end = whole.index(b"\xff\xdb")
    for seed in range(400):
        (tmp_path / f"{seed}.jpg").write_bytes(damage(whole[:tags_end], seed) + whole[tags_end:])
    events = list(open_flight(tmp_path))
    assert len(events) == 401
    for frame in (event for event in events if isinstance(event, Frame)):
        assert frame.pose is None or (abs(frame.pose.fix.latitude) <= 90 and abs(frame.pose.fix.longitude) <= 180)
        assert frame.calibration is None or 0 < frame.calibration.matrix[0, 0] < math.inf


def test_real_drone_photos_have_poses_and_lenses(shared):
    info = open_flight(shared / "corpus/cplid").info()
    assert (info.frames, info.poses, info.directions, info.calibrated) == (559, 559, 558, True)
    (frame,) = open_flight(shared / "corpus/cplid/0049.jpg")
    assert (frame.pose.fix.latitude, frame.pose.fix.longitude) == pytest.approx((39.1073226, 117.6425504))
    assert (frame.pose.fix.height_m, frame.pose.fix.datum, heading_deg(frame)) == (
        48.7,
        "takeoff",
        pytest.approx(168.8),
    )
    assert frame.calibration.matrix[0, 0] == pytest.approx(960 * 14 / 17.3, rel=0.002)


def test_a_waypoints_name_does_not_make_a_photo_thermal(tmp_path, save_photo):
    names = ["DJI_20240501_0001_Z_T_17.JPG", "DJI_20240501_0002_V_tower 17_S.JPG"]
    for name in (*names, "DJI_20240501_0001_T_T_17.JPG"):
        save_photo(tmp_path / name)
    assert [frame.source for frame in open_flight(tmp_path)] == names


def test_linked_folders_are_searched_once(tmp_path, save_photo):
    for name in ("card/a.jpg", "line/own/b.jpg", "other flight/c.jpg"):
        save_photo(tmp_path / name)
    links = {"line/card": "card", "line/copy": "card", "line/latest": "line/own", "line/up": "", "card/loop": "card"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert [frame.source for frame in open_flight(tmp_path / "line")] == ["card/a.jpg", "own/b.jpg"]
