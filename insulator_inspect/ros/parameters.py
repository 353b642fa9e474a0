"""ROS parameters that follow from the settings."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from insulator_inspect.core.errors import InspectError
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.settings.base import SettingsGroup, Spec

log = logging.getLogger(__name__)
Group = TypeVar("Group", bound=SettingsGroup)

_OF_ROS_ITSELF = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class Parameters(Generic[Group]):
    """Declares a parameter for each setting, on a node that has declared whatever it was given."""

    def __init__(self, node: Node, group: type[Group]) -> None:
        specs = group.specs()
        given = {name: parameter.value for name, parameter in node.get_parameters_by_prefix("").items()}
        self.settings = group(**{name: value for name, value in given.items() if name in specs})
        # Both nodes may be given one file, so the other's parameters are no mistake.
        self.unknown = [
            _describe_unknown(name, list(specs))
            for name in given
            if name not in specs | Settings.specs() and not name.startswith(_OF_ROS_ITSELF)
        ]
        self._apply: Callable[[Group], None] = lambda _: None
        for name, spec in specs.items():
            if name in given:
                node.undeclare_parameter(name)
            value = type(spec.default)(getattr(self.settings, name))
            node.declare_parameter(name, value, _descriptor(spec), ignore_override=True)
        node.add_on_set_parameters_callback(self._change)

    def on_change(self, apply: Callable[[Group], None]) -> None:
        """`apply` gets the new settings before they are accepted, and may refuse them with an `InspectError`."""
        self._apply = apply

    def _change(self, parameters: list[Parameter[Any]]) -> SetParametersResult:
        changes = {each.name: each.value for each in parameters if each.name in self.settings.specs()}
        try:
            settings = replace(self.settings, **changes)
            self._apply(settings)
        except InspectError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        for name, value in changes.items():
            log.info("%s is now %s", name, value)
        return SetParametersResult(successful=True)


def _descriptor(spec: Spec) -> ParameterDescriptor:
    is_float = isinstance(spec.default, float)
    descriptor = ParameterDescriptor(
        description=spec.help,
        additional_constraints=", ".join(spec.choices),
        read_only=not spec.live,
        # So that `1` is as good as `1.0`; the settings still check the type.
        dynamic_typing=is_float,
    )
    if spec.limits:
        low, high = spec.limits
        if is_float:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor


def _describe_unknown(name: str, known: list[str]) -> str:
    likely = get_close_matches(name, known, n=1)
    return f"{name} is not a parameter and has no effect" + (f"; did you mean {likely[0]}?" if likely else ".")
