import re
from pathlib import Path

from setuptools import find_packages, setup

NAME = "insulator_inspect"
SHARE = f"share/{NAME}"


def files(folder: str) -> list[str]:
    return sorted(str(path) for path in Path(folder).glob("*") if path.is_file())


setup(
    name=NAME,
    version=re.findall(r'__version__ = "(.+)"', Path(NAME, "__init__.py").read_text())[0],
    description="Drone inspection of power line insulators: camera frames in, geotagged defect alerts out",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={
        NAME: [
            str(path.relative_to(NAME))
            for path in Path(NAME).rglob("*")
            if path.is_file() and path.suffix not in (".py", ".pyc")
        ]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (SHARE, ["package.xml"]),
        (f"{SHARE}/hook", ["resource/commands.dsv"]),
        *((f"{SHARE}/{folder}", files(folder)) for folder in ("config", "launch", "models")),
    ],
    install_requires=[
        "av>=17",
        "defusedxml>=0.7",
        "flask>=2.0",
        "jinja2>=3.0",
        "lz4>=3.1",
        "numpy>=1.21",
        "onnxruntime>=1.16",
        "opencv-python-headless>=4.5",
        "pillow>=9.0",
        "protobuf>=4.21",
        "pymap3d>=2.7",
        "pymavlink>=2.4.30",
        "pyproj>=3.3",
        "pyyaml>=5.4",
        "rosbags>=0.11",
        "tqdm>=4.57",
        "waitress>=2.0",
        "werkzeug>=2.0",
        "xstatic-leaflet>=1.9",
        "zstandard>=0.19",
    ],
    extras_require={
        "train": ["matplotlib", "onnx", "pycocotools", "timm", "torch>=2.5", "torchvision"],
        "openvino": ["openvino"],
        "bench": ["nncf", "openvino", "ultralytics"],
        "dev": [
            "cv-bridge",
            "hypothesis",
            "jsonschema",
            "mypy",
            "playwright",
            "pyogrio",
            "pytest",
            "ruff",
            "scipy",
            "setuptools>=70.1",
            "types-PyYAML",
        ],
        # colcon looks for pytest under this name.
        "test": ["pytest"],
    },
    entry_points={
        "console_scripts": [
            f"insulator-inspect = {NAME}.cli.main:main",
            f"inspector = {NAME}.ros.entry:inspector",
            f"player = {NAME}.ros.entry:player",
        ]
    },
    zip_safe=False,
)
