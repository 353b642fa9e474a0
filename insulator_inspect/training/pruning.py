"""A narrow network's first weights: a trained wide one's most useful channels, refitted to do the others' work."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn.functional import unfold

from insulator_inspect.networks.base import Network, to_input
from insulator_inspect.networks.narrowing import Layer, is_dense, layers
from insulator_inspect.training.batches import Batches, Sampler
from insulator_inspect.training.stage import Stage

_SAMPLE_PIXELS = 6_000_000
_RIDGE = 1e-4

Sources = Mapping[str, frozenset[str]]
"""For each layer, the dense convolutions whose channels arrive at it."""


def prune(narrow: Network, wide: Network, stage: Stage, sampler: Sampler, seed: int) -> None:
    pictures, targets = Batches(sampler, min(8 * stage.batch, _SAMPLE_PIXELS // stage.side**2), seed)[0]
    sources, wide_layers, narrow_layers = _sources(wide.eval()), layers(wide), layers(narrow.eval())
    dense = [name for name, layer in wide_layers.items() if is_dense(layer)]
    inputs: dict[str, Tensor] = {}
    outputs: dict[str, Tensor] = {}

    def record(name: str, _: Layer, given: tuple[Tensor], output: Tensor) -> None:
        inputs[name], outputs[name] = given[0], output

    with ExitStack() as hooks:
        for name in dense:
            hooks.enter_context(wide_layers[name].register_forward_hook(partial(record, name)))
        loss = stage.loss(wide, wide(to_input(pictures).requires_grad_()), targets)
    slopes = dict(zip(inputs, torch.autograd.grad(loss, list(inputs.values())), strict=True))

    with torch.no_grad(), ExitStack() as hooks:
        kept: dict[str, Tensor] = {}
        # Convolutions whose outputs are added must keep the same channels, and their largest sum names them all.
        for summed in sorted([*sources.values(), *({name} for name in dense)], key=len, reverse=True):
            if summed and (name := min(summed)) not in kept:
                readers = [(inputs[reader], slopes[reader]) for reader in dense if sources[reader] & summed]
                count, available = len(narrow_layers[name].weight), len(wide_layers[name].weight)
                kept |= dict.fromkeys(summed, most_useful(readers, count) if count < available else torch.arange(count))
        _copy_channels(narrow_layers, wide_layers, sources, kept)
        # In one pass, so that each layer also makes up for what the earlier ones lost.
        for name in dense:
            refit = partial(_refit, outputs[name][:, kept[name]])
            hooks.enter_context(narrow_layers[name].register_forward_pre_hook(refit))
        narrow(to_input(pictures))


def most_useful(readers: Sequence[tuple[Tensor, Tensor]], count: int) -> Tensor:
    """The channels from which a linear mix best restores the others, where the loss is sensitive to them.

    Each reader is the activations that one layer takes, and the loss's gradient for them.
    """
    unexplained = torch.stack([_moments(values) for values, _ in readers])
    sensitivity = torch.stack([_moments(slope) for _, slope in readers])
    free = torch.ones(unexplained.shape[1], dtype=torch.bool)
    for _ in range(count):
        variances = unexplained.diagonal(dim1=1, dim2=2) + 1e-9
        gains = ((sensitivity @ unexplained * unexplained).sum(1) / variances).sum(0)
        best = gains.where(free, -1).argmax()
        free[best], column = False, unexplained[..., best, None]
        unexplained = unexplained - column * column.mT / variances[:, best, None, None]
    return (~free).nonzero()[:, 0]


def _moments(values: Tensor) -> Tensor:
    rows = values.movedim(1, -1).flatten(0, -2)
    return (rows.T @ rows / len(rows)).double()


def _copy_channels(
    narrow: Mapping[str, Layer], wide: Mapping[str, Layer], sources: Sources, kept: Mapping[str, Tensor]
) -> None:
    for name, layer in narrow.items():
        arriving: Any = kept[min(sources[name])] if sources[name] else slice(None)
        rows, columns = (kept[name], arriving) if is_dense(layer) else (arriving, slice(None))
        for key, value in wide[name].state_dict().items():
            if value.ndim:
                getattr(layer, key).copy_(value[rows][:, columns] if value.ndim > 1 else value[rows])


def _refit(wanted: Tensor, layer: Any, given: tuple[Tensor]) -> None:
    """Least squares, for the change of weights that brings a convolution's output closest to `wanted`."""
    moments, products = torch.zeros(()), torch.zeros(())
    for values, missing in zip(given[0], wanted - layer.forward(given[0]), strict=True):
        patches = unfold(values, layer.kernel_size, layer.dilation, layer.padding, layer.stride)
        moments, products = moments + patches @ patches.T, products + patches @ missing.flatten(1).T
    moments.diagonal().add_(_RIDGE * moments.diagonal().mean() + 1e-9)
    layer.weight += torch.linalg.solve(moments.double(), products.double()).T.reshape(layer.weight.shape)


class _Tracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return isinstance(module, Layer)


def _sources(network: nn.Module) -> Sources:
    named, leaving, arriving = layers(network), dict[fx.Node, frozenset[str]](), {}
    for node in _Tracer().trace(network).nodes:
        leaving[node] = frozenset().union(*(leaving[earlier] for earlier in node.all_input_nodes))
        if node.op == "call_module":
            arriving[node.target] = leaving[node]
            if is_dense(named[node.target]):
                leaving[node] = frozenset([node.target])
    return arriving
