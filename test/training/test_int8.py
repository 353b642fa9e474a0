import numpy as np

from insulator_inspect.detect.runtimes.int8 import round_keeping_sums


def test_int8_rounding_keeps_each_kernels_sum_and_stays_on_the_grid():
    kernels = np.random.default_rng(0).normal(size=(8, 3, 7, 7)).astype(np.float32)
    step = np.abs(kernels).max((1, 2, 3), keepdims=True) / 64
    rounded = round_keeping_sums(kernels, 64)
    np.testing.assert_allclose(rounded / step, (rounded / step).round(), atol=1e-4)
    assert np.abs((rounded - kernels) / step).max() < 1
    assert np.abs(((rounded - kernels) / step).sum((2, 3))).max() <= 0.501
