import numpy as np
import onnx
import pytest
from onnx.numpy_helper import to_array

from insulator_inspect.detect.model import Model
from insulator_inspect.detect.runtimes.int8 import offset_convolutions, round_keeping_sums


def test_int8_rounding_keeps_each_kernels_sum_and_stays_on_the_grid():
    kernels = np.random.default_rng(0).normal(size=(8, 3, 7, 7)).astype(np.float32)
    step = np.abs(kernels).max((1, 2, 3), keepdims=True) / 64
    rounded = round_keeping_sums(kernels, 64)
    np.testing.assert_allclose(rounded / step, (rounded / step).round(), atol=1e-4)
    assert np.abs((rounded - kernels) / step).max() < 1
    assert np.abs(((rounded - kernels) / step).sum((2, 3))).max() <= 0.501


@pytest.mark.parametrize("role", ["finder", "look", "reader"])
def test_shipped_weights_have_seven_bits_wherever_their_input_has_a_zero_point(role):
    graph = onnx.load(Model.open("default").file(role, int8=True)).graph
    makers, constants = {node.output[0]: node for node in graph.node}, {t.name: t for t in graph.initializer}
    offset = [node for node in graph.node if node.name in offset_convolutions(graph)]
    widest = [abs(to_array(constants[makers[node.input[1]].input[0]]).astype(int)).max() for node in offset]
    assert max(widest, default=0) <= 64
    assert offset or role != "finder"
