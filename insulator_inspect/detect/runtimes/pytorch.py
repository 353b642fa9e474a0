"""PyTorch. On CUDA a picture is uploaded once, and cutting, network and decoding replay as one graph."""

from __future__ import annotations

import itertools
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.cells import MEASURES
from insulator_inspect.core.errors import ModelError
from insulator_inspect.detect.runtimes.base import Runtime, gpu_index
from insulator_inspect.detect.strips import Strip
from insulator_inspect.detect.windows import GREY, Window, halvings_for
from insulator_inspect.networks.base import Deployed
from insulator_inspect.networks.weights import load_network

if TYPE_CHECKING:
    from insulator_inspect.detect.model import Model

_BEST_CELLS = 1024
"""Only these boxes leave the GPU."""


def torch_device(device: str) -> torch.device:
    index = gpu_index(device)
    if index is None:
        return torch.device("cuda:0" if device == "auto" and torch.cuda.is_available() else "cpu")
    if index >= torch.cuda.device_count():
        raise ModelError(f"PyTorch finds no CUDA device {index}")
    return torch.device("cuda", index)


@dataclass(frozen=True)
class _Graph:
    graph: torch.cuda.CUDAGraph
    input: Tensor
    output: Tensor


class PyTorch(Runtime):
    def __init__(self, model: Model, device: str, threads: int) -> None:
        self.name = f"torch on {device}"
        self._device = torch_device(device)
        self._on_gpu = self._device.type == "cuda"
        self._graphs: dict[tuple[str, tuple[int, ...]], _Graph] = {}
        self._networks = {}
        if not self._on_gpu:
            torch.set_num_threads(threads)
        for role, part in model.card.parts.items():
            network = load_network(model.file(role), part.architecture, len(part.labels), part.options).eval()
            _fold_norms(network)
            network.to(self._device, torch.half if self._on_gpu else torch.float).to(memory_format=torch.channels_last)
            self._networks[role] = Deployed(network)

    def hold(self, picture: Picture, halvings: int = 0) -> Any:
        if not self._on_gpu:
            return super().hold(picture, halvings)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The given NumPy array is not writable")  # It is only read.
            return torch.from_numpy(np.ascontiguousarray(picture)).to(self._device)

    @torch.inference_mode()
    def run(self, role: str, held: Any, window: Window | Strip) -> tuple[Array, Array]:
        if not self._on_gpu:
            boxes, scores = self._networks[role](torch.from_numpy(window.cut(*held))[None])
            return boxes[0].numpy(), scores[0].numpy()
        with torch.cuda.device(self._device):
            if isinstance(window, Strip):
                graph = self._graph(role, window.canvas)
                graph.input[0] = cut_strip(held, window)
            else:
                graph = self._graph(role, window.canvas[:: -1 if window.transposed else 1])
                cut(held, window, graph.input[0])
            graph.graph.replay()
            cells = graph.output.cpu().numpy()
        measures = len(MEASURES) if role == "reader" else 4
        return cells[:, :measures], cells[:, measures:]

    def pixels(self, held: Any, strip: Strip) -> Picture:
        return cut_strip(held, strip).round().byte().cpu().numpy() if self._on_gpu else super().pixels(held, strip)

    def _graph(self, role: str, size: tuple[int, ...]) -> _Graph:
        if (role, size) not in self._graphs:
            canvas = torch.zeros(1, size[1], size[0], 3, device=self._device)

            def best_cells() -> Tensor:
                boxes, scores = self._networks[role](canvas)
                cells = torch.cat([boxes[0], scores[0]], 1)
                if role == "reader":
                    return cells
                best = scores[0].amax(1).topk(min(_BEST_CELLS, scores.shape[1]), sorted=False).indices
                return cells[best]

            best_cells()  # Libraries load and choose their kernels on first use, which a graph cannot record.
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self._graphs[role, size] = _Graph(graph, canvas, best_cells())
        return self._graphs[role, size]


def cut(picture: Tensor, window: Window, canvas: Tensor) -> None:
    """`Window.cut` for a picture on any device, written into `canvas`."""
    x0, y0, x1, y1 = window.region
    width, height = window.content
    view = picture[None, y0:y1, x0:x1].permute(0, 3, 1, 2).float()
    if window.halvings:
        view = nn.functional.avg_pool2d(view, 2**window.halvings)
    view = nn.functional.interpolate(view, (height, width), mode="bilinear")
    if window.turned:
        view = view.flip(2, 3)
    if window.content != window.canvas:
        canvas.fill_(GREY)
    (canvas.transpose(0, 1) if window.transposed else canvas)[:height, :width] = view[0].permute(1, 2, 0)


def cut_strip(picture: Tensor, strip: Strip) -> Tensor:
    """`Strip.cut` for a picture on any device."""
    step, (width, height) = 2 ** halvings_for(strip.zoom), strip.canvas
    (x0, y0), (x1, y1) = strip.region(step).tolist()
    view = picture[None, y0:y1, x0:x1].permute(0, 3, 1, 2).float() - GREY
    if min(view.shape[2:]) < step:
        return torch.full((height, width, 3), float(GREY), device=picture.device)
    view = nn.functional.avg_pool2d(view, step)
    # PyTorch's coordinates run from -1 to 1 across each picture.
    half, matrix = np.array(view.shape[:1:-1])[:, None] * step / 2, strip.source_from_canvas
    matrix = np.column_stack(
        [matrix[:, :2] * (width / 2, height / 2), np.subtract(strip.centre, (x0, y0)) - half[:, 0]]
    )
    theta = torch.tensor(matrix / half, dtype=torch.float, device=picture.device)[None]
    grid = nn.functional.affine_grid(theta, [1, 3, height, width], align_corners=False)
    return nn.functional.grid_sample(view, grid, align_corners=False)[0].permute(1, 2, 0) + GREY


def _fold_norms(network: nn.Module) -> None:
    """Merge each batch norm into the convolution that is declared just before it."""
    for block in list(network.modules()):
        layers = list(block.named_children())
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(layers):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(block, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(block, norm_name, getattr(norm, "act", nn.Identity()))  # timm's norms hold their activation.
