import pytest
import torch
from torch.nn.functional import max_pool2d

from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.networks.blocks import SPP, GhostConv, GSConv
from insulator_inspect.networks.yolo_tiny import LastPool


def shapes(network, side):
    with torch.device("meta"):
        return [tuple(level.shape[1:]) for level in network.to("meta")(torch.zeros(2, 3, side, side))]


def test_spp_sets_the_input_beside_its_5_9_and_13_wide_pools():
    x = torch.randn(1, 2, 17, 20)
    assert SPP()(x).equal(torch.cat([x, *(max_pool2d(x, size, 1, size // 2) for size in (5, 9, 13))], 1))


def test_the_last_pool_keeps_the_size_and_looks_down_and_right():
    assert LastPool()(-torch.tensor([[[4.0, 3, 5], [6, 7, 8]]])).tolist() == [[[-3, -3, -5], [-6, -7, -8]]]


def test_gsconv_is_a_ghost_convolution_with_its_halves_interleaved():
    ghost, shuffled, x = GhostConv(4, 6, 3).eval(), GSConv(4, 6, 3).eval(), torch.randn(1, 4, 8, 8)
    shuffled.load_state_dict(ghost.state_dict())
    assert shuffled(x).equal(ghost(x)[:, [0, 3, 1, 4, 2, 5]])


def test_mti_yolo_pools_to_the_three_published_maps():
    with torch.device("meta"):
        network = ARCHITECTURES["mti-yolo"](1)
    pooled = []
    for spp in (module for module in network.modules() if isinstance(module, SPP)):
        spp.register_forward_hook(lambda module, inputs, output: pooled.append(tuple(output.shape[1:])))
    assert shapes(network, 416) == [(18, 52, 52), (18, 26, 26), (18, 13, 13)]
    assert pooled == [(512, 52, 52), (1024, 26, 26), (2048, 13, 13)]


def test_the_160_level_is_fused_but_has_no_head():
    network, fused = ARCHITECTURES["yolov5s"](2, ghost=True, gsconv=True, p2=True), []
    network.neck.register_forward_hook(lambda module, inputs, levels: fused.extend(x.shape[-1] for x in levels))
    assert shapes(network, 640) == [(21, 80, 80), (21, 40, 40), (21, 20, 20)]
    assert fused == [160, 80, 40, 20]


@pytest.mark.parametrize("architecture", ["mti-yolo", "yolov5s"])
def test_a_zero_output_is_the_anchor_in_the_middle_of_its_cell(architecture):
    with torch.device("meta"):
        network = ARCHITECTURES[architecture](2)
    network.anchors = torch.arange(2.0, 38, 2).view(9, 2)
    network.anchor_strides = torch.tensor([8, 16, 32]).repeat_interleave(3)
    maps = [torch.zeros(1, 21, 64 // stride, 96 // stride) for stride in (8, 16, 32)]
    maps[1][0, 2 * 7 + 4, 3, 1] = maps[1][0, 2 * 7 + 6, 3, 1] = 20  # The sixth anchor, 22x24, in row 3 and column 1.
    boxes, scores = network.decode(maps)
    best = scores[0, :, 1].argmax()
    assert boxes[0, best].tolist() == [24 - 11, 56 - 12, 24 + 11, 56 + 12]
    assert scores[0, best].tolist() == pytest.approx([0.5, 1])
