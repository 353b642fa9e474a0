"""What an installed copy needs and holds."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = "insulator_inspect"
ON_PYPI = {
    "cv2": "opencv-python-headless",
    "google": "protobuf",
    "PIL": "pillow",
    "xstatic": "xstatic-leaflet",
    "yaml": "pyyaml",
}
IN_ROSDEP = {"opencv-python-headless": "opencv", "pillow": "pil", "pyyaml": "yaml"}
KEYS = {key.text for key in ElementTree.parse(ROOT / "package.xml").findall("exec_depend")}


def nodes(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def setup_argument(name):
    [value] = (node.value for node in nodes(ROOT / "setup.py") if isinstance(node, ast.keyword) and node.arg == name)
    return ast.literal_eval(value)


def names(requirements):
    return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}


def test_every_import_is_declared():
    imported = set()
    for path in (*(ROOT / PACKAGE).rglob("*.py"), *(ROOT / "launch").glob("*.py")):
        imported.update(each.name for node in nodes(path) if isinstance(node, ast.Import) for each in node.names)
        imported.update(node.module for node in nodes(path) if isinstance(node, ast.ImportFrom))
    libraries = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - {PACKAGE}
    extras = setup_argument("extras_require")
    declared = KEYS | names([*setup_argument("install_requires"), *extras["train"], *extras["openvino"]])
    assert {ON_PYPI.get(name, name) for name in libraries} - declared == set()


def test_the_manuals_rosdep_and_pip_lines_install_every_requirement():
    manual = (ROOT / "docs" / "flying.md").read_text("utf-8")
    skipped = set(re.search(r"--skip-keys '(.+)'", manual)[1].split())
    assert skipped == {key for key in KEYS if key.endswith("-pip")}
    by_pip = names(shlex.split(re.search(r"^pip install (.+)", manual, re.MULTILINE)[1]))
    rest = names(setup_argument("install_requires")) - by_pip
    assert {f"python3-{IN_ROSDEP.get(name, name)}" for name in rest} <= KEYS


def test_an_installed_copy_inspects_from_any_folder_without_ros_or_pytorch(tmp_path):
    pytest.importorskip("setuptools", "70.1", "older releases cannot build a wheel by themselves")
    source, prefix, blocked, photos = (tmp_path / name for name in ("source", "prefix", "blocked", "photos"))
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "install", "inspections")
    shutil.copytree(ROOT, source, ignore=leftovers)
    install = ["pip", "install", "--no-deps", "--no-build-isolation", "--no-compile", "--ignore-installed"]
    subprocess.run([sys.executable, "-m", *install, "--prefix", prefix, source], check=True)
    shutil.rmtree(source)
    [command], [installed] = prefix.rglob("bin/insulator-inspect"), prefix.rglob(f"{PACKAGE}/__init__.py")
    [share] = prefix.rglob(f"share/{PACKAGE}")
    for folder in "config", "launch", "models":
        assert {path.name for path in (ROOT / folder).glob("*.*")} == {path.name for path in (share / folder).iterdir()}

    blocked.mkdir()
    for library in "rclpy", "torch":
        (blocked / f"{library}.py").write_text("raise ImportError")
    photos.mkdir()
    cv2.imwrite(str(photos / "sky.jpg"), np.full((480, 640, 3), 200, np.uint8))
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [blocked, installed.parents[1]]))}
    subprocess.run([command, "inspect", "photos", "--out", "monday"], cwd=tmp_path, env=variables, check=True)
    assert (tmp_path / "monday" / "report.html").is_file()
