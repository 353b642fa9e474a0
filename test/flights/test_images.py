import array
import subprocess
import sys
from io import BytesIO
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

from insulator_inspect.core.errors import ImageError
from insulator_inspect.core.frame import Frame, Skipped
from insulator_inspect.flights.frames import FrameReader
from insulator_inspect.flights.images import decode_image, encode_jpeg, is_stream
from insulator_inspect.flights.publishing import MessageWriter

NOISE = np.random.default_rng(1).integers(0, 256, (32, 48, 3), np.uint8)
Y, U, V = 81, 90, 240  # Red in BT.601.
RED = {
    "rgb8": (12, [255, 0, 0] * 16),
    "bgr8": (12, [0, 0, 255] * 16),
    "8UC3": (12, [0, 0, 255] * 16),
    "bgra8": (16, [0, 0, 255, 9] * 16),
    "rgba8": (16, [255, 0, 0, 9] * 16),
    "rgb16": (24, [255, 255, 0, 0, 0, 0] * 16),
    "bayer_rggb8": (4, ([255, 0] * 2 + [0] * 4) * 2),
    "bayer_grbg8": (4, ([0, 255] * 2 + [0] * 4) * 2),
    "bayer_gbrg8": (4, ([0] * 4 + [255, 0] * 2) * 2),
    "bayer_bggr8": (4, ([0] * 4 + [0, 255] * 2) * 2),
    "bayer_rggb16": (8, ([255, 15, 0, 0] * 2 + [0] * 8) * 2),
    "yuv422_yuy2": (8, [Y, U, Y, V] * 8),
    "yuyv": (8, [Y, U, Y, V] * 8),
    "uyvy": (8, [U, Y, V, Y] * 8),
    "yuv422": (8, [U, Y, V, Y] * 8),
    "nv12": (4, [Y] * 16 + [U, V] * 4),
    "nv21": (4, [Y] * 16 + [V, U] * 4),
}


@pytest.fixture
def compressed(header):
    return lambda data, description="jpeg", seconds=1: SimpleNamespace(
        header=header(seconds), format=description, data=data
    )


@pytest.mark.parametrize("padding", [0, 4])
@pytest.mark.parametrize("encoding", RED)
def test_a_red_patch_is_red_in_every_encoding(image, encoding, padding):
    step, data = RED[encoding]
    rows = np.pad(np.array(data, np.uint8).reshape(-1, step), ((0, 0), (0, padding)), constant_values=77)
    picture = decode_image(image(encoding, 4, 4, step + padding, rows))
    assert picture.dtype == np.uint8
    np.testing.assert_allclose(picture, np.full((4, 4, 3), (0, 0, 255)), atol=2)


@pytest.mark.parametrize(("height", "step"), [(6, 4), (4, 6)])
def test_nv12_whose_driver_counts_the_colour_rows(image, height, step):
    picture = decode_image(image("nv12", 4, height, step, RED["nv12"][1]))
    np.testing.assert_allclose(picture, np.full((4, 4, 3), (0, 0, 255)), atol=2)


@pytest.mark.parametrize(
    ("encoding", "kind", "white"),
    [("mono8", "u1", 255), *(("mono16", kind, white) for kind in ("<u2", ">u2") for white in (4095, 65535))],
)
def test_grey_uses_the_whole_range(image, encoding, kind, white):
    values = np.array([0, white // 2, white], kind)
    picture = decode_image(image(encoding, 3, 1, values.nbytes, values.tobytes(), big_endian=kind[0] == ">"))
    np.testing.assert_allclose(picture[0], [[0] * 3, [127] * 3, [255] * 3], atol=1)


def test_padded_rows_are_not_sheared(image):
    picture = decode_image(image("bgr8", 3, 2, 12, range(24)))
    assert picture.reshape(2, 9).tolist() == [list(range(9)), list(range(12, 21))]


def test_bgr8_is_not_copied(image):
    message = image("bgr8", 48, 32, 144, NOISE)
    message.data = array.array("B", NOISE.tobytes())
    assert np.shares_memory(decode_image(message), np.frombuffer(message.data, np.uint8))


def test_a_grey_jpeg_is_grey_whatever_its_format_string_says(compressed):
    picture = decode_image(compressed(encode_jpeg(np.full((8, 8), 90, np.uint8)), "rgb8; jpeg compressed bgr8"))
    assert picture.shape == (8, 8, 3)
    assert (picture == 90).all()


def test_a_compressed_bayer_mosaic_gets_its_colour(compressed):
    mosaic = np.array(RED["bayer_rggb8"][1], np.uint8).reshape(4, 4)
    picture = decode_image(compressed(cv2.imencode(".png", mosaic)[1], "bayer_rggb8; png compressed "))
    assert (picture == (0, 0, 255)).all()


def test_bad_frames_are_named_and_the_next_is_read(image, compressed):
    jpeg = encode_jpeg(NOISE)
    cases = {
        "step 8 is too small": image("bgr8", 3, 2, 8, range(16)),
        "17 bytes are too few": image("bgr8", 3, 2, 9, range(17)),
        "cut off": compressed(jpeg[:-200]),
        "not a JPEG": compressed(b""),
        "depth": image("16UC1", 2, 2, 4, range(8)),
        "'rgb565' is not supported": image("rgb565", 2, 2, 4, range(8)),
        "outside the limits": image("bgr8", 100_000, 100_000, 300_000, b""),
        "even width": image("yuyv", 3, 2, 6, range(12)),
        "cannot convert": image("nv12", 2, 1, 2, range(4)),
        "does not describe": image("mono8", 1, 1, 1, b"a", frame="still [1, 2"),
    }
    reader = FrameReader("/camera")
    for reason, message in cases.items():
        (skipped,) = reader.read(message)
        assert isinstance(skipped, Skipped)
        assert reason in skipped.reason
        (frame,) = reader.read(compressed(jpeg, seconds=2))
        assert (frame.source, frame.stamp_ns, frame.image.shape) == ("/camera@2000000000", 2 * 10**9, NOISE.shape)


def test_a_small_file_that_claims_a_huge_picture_is_refused(compressed):
    jpeg = bytearray(encode_jpeg(NOISE))
    size_at = jpeg.index(b"\xff\xc0") + 5
    jpeg[size_at : size_at + 4] = (30_000).to_bytes(2, "big") * 2
    with pytest.raises(ImageError, match="160 megapixels"):
        decode_image(compressed(jpeg))


def test_frames_stamped_zero_have_names_of_their_own(image):
    reader = FrameReader("/camera")
    frames = [reader.read(image("mono8", 1, 1, 1, b"a", seconds=0))[0] for _ in range(2)]
    assert [(frame.source, frame.stamp_ns) for frame in frames] == [("/camera@1", 0), ("/camera@2", 0)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_damaged_pictures_never_raise(compressed, damage, kind):
    file = BytesIO()
    Image.fromarray(NOISE).save(file, kind)
    for seed in range(150):
        (event,) = FrameReader("/camera").read(compressed(damage(file.getvalue(), seed)))
        assert isinstance(event, Skipped) or (event.image.dtype == np.uint8 and event.image.shape[2] == 3)


@pytest.fixture
def bridge(monkeypatch):
    """The real cv_bridge on a robot. Its PyPI port needs ROS only to import, and knows only OpenCV 4's type codes."""
    pytest.importorskip("sensor_msgs.msg")
    try:
        from cv_bridge import core
    except ImportError:  # The pytest of Humble and Jazzy cannot be told to skip on this.
        pytest.skip("cv_bridge does not import")
    if cv2.getVersionMajor() >= 5 and sys.modules["cv_bridge.boost.cv_bridge_boost"].__file__.endswith(".py"):
        monkeypatch.setattr("cv_bridge.boost.cv_bridge_boost.CV_MAT_CNWrap", lambda code: (code >> 5) + 1)
    return core.CvBridge()


@pytest.mark.parametrize(
    ("encoding", "channels"),
    [
        ("mono8", 1),
        ("rgb8", 3),
        ("bgr8", 3),
        ("rgba8", 4),
        ("bgra8", 4),
        ("bayer_rggb8", 1),
        ("bayer_bggr8", 1),
        ("bayer_gbrg8", 1),
    ],
)
def test_decoding_agrees_with_cv_bridge(bridge, image, encoding, channels):
    message = image(encoding, 16, 8, 16 * channels, NOISE.ravel()[: 128 * channels])
    np.testing.assert_array_equal(decode_image(message), bridge.imgmsg_to_cv2(message, "bgr8"))


def test_cv_bridge_reads_what_we_write(bridge, store, header):
    writer = MessageWriter(store.types.__getitem__)
    np.testing.assert_array_equal(bridge.imgmsg_to_cv2(writer.image(NOISE, header()), "bgr8"), NOISE)
    jpeg = writer.jpeg(NOISE, header())
    np.testing.assert_array_equal(bridge.compressed_imgmsg_to_cv2(jpeg), decode_image(jpeg))


@pytest.mark.parametrize(("codec", "encoding"), [("libx264", "h264"), ("libx265", "h265")])
def test_a_stream_in_images_of_size_zero_is_decoded_without_delay(image, clip, codec, encoding):
    reader = FrameReader("/camera")
    for number, packet in enumerate(clip.packets(codec)):
        message = image(encoding, 0, 0, 0, packet, seconds=number + 1)
        assert is_stream(message)
        (frame,) = reader.read(message)
        assert (clip.number(frame.image), frame.stamp_ns) == (number, (number + 1) * 10**9)


def test_a_stream_cut_anywhere_keeps_each_pictures_stamp(image, clip):
    reader, events = FrameReader("/camera"), []
    for number, packet in enumerate(clip.packets()):
        for start in range(0, len(packet), 100):
            events += reader.read(image("h264", 0, 0, 0, packet[start : start + 100], seconds=number + 1 + start / 1e5))
    frames = [event for event in events + reader.finish() if isinstance(event, Frame)]
    assert [(clip.number(frame.image), frame.stamp_ns) for frame in frames] == [(n, (n + 1) * 10**9) for n in range(12)]


def test_a_stream_joined_late_starts_at_the_next_key_frame(compressed, clip):
    reader = FrameReader("/camera")
    events = [
        event for packet in clip.packets(sc_threshold="0")[1:] for event in reader.read(compressed(packet, "h264"))
    ]
    assert [clip.number(event.image) for event in events if isinstance(event, Frame)] == list(range(4, 12))


def test_a_damaged_stream_recovers(compressed, clip, damage):
    packets = clip.packets(sc_threshold="0")
    for seed in range(30):
        reader = FrameReader("/camera")
        spoilt = [damage(packet, seed) if number in (0, 5) else packet for number, packet in enumerate(packets)]
        events = [event for packet in spoilt for event in reader.read(compressed(packet, "h264"))] + reader.finish()
        assert [clip.number(event.image) for event in events[-4:]] == [8, 9, 10, 11]


def test_the_live_path_loads_no_reader_of_recordings():
    modules = ", ".join(f"insulator_inspect.flights.{name}" for name in ("frames", "messages", "photos", "publishing"))
    code = f"import sys, {modules}; print(sorted({{'av', 'rosbags', 'cv_bridge', 'scipy', 'PIL'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
