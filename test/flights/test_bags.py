import json
import shutil
import sqlite3
import struct
from dataclasses import asdict

import numpy as np
import pytest
import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from insulator_inspect.cli.main import main
from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.frame import Frame, Skipped
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Attitude, Calibration, CameraPose, Fix, FixLost, Gimbal, Range
from insulator_inspect.flights import open_flight
from insulator_inspect.flights.bags import write_bag
from insulator_inspect.flights.publishing import MessageWriter
from insulator_inspect.geo.rotations import from_euler

SECOND = 10**9
PICTURES = np.random.default_rng(0).integers(0, 256, (40, 100, 200, 3), np.uint8)  # Three chunks' worth.
KINDS = (
    "mcap",
    "sqlite",
    "ros1",
    "mcap-storage",
    "mcap-message",
    "mcap-file",
    "sqlite-message",
    "sqlite-file",
    "ros1-lz4",
)


@pytest.fixture
def record(tmp_path, store, image, nav_sat_fix):
    """Record a fix and a picture a second with rosbags, and return the storage file."""

    def make(kind, name="bag", numbers=range(40), topics=("/fix", "/camera/image_raw"), pictures=PICTURES):
        storage, _, compression = kind.upper().partition("-")
        types, path = store, tmp_path / name
        if storage == "ROS1":
            types, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path := path.with_suffix(".bag"))
            if compression:
                writer.set_compression(writer.CompressionFormat[compression])
        else:
            plugin = rosbag2.StoragePlugin.MCAP if storage == "MCAP" else rosbag2.StoragePlugin.SQLITE3
            writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
            if compression:
                writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        with writer:
            kinds = {"/fix": "sensor_msgs/msg/NavSatFix", "/camera/image_raw": "sensor_msgs/msg/Image"}
            connections = {topic: writer.add_connection(topic, kinds[topic], typestore=types) for topic in topics}
            for number in numbers:
                height, width, _ = pictures[number].shape
                picture = image("bgr8", width, height, 3 * width, pictures[number], seconds=number + 1)
                for topic in topics:
                    data = store.serialize_cdr(nav_sat_fix(number + 1) if topic == "/fix" else picture, kinds[topic])
                    data = store.cdr_to_ros1(data, kinds[topic]) if storage == "ROS1" else data
                    writer.write(connections[topic], (number + 1) * SECOND, data)
        return path if storage == "ROS1" else next(path.glob(f"{name}*"))

    return make


def picture_numbers(flight):
    """The frames' numbers, once each is shown to be exactly what was recorded."""
    frames = [event for event in flight if isinstance(event, Frame)]
    numbers = [frame.stamp_ns // SECOND - 1 for frame in frames]
    assert all(np.array_equal(frame.image, PICTURES[number]) for frame, number in zip(frames, numbers, strict=True))
    return numbers


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_bag_gives_its_frames_and_fixes(record, kind):
    flight = open_flight(record(kind).parent)
    assert picture_numbers(flight) == list(range(40))
    info = flight.info()
    assert (flight.frame_count, info.frames, info.poses, info.details["messages"], info.problems) == (
        40,
        40,
        40,
        80,
        [],
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_bag_cut_off_gives_every_whole_message_and_says_so(record, kind):
    file = record(kind)
    whole = file.read_bytes()
    for share in (0.2, 0.55, 0.97):
        file.write_bytes(whole[: int(len(whole) * share)])
        flight = open_flight(file.parent)
        numbers = picture_numbers(flight)
        assert numbers == list(range(len(numbers)))
        # A compressed stream is whole only up to its last full block, of 128 KiB or two pictures.
        assert len(numbers) >= int(40 * share) - (3 if "-" in kind else 1)
        assert any("cut off" in problem for problem in flight.problems)


def test_a_ros1_bag_that_was_still_being_written_gives_its_open_chunk(record):
    file = record("ros1", numbers=range(5))
    data = bytearray(file.read_bytes())
    size_at = data.index(b"size=", 4096) + 5
    length_at = data.index(data[size_at : size_at + 4], size_at + 4)
    end = length_at + 4 + int.from_bytes(data[size_at : size_at + 4], "little")
    data[size_at : size_at + 4] = data[length_at : length_at + 4] = bytes(4)
    file.with_suffix(".bag.active").write_bytes(data[:end])
    assert picture_numbers(open_flight(file.with_suffix(".bag.active"))) == list(range(5))


def test_a_ros1_calibration_is_read_from_topics_without_a_leading_slash(tmp_path, store):
    lens = Calibration(200, 100, np.array([[90.0, 0, 100], [0, 80, 50], [0, 0, 1]]), (0.1, 0, 0, 0, 0))
    source, noetic = MessageWriter(store.types.__getitem__), get_typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(tmp_path / "a.bag") as bag:
        for topic, message in source.messages(Frame(PICTURES[0], SECOND, "", calibration=lens)):
            kind = source.topics[topic]
            connection = bag.add_connection(topic.lstrip("/"), kind, typestore=noetic)
            bag.write(connection, SECOND, store.cdr_to_ros1(store.serialize_cdr(message, kind), kind))
    assert_same(open_flight(tmp_path / "a.bag"), [lens, Frame(PICTURES[0], SECOND, f"/camera/image_raw@{SECOND}")])


def test_a_damaged_chunk_costs_only_its_own_messages(record):
    file = record("mcap-storage")
    data = file.read_bytes()
    at = data.index(b"\x28\xb5\x2f\xfd", len(data) // 3)
    file.write_bytes(data[:at] + bytes(100) + data[at + 100 :])
    flight = open_flight(file.parent)
    assert picture_numbers(flight) == [*range(18), *range(36, 40)]
    assert flight.problems == [
        "bag.mcap has a damaged chunk, whose messages are lost",
        "bag.mcap gave only 44 of the 80 messages asked of it",
    ]


def test_messages_that_are_only_in_the_journal_are_read_and_the_bag_is_left_as_it_was(record, tmp_path):
    database = sqlite3.connect(record("sqlite", numbers=range(2)))
    database.execute("PRAGMA journal_mode = WAL")
    database.execute(
        "INSERT INTO messages (topic_id, timestamp, data) SELECT topic_id, timestamp + 1, data FROM messages"
    )
    database.commit()
    crashed = shutil.copytree(tmp_path / "bag", tmp_path / "power cut #1?")
    database.close()
    before = {file: file.read_bytes() for file in crashed.iterdir()}
    assert open_flight(crashed).info().details["messages"] == 8
    assert {file: file.read_bytes() for file in crashed.iterdir()} == before


@pytest.mark.parametrize("kind", ["mcap", "sqlite"])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: None,
        lambda text: "",
        lambda text: "[" * 5000,
        lambda text: text.replace("storage_identifier: ", "storage_identifier: '' #"),
    ],
)
def test_missing_or_wrong_metadata_loses_nothing(record, kind, spoil):
    metadata = record(kind, numbers=range(3)).with_name("metadata.yaml")
    text = spoil(metadata.read_text())
    metadata.unlink() if text is None else metadata.write_text(text)
    assert picture_numbers(open_flight(metadata.parent)) == [0, 1, 2]


def test_parts_are_read_in_order_of_time_and_an_empty_part_is_named(record, tmp_path):
    (tmp_path / "all").mkdir()
    record("mcap", "a", range(2, 4), ["/camera/image_raw"]).rename(tmp_path / "all/a.mcap")
    record("mcap", "b", range(2), ["/camera/image_raw"]).rename(tmp_path / "all/b.mcap")
    record("sqlite", "c", range(4), ["/fix"]).rename(tmp_path / "all/c.db3")
    (tmp_path / "all/d.mcap").touch()
    flight = open_flight(tmp_path / "all")
    assert [event.stamp_ns // SECOND for event in flight] == [1, 1, 2, 2, 3, 3, 4, 4]
    assert any("d.mcap: the file is empty" in problem for problem in flight.problems)


def test_a_file_left_in_both_forms_is_read_once(record):
    file = record("mcap", numbers=range(3))
    file.with_suffix(".mcap.zstd").write_bytes(zstandard.compress(file.read_bytes())[:-50])
    assert picture_numbers(open_flight(file.parent)) == [0, 1, 2]


def test_a_bad_message_is_counted_and_the_rest_are_read(record):
    file = record("sqlite", numbers=range(3))
    with sqlite3.connect(file) as database:
        database.execute("UPDATE messages SET data = substr(data, 1, 50) WHERE id = 4")
    events = list(open_flight(file))
    assert [type(event) for event in events] == [Fix, Frame, Fix, Skipped, Fix, Frame]
    assert events[3] == Skipped("/camera/image_raw@2000000000", "not a whole sensor_msgs/msg/Image")


@pytest.mark.parametrize("kind", ["mcap", "mcap-storage", "sqlite", "ros1", "ros1-lz4"])
def test_damage_anywhere_gives_events_or_a_clear_error(record, damage, kind):
    file = record(kind, numbers=range(6), pictures=PICTURES[:, :8, :8])
    whole = file.read_bytes()
    for seed in range(45):
        file.write_bytes(damage(whole, seed))
        try:
            flight = open_flight(file)
            events = list(flight)
            assert len(events) == 12 or flight.problems or flight.info().details["messages"] == 12
        except FlightError as error:
            assert str(file) in str(error)


def test_a_wrong_topic_is_refused_with_the_right_one(record):
    file = record("mcap", numbers=range(1))
    with pytest.raises(FlightError, match="no messages on /camera/image; its camera topics are: /camera/image_raw"):
        open_flight(file, Settings(image_topic="/camera/image"))
    with pytest.raises(FlightError, match=r"no messages on position_topic /gps; .*/fix"):
        open_flight(file, Settings(position_topic="/gps"))


@pytest.fixture
def humble_bag(tmp_path):
    """One message in a database without definitions, packed by hand."""

    def make(topic, kind, payload):
        with sqlite3.connect(path := tmp_path / "a.db3") as database:
            database.executescript(
                "CREATE TABLE topics (id, name, type); CREATE TABLE messages (id, topic_id, timestamp, data)"
            )
            database.execute("INSERT INTO topics VALUES (1, ?, ?)", (topic, kind))
            database.execute("INSERT INTO messages VALUES (1, 1, 1, ?)", (b"\0\1\0\0" + payload,))
        return open_flight(path).info()

    return make


PX4_POSITION = "/fmu/out/vehicle_global_position", "px4_msgs/msg/VehicleGlobalPosition"


@pytest.mark.parametrize("middle", [bytes(8), b"\1\1" + bytes(14)], ids=["1.14", "1.16"])
def test_px4_layouts_are_told_apart_without_definitions(humble_bag, middle):
    payload = struct.pack("<QQddff", 2, 1, 47, 8, 450, 500) + middle + struct.pack("<fff??", 0.5, 0.75, 0, 0, 0)
    assert humble_bag(*PX4_POSITION, payload).first_position == Fix(1000, 47, 8, 450, "sea_level", 0.5, 0.75)


def test_an_unknown_layout_is_named_and_an_installed_definition_reads_it(humble_bag, tmp_path, monkeypatch):
    info = humble_bag(*PX4_POSITION, struct.pack("<Qddfff", 1, 47, 8, 450, 0.5, 0.75))
    assert (info.poses, info.skipped) == (0, 1)
    assert "source the workspace" in info.problems[0]
    (definition := tmp_path / "share/px4_msgs/msg/VehicleGlobalPosition.msg").parent.mkdir(parents=True)
    definition.write_text("uint64 timestamp\nfloat64 lat\nfloat64 lon\nfloat32 alt\nfloat32 eph\nfloat32 epv\n")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert open_flight(tmp_path / "a.db3").info().first_position == Fix(1000, 47, 8, 450, "sea_level", 0.5, 0.75)


def test_ardupilot_is_read_without_definitions(humble_bag):
    payload = struct.pack("<iII4s7d", 1, 0, 4, b"map\0", 47, 8, 450, 0, 0, 1, 0)
    info = humble_bag("/ap/geopose/filtered", "geographic_msgs/msg/GeoPoseStamped", payload)
    assert (info.first_position, info.directions) == (Fix(SECOND, 47, 8, 450, "sea_level"), 1)


def test_foxgloves_video_is_read_without_definitions(humble_bag, clip, tmp_path):
    packet = clip.packets()[0]
    payload = struct.pack("<iII4sI", 7, 0, 4, b"cam\0", len(packet)) + packet + bytes(-len(packet) % 4)
    humble_bag("/video", "foxglove_msgs/msg/CompressedVideo", payload + struct.pack("<I5s", 5, b"h264\0"))
    (frame,) = open_flight(tmp_path / "a.db3")
    assert (frame.stamp_ns, clip.number(frame.image)) == (7 * SECOND, 0)


def assert_same(first, second):
    def plain(event):
        text = json.dumps(asdict(event), default=np.ndarray.tolist)
        return type(event), json.loads(text, parse_float=lambda number: round(float(number), 9))

    assert list(map(plain, first)) == list(map(plain, second))


def test_a_written_bag_gives_back_its_flight(tmp_path):
    rotation, lens = (
        from_euler(0.1, 0.2, 0.3),
        Calibration(4, 2, np.array([[9.0, 0, 2], [0, 8, 1], [0, 0, 1]]), (0.1, 0, 0, 0, 0)),
    )
    picture, offset = PICTURES[0, :2, :4], np.array([0.1, 0, -0.2])
    pose = CameraPose(Fix(0, 1, 2, None, "takeoff"), rotation, 0.1, 20.0, note="why")
    events = [
        Fix(1, 47, 8, 500, "ellipsoid", 0.02, 0.04),
        Fix(2, 47, 8, 30, "takeoff"),
        Fix(3, 47, 8, None, "unknown"),
        FixLost(4),
        Attitude(5, rotation, 0.01),
        *(Gimbal(6, rotation, reference, offset) for reference in ("enu", "heading", "body")),
        Range(7, 20.0),
        lens,
        Frame(picture, 8, "/camera/image_raw@8"),
        Frame(picture, 0, 'DCIM/"ü".JPG', True, pose, lens),
        Frame(picture, 0, "bare.jpg", True),
    ]
    write_bag(tmp_path / "bag", events, compressed=False)
    assert_same(open_flight(tmp_path / "bag"), events)
    with pytest.raises(FlightError, match="exists already"):
        write_bag(tmp_path / "bag", [])


def test_a_written_fixed_mount_holds_from_the_first_frame(tmp_path):
    mount = Gimbal(5, from_euler(0, 0.5, 1), "body", np.array([0.1, 0, 0]), static=True)
    write_bag(tmp_path / "bag", [mount, Frame(PICTURES[0], 5, "")])
    found, frame = open_flight(tmp_path / "bag")
    assert_same([found], [mount])
    assert frame.image.shape == PICTURES[0].shape


@pytest.mark.parametrize(
    ("name", "messages", "frames", "poses"),
    [
        ("talker_sqlite", 20, 0, 0),
        ("talker_sqlite/talker.db3", 20, 0, 0),
        ("split_mcap", 6074, 0, 0),
        ("no_metadata_mcap", 3177, 0, 0),
        ("service_events_mcap", 10, 0, 0),
        ("empty_sqlite", 0, 0, 0),
        ("zstd_sqlite", 6, 0, 0),
        ("px4_humble", 7094, 0, 5817),
        ("tiny_images", 3, 3, 0),
        ("ros1_raw_images.bag", 4, 1, 0),
        ("ros1_compressed_images.bag", 4, 1, 0),
        ("ros1_gnss_imu.bag", 16806, 0, 989),
    ],
)
def test_real_bags(shared, capsys, name, messages, frames, poses):
    path = shared / "field-files/bags" / name
    assert main(["info", str(path), "--json"]) == 0
    info = json.loads(capsys.readouterr().out)
    assert (info["messages"], info["frames"], info["poses"]) == (messages, frames, poses)
    if frames:
        assert [type(event) for event in open_flight(path)] == [Frame] * frames
    else:
        with pytest.raises(FlightError, match=f"no camera topic.*{next(iter(info['topics']))}"):
            iter(open_flight(path))


@pytest.mark.parametrize("name", ["ros1_raw_images.bag", "ros1_compressed_images.bag"])
def test_of_four_real_cameras_the_colour_one_is_taken(shared, name):
    path = shared / "field-files/bags" / name
    (colour,) = open_flight(path)
    assert "hand_color" in colour.source
    (grey,) = open_flight(path, Settings(image_topic="/spot/camera/hand_mono/image"))
    assert np.array_equal(grey.image[..., 0], grey.image[..., 2])
    with pytest.raises(FlightError, match="depth topic"):
        open_flight(path, Settings(image_topic="/spot/depth/frontleft/image"))


def test_a_missing_part_of_a_real_bag_is_named(shared, tmp_path):
    for file in (shared / "field-files/bags/split_mcap").iterdir():
        if file.name != "wbag_2.mcap":
            shutil.copyfile(file, tmp_path / file.name)
    (problem,) = open_flight(tmp_path).problems
    assert "declares 6074 messages" in problem
    assert "wbag_2.mcap is missing" in problem


def test_info_speaks_in_words_and_names_bad_input(record, tmp_path, capsys):
    assert main(["info", str(record("mcap", numbers=range(2)))]) == 0
    assert "47.0000000, 8.0000000, 500.0 m (ellipsoid)" in capsys.readouterr().out
    (tmp_path / "junk.mcap").write_text("junk")
    assert main(["info", str(tmp_path / "junk.mcap")]) == 1
    assert capsys.readouterr().err == f"error: {tmp_path}/junk.mcap: not an MCAP, SQLite or ROS 1 bag\n"


def test_photos_beside_a_bag_are_named_as_not_read(tmp_path, save_photo):
    write_bag(tmp_path / "card", [Fix(SECOND, 47.0, 8.0, 500.0, "ellipsoid")])
    save_photo(tmp_path / "card/DCIM/a.jpg")
    assert open_flight(tmp_path / "card").problems == ["DCIM/a.jpg not read; give each as a flight of its own"]


def test_a_stamp_that_ros_cannot_hold_is_written_as_unknown(tmp_path):
    write_bag(tmp_path / "bag", [Fix(2**32 * SECOND, 47.0, 8.0, 500.0, "ellipsoid")])
    assert open_flight(tmp_path / "bag").info().first_position.stamp_ns == 0


def test_a_named_topic_of_the_wrong_type_is_refused(tmp_path):
    write_bag(tmp_path / "bag", [Fix(SECOND, 47.0, 8.0, 500.0, "ellipsoid")])
    with pytest.raises(FlightError, match=r"bag: attitude_topic .* gives no attitude"):
        open_flight(tmp_path / "bag", Settings(attitude_topic="/mavros/global_position/global"))
