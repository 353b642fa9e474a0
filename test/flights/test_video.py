import math
import struct
from datetime import datetime, timezone

import av
import numpy as np
import pytest

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.frame import Frame
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Calibration, Fix, Gimbal
from insulator_inspect.flights import open_flight
from insulator_inspect.geo.poses import PoseHistory

NOON_NS = int(datetime(2024, 5, 1, 12, tzinfo=timezone.utc).timestamp()) * 10**9
SUBTITLES = "".join(
    f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n2024-05-01 12:00:0{n}.000\n"
    f"[focal_len: 24.00] [latitude: 47.00000{n}] [longitude: 8.000000] [gb_yaw: 90.0 gb_pitch: 0.0 gb_roll: 0.0]\n\n"
    for n in range(2)
)


def frames_of(flight):
    return [event for event in flight if isinstance(event, Frame)]


@pytest.mark.parametrize("name", ["a.MP4", "a.mov", "a.mkv", "12:30 #1?.mp4"])
def test_a_video_alone_gives_its_frames_and_says_that_it_has_no_position(tmp_path, clip, name):
    flight = open_flight(clip.save(tmp_path / name))
    frames = frames_of(flight)
    assert [(clip.number(frame.image), frame.source) for frame in frames] == [(n, f"{name}@{n}") for n in range(12)]
    assert frames[0].stamp_ns > 0
    assert set(np.diff([frame.stamp_ns for frame in frames])) == {10**8}
    assert flight.problems == [f"{name} gives no position: it has no .SRT file beside it"]
    assert flight.info().frames == 12


def test_subtitles_beside_a_video_interleave_with_its_frames_on_one_clock(tmp_path, clip):
    (tmp_path / "dji_1.SRT").write_text(SUBTITLES)
    flight = open_flight(clip.save(tmp_path / "DJI_1.mp4"))
    events = list(flight)
    assert [type(event) for event in events] == [Calibration, Fix, Gimbal, *[Frame] * 10, Fix, Gimbal, Frame, Frame]
    assert [events[index].stamp_ns - NOON_NS for index in (1, 3, 13, 15)] == [0, 0, 10**9, 10**9]
    assert events[0].matrix[0, 0] == pytest.approx(24 * 80 / math.hypot(36, 24))
    assert (flight.problems, flight.frame_count) == ([], 12)


def test_a_card_gives_its_photos_and_then_its_videos(tmp_path, clip, save_photo):
    save_photo(tmp_path / "DJI_3.JPG")
    (tmp_path / "DJI_1.SRT").write_text(SUBTITLES)
    for name in ("DJI_1.MP4", "DJI_2.MP4"):
        clip.save(tmp_path / name)
    flight = open_flight(tmp_path)
    frames = frames_of(flight)
    assert [frame.source for frame in frames[::12]] == ["DJI_3.JPG", "DJI_1.MP4@11", "DJI_2.MP4@11"]
    assert [frame.still for frame in frames] == [True] + [False] * 24
    info = flight.info()
    assert (info.kind, info.frames, flight.frame_count, info.poses) == ("photos and video", 25, 25, 2)
    assert info.problems == flight.problems == ["DJI_2.MP4 gives no position: it has no .SRT file beside it"]


@pytest.mark.parametrize(("spoilt", "frames"), [("a.jpg", 12), ("a.mp4", 1)])
def test_a_card_is_read_although_one_kind_on_it_is_damaged(tmp_path, clip, save_photo, spoilt, frames):
    save_photo(tmp_path / "a.jpg")
    clip.save(tmp_path / "a.mp4")
    (tmp_path / spoilt).write_bytes(b"junk")
    flight = open_flight(tmp_path)
    assert len(frames_of(flight)) == frames
    assert spoilt in flight.problems[0]


def test_a_clip_without_subtitles_does_not_take_the_last_position_of_the_one_before(tmp_path, clip):
    (tmp_path / "a.srt").write_text(SUBTITLES)
    clip.save(tmp_path / "a.mp4")
    clip.save(tmp_path / "b.mp4")
    poses, placed = PoseHistory(Settings()), set()
    for event in open_flight(tmp_path):
        if not isinstance(event, Frame):
            poses.add(event)
        elif poses.at(poses.moment(event.stamp_ns)):
            placed.add(event.source.partition("@")[0])
    assert placed == {"a.mp4"}


def test_subtitles_without_gimbal_angles_say_so(tmp_path, clip):
    (tmp_path / "a.srt").write_text(SUBTITLES.replace("gb_", "xx_"))
    info = open_flight(clip.save(tmp_path / "a.mp4")).info()
    assert (info.frames, info.poses, info.directions) == (12, 2, 0)
    assert "no camera direction" in info.problems[0]


def test_subtitles_inside_a_video_are_read(tmp_path, clip):
    (tmp_path / "text.srt").write_text(SUBTITLES)
    with av.open(str(tmp_path / "both.mkv"), "w") as target:
        sources = [av.open(str(path)) for path in (clip.save(tmp_path / "a.mkv"), tmp_path / "text.srt")]
        streams = [target.add_stream_from_template(source.streams[0]) for source in sources]
        for source, stream in zip(sources, streams, strict=True):
            for packet in (packet for packet in source.demux() if packet.size):
                packet.stream = stream
                target.mux(packet)
    assert [event.latitude for event in open_flight(tmp_path / "both.mkv") if isinstance(event, Fix)] == [47, 47.000001]


def test_unreadable_subtitles_cost_only_the_positions(tmp_path, clip):
    (tmp_path / "a.srt").write_text(SUBTITLES, encoding="utf-16")
    flight = open_flight(clip.save(tmp_path / "a.mp4"))
    assert len(frames_of(flight)) == 12
    assert "not UTF-8" in flight.problems[0]


def test_the_containers_own_time_dates_a_video(tmp_path, clip):
    path = clip.save(tmp_path / "a.mp4", metadata={"creation_time": "2024-05-01T12:00:00.000000Z"})
    assert frames_of(open_flight(path))[0].stamp_ns == NOON_NS


def test_a_title_that_is_not_utf8_does_not_stop_a_video(tmp_path, clip):
    path = clip.save(tmp_path / "a.mp4", metadata={"title": "Mast Sud"})
    path.write_bytes(path.read_bytes().replace(b"Mast Sud", "Mast Süd".encode("latin-1")))
    assert len(frames_of(open_flight(path))) == 12


def test_a_cards_videos_follow_one_another(tmp_path, clip):
    clip.save(tmp_path / "a.mp4")
    clip.save(tmp_path / "c.mp4")
    (tmp_path / "b.mp4").write_text("junk")
    flight = open_flight(tmp_path)
    stamps = [frame.stamp_ns for frame in frames_of(flight)]
    assert len(stamps) == 24
    assert stamps == sorted(set(stamps))
    assert "b.mp4: not a video" in flight.problems[0]


def test_a_portrait_video_comes_out_upright(tmp_path, clip):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :16] = 0, 0, 255
    data = clip.save(path := tmp_path / "a.mp4", [picture]).read_bytes()
    identity, clockwise = (struct.pack(">5i", *(65536 * v for v in m)) for m in ((1, 0, 0, 0, 1), (0, 1, 0, -1, 0)))
    at = data.index(identity, data.index(b"tkhd"))
    path.write_bytes(data[:at] + clockwise + data[at + 20 :])
    (frame,) = open_flight(path)
    assert frame.image.shape == (64, 48, 3)
    np.testing.assert_allclose(frame.image[8, 40], (0, 0, 255), atol=8)


def test_colours_follow_the_videos_own_matrix(tmp_path):
    red_in_bt709 = np.repeat(np.array([63, 102, 240], np.uint8), [64 * 48, 32 * 24, 32 * 24]).reshape(72, 64)
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 10, {"x264-params": "colormatrix=bt709"}, width=64, height=48)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(red_in_bt709, format="yuv420p")) + stream.encode(None))
    (frame,) = open_flight(tmp_path / "a.mp4")
    np.testing.assert_allclose(frame.image[24, 32], (0, 0, 255), atol=4)


def test_a_cut_video_gives_its_whole_frames_and_reports_the_rest(tmp_path, clip):
    data = clip.save(path := tmp_path / "a.mp4", movflags="faststart").read_bytes()
    path.write_bytes(data[: len(data) * 3 // 4])
    flight = open_flight(path)
    assert 3 < len(frames_of(flight)) < 12
    assert any("of its 12 frames were read" in problem for problem in flight.problems)


def test_a_video_without_its_index_is_named(tmp_path, clip):
    data = clip.save(path := tmp_path / "a.mp4").read_bytes()
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(FlightError, match=r"a\.mp4: .* cut off before its index"):
        open_flight(path)


def test_a_playlist_named_like_a_video_is_not_followed(tmp_path, clip):
    clip.save(tmp_path / "other.mp4")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(FlightError, match="not a video"):
        open_flight(tmp_path / "a.mp4")


def test_damage_gives_frames_or_a_clear_error(tmp_path, clip, damage):
    whole = clip.save(path := tmp_path / "a.mp4", movflags="faststart").read_bytes()
    for seed in range(90):
        path.write_bytes(damage(whole, seed))
        try:
            assert len(frames_of(open_flight(path))) <= 12
        except FlightError as error:
            assert str(path) in str(error)
