import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from insulator_inspect import Detector
from insulator_inspect.core.errors import ModelError
from insulator_inspect.detect.model import Model
from insulator_inspect.detect.runtimes import candidates
from insulator_inspect.detect.runtimes import onnx as ort_runtime
from insulator_inspect.detect.windows import close_look, whole


@pytest.mark.parametrize("backend", ["auto", "onnxruntime", "tensorrt", "openvino", "torch"])
def test_a_gpu_that_is_not_there_is_an_error_and_never_the_cpu(backend):
    with pytest.raises(ModelError, match="cuda:63"):
        Detector(backend=backend, device="cuda:63")


@pytest.mark.parametrize(
    "request_", [{"device": "gpu"}, {"backend": "tflite"}, {"backend": "tensorrt", "device": "cpu"}]
)
def test_a_request_that_makes_no_sense_is_refused(request_):
    with pytest.raises(ModelError, match=next(iter(request_.values()))):
        Detector(**request_)


@pytest.mark.parametrize("content", [b"", b"junk", b"cos\nsystem\n(S'true'\ntR."])
def test_a_corrupt_model_gets_one_line(tmp_path, content):
    (tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"\A.*bad\.onnx: not a usable ONNX model.*\Z"):
        Detector(tmp_path / "bad.onnx")


def test_a_model_copied_without_its_other_half_says_what_is_missing(tmp_path):
    with pytest.raises(ModelError, match=r"default\..*onnx: missing"):
        Detector(shutil.copy(Model.open("default").path, tmp_path))


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(ModelError, match=r"shipped model \(default"):
        Detector("best")


def test_flying_loads_no_pytorch_and_no_usage_reporting():
    code = (
        "import os, sys; from insulator_inspect import Detector; Detector(device='cpu');"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], {'torch', 'openvino_telemetry'} & set(sys.modules))"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "1 set()\n"


def test_an_engine_is_cached_by_model_and_gpu(tmp_path):
    model = Model.open("default")
    caches = {ort_runtime.engine_cache(model.file(role), gpu) for role in model.card.parts for gpu in ("Orin", "H100")}
    assert len(caches) == 6


def test_a_cached_engine_that_does_not_load_is_built_again(tmp_path, monkeypatch):
    """TensorRT needs a GPU, so a session here fails exactly when its cache holds junk."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model = Model.open("default")
    junk = ort_runtime.engine_cache(model.path, "Orin") / "old.engine"
    junk.parent.mkdir(parents=True)
    junk.touch()

    def session(path, threads, providers):
        if any(Path(providers[0][1]["trt_engine_cache_path"]).iterdir()):
            raise RuntimeError("could not deserialize engine")

    monkeypatch.setattr(ort_runtime, "_session", session)
    monkeypatch.setattr(ort_runtime, "_gpu_name", lambda index: "Orin")
    monkeypatch.setattr(ort_runtime.ort, "get_available_providers", lambda: ["TensorrtExecutionProvider"])
    assert ort_runtime.TensorRt(model, "cuda", 1).name == "tensorrt on cuda"
    assert not junk.exists()


UPRIGHT = close_look(np.array([500.0, 100, 560, 400]), (1920, 1080), [(384, 128)])


@pytest.mark.parametrize("window", [whole((1920, 1080), 448), UPRIGHT, replace(UPRIGHT, turned=True)])
def test_the_gpu_cuts_a_window_as_the_cpu_does(window):
    torch = pytest.importorskip("torch")
    from insulator_inspect.detect.runtimes.pytorch import cut

    picture = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    expected = window.cut(picture)
    cut(torch.from_numpy(picture), window, canvas := torch.empty(expected.shape))
    assert np.abs(canvas.numpy() - expected).max() < 2


@pytest.mark.parametrize(("machine", "first"), [("x86_64", "openvino"), ("aarch64", "onnxruntime")])
def test_openvino_is_not_preferred_on_arm(monkeypatch, machine, first):
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert candidates(device="cpu")[0] == (first, "cpu")
