"""The disc reader's loss: quality focal loss on its heat maps, L1 on its measures, cross-entropy on the rest."""

from __future__ import annotations

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from insulator_inspect.core.cells import MEASURES, SCORES
from insulator_inspect.networks.base import Network
from insulator_inspect.training.batches import Maps

_MEASURE_WEIGHTS = {"x": 0.25, "y": 0.25, "diameter": 1.5, "pitch": 1.0, "cos": 0.5, "sin": 0.5}
_AXIS_WEIGHT = 0.7
_HEAT_WEIGHTS = {"disc": 4.0, "bare": 8.0}
_KIND_WEIGHTS = {"hidden": 1.0, "doubled": 0.8, "rod": 1.5, "glass": 0.2, "capped": 0.7}


def heat_loss(_: Network, maps: list[Tensor], targets: Maps) -> Tensor:
    raw, wanted, weights = (dict(zip(MEASURES + SCORES, t.unbind(1), strict=True)) for t in (maps[0], *targets))

    def mean(name: str, losses: Tensor, counted: Tensor | float = 1.0) -> Tensor:
        return (losses * weights[name]).sum() / (weights[name] * counted).sum().clamp(min=len(losses))

    def entropy(name: str) -> Tensor:
        return binary_cross_entropy_with_logits(raw[name], wanted[name], reduction="none")

    terms = [weight * mean(name, (raw[name] - wanted[name]).abs()) for name, weight in _MEASURE_WEIGHTS.items()]
    terms += [weight * mean(name, entropy(name)) for name, weight in _KIND_WEIGHTS.items()]
    terms.append(_AXIS_WEIGHT * mean("axis", entropy("axis"), wanted["axis"]))
    for name, weight in _HEAT_WEIGHTS.items():
        terms.append(weight * mean(name, entropy(name) * (raw[name].sigmoid() - wanted[name]) ** 2, wanted[name]))
    return sum(terms[1:], terms[0])
