"""Makers of the files and messages that cameras and recorders write. None goes through the code under test."""

from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image
from rosbags.typesys import Stores, get_typestore


@pytest.fixture(scope="session")
def store():
    return get_typestore(Stores.ROS2_HUMBLE)


@pytest.fixture(scope="session")
def header(store):
    def make(seconds=1.0, frame="camera"):
        stamp = store.types["builtin_interfaces/msg/Time"](*divmod(round(seconds * 1000) * 10**6, 10**9))
        return store.types["std_msgs/msg/Header"](stamp, frame)

    return make


@pytest.fixture(scope="session")
def image(store, header):
    def make(encoding, width, height, step, data, big_endian=0, seconds=1.0, frame="camera"):
        data = np.frombuffer(bytes(data), np.uint8)
        return store.types["sensor_msgs/msg/Image"](
            header(seconds, frame), height, width, encoding, big_endian, step, data
        )

    return make


@pytest.fixture(scope="session")
def nav_sat_fix(store, header):
    def make(seconds=1.0, latitude=47.0, longitude=8.0, altitude=500.0, status=0, variances=(0, 0, 0)):
        state = store.types["sensor_msgs/msg/NavSatStatus"](status, 1)
        covariance = np.diag(np.array(variances, float)).ravel()
        return store.types["sensor_msgs/msg/NavSatFix"](
            header(seconds, "gps"), state, latitude, longitude, altitude, covariance, 2
        )

    return make


@pytest.fixture(scope="session")
def save_photo():
    """A JPEG with the given EXIF (by tag number) and DJI tags."""

    def save(path, pixels=None, main=(), exif=(), gps=(), dji=(), xmp=None):
        tags = Image.Exif()
        tags.update(dict(main))
        for key, entries in ((0x8769, exif), (0x8825, gps)):
            if entries:
                tags[key] = dict(entries)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((48, 64, 3), 128, np.uint8) if pixels is None else pixels).save(path, "JPEG", exif=tags)
        attributes = " ".join(f'drone-dji:{name}="{value}"' for name, value in dict(dji).items())
        packet = b"http://ns.adobe.com/xap/1.0/\0" + (xmp or f"<rdf:Description {attributes}/>").encode()
        data = path.read_bytes()
        path.write_bytes(data[:2] + b"\xff\xe1" + (len(packet) + 2).to_bytes(2, "big") + packet + data[2:])
        return path

    return save


@pytest.fixture(scope="session")
def clip():
    """Twelve noisy pictures whose brightness tells their number, and ways to encode them."""
    noise = np.random.default_rng(0).integers(0, 9, (12, 48, 64, 1))
    pictures = (noise + 16 * np.arange(1, 13)[:, None, None, None]).repeat(3, axis=3).astype(np.uint8)

    def frames(source):
        for number, picture in enumerate(source):
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24").reformat(format="yuv420p")
            frame.pts, frame.time_base = number, Fraction(1, 10)
            yield frame
        yield None

    def packets(codec="libx264", **options):
        encoder = av.CodecContext.create(codec, "w")
        encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 64, 48, "yuv420p", Fraction(1, 10)
        encoder.options = {"tune": "zerolatency", "g": "4", "crf": "12", **options}
        return [bytes(packet) for frame in frames(pictures) for packet in encoder.encode(frame)]

    def save(path, source=pictures, metadata=(), **options):
        with av.open(str(path), "w", container_options=options) as container:
            container.metadata.update(metadata)
            height, width = source[0].shape[:2]
            stream = container.add_stream("libx264", 10, {"crf": "12"}, width=width, height=height)
            for frame in frames(source):
                container.mux(stream.encode(frame))
        return path

    return SimpleNamespace(packets=packets, save=save, number=lambda picture: round((picture.mean() - 4) / 16) - 1)


@pytest.fixture(scope="session")
def damage():
    """Seeded damage of the kinds that cards and cables do: a cut, flipped bytes, or a run of zeros."""

    def make(data, seed):
        rng = np.random.default_rng(seed)
        spoilt, at = np.frombuffer(data, np.uint8).copy(), rng.integers(len(data))
        if seed % 3 == 0:
            return data[:at]
        if seed % 3 == 1:
            spoilt[rng.integers(len(data), size=6)] = rng.integers(256, size=6)
        else:
            spoilt[at : at + len(data) // 20] = 0
        return spoilt.tobytes()

    return make
