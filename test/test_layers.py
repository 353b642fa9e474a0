"""The direction of imports, as docs/architecture.md gives it."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "insulator_inspect"
LAYERS = [
    "core",
    "geo",
    "networks",
    "detect",
    "flights",
    "sim",
    "training",
    "inspection",
    "report",
    "ground",
    "ros",
    "cli",
]
HOMES = {
    ("torch", "torchvision", "timm"): ("networks/", "training/", "detect/runtimes/pytorch.py"),
    ("onnxruntime", "openvino"): ("detect/runtimes/",),
    ("rosbags", "av"): ("flights/",),
    ("flask", "waitress"): ("report/",),
    ("pymavlink",): ("ground/",),
    ("rclpy",): ("ros/",),
    ("ultralytics", "cv_bridge"): (),
}


def imports(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.relative_to(PACKAGE).as_posix(), (start + n.name).split(".")) for n in node.names)


def test_every_package_has_its_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_above_it(layer):
    below = LAYERS[LAYERS.index(layer) + 1 :]
    assert [(file, name) for file, name in imports(layer) if name[0] == PACKAGE.name and name[1] in below] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_heavy_libraries_stay_in_their_homes(layer):
    homes = {library: places for libraries, places in HOMES.items() for library in libraries}
    assert [(file, name) for file, name in imports(layer) if not file.startswith(homes.get(name[0], ""))] == []
