"""A network's first weights, from the model that a run starts from."""

from __future__ import annotations

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.detect.model import Model, Part
from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.networks.base import Network
from insulator_inspect.networks.weights import load_network
from insulator_inspect.training.stage import Stage


def parent_part(model: Model, stage: Stage) -> Part:
    old = model.card.parts.get(stage.role)
    if old is None or old.architecture != stage.architecture:
        raise TrainingError(f"{model.path} has no {stage.architecture} {stage.role} network to start from")
    return old


def load_parent(model: Model, stage: Stage) -> Network:
    old = parent_part(model, stage)
    return load_network(model.file(stage.role), old.architecture, len(old.labels), old.options)


def inherit_trunk(reader: Network, model: Model) -> None:
    """A new reader starts from the close look, which already knows discs and gaps."""
    look = model.card.parts.get("look")
    if look is None or look.options.get("backbone") != "resnet":
        raise TrainingError(f"{model.path} has no close look for a reader to start from")
    weights = load_network(model.file("look"), look.architecture, len(look.labels), look.options).state_dict()
    reader.load_state_dict(weights, strict=False)


def inherit(network: Network, part: Part, stage: Stage, model: Model) -> None:
    """Take a model's weights. An output layer keeps its rows for the box, and for the labels that both have."""
    old, inherited = parent_part(model, stage), load_parent(model, stage).state_dict()
    # A layer that changes size with the number of labels is an output layer.
    wider = ARCHITECTURES[part.architecture](len(part.labels) + 1, **part.options).state_dict()
    for name, value in network.state_dict().items():
        if value.shape != wider[name].shape:
            boxes_a_cell = len(wider[name]) - len(value)
            rows, old_rows = (tensor.unflatten(0, (boxes_a_cell, -1)) for tensor in (value, inherited[name]))
            shared = rows.shape[1] - len(part.labels)
            rows[:, :shared] = old_rows[:, :shared]
            for row, label in enumerate(part.labels, shared):
                if label in old.labels:
                    rows[:, row] = old_rows[:, shared + old.labels.index(label)]
        elif name not in inherited or inherited[name].shape != value.shape:
            raise TrainingError(f"{model.path} was built with other options than this recipe's; start from scratch")
        else:
            value.copy_(inherited[name])
