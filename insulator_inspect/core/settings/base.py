"""How a setting is declared and checked."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from insulator_inspect.core.errors import SettingsError

T = TypeVar("T", bool, int, float, str)


@dataclass(frozen=True)
class Spec:
    default: Any
    help: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = False
    """May be changed in flight."""

    def check(self, name: str, value: Any) -> None:
        kind = type(self.default)
        if type(value) is not kind and not (
            kind is float and type(value) is not bool and isinstance(value, int | float)
        ):
            raise SettingsError(f"{name} must be of type {kind.__name__}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise SettingsError(f"{name} must be from {self.limits[0]:g} to {self.limits[1]:g}, not {value}")
        if self.choices and value not in self.choices:
            raise SettingsError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")


def setting(
    default: T, help: str, limits: tuple[float, float] | None = None, choices: tuple[str, ...] = (), live: bool = False
) -> T:
    return field(default=default, metadata={"spec": Spec(default, help, limits, choices, live)})


@dataclass(frozen=True)
class SettingsGroup:
    """A dataclass of `setting` fields, checked whenever one is made or replaced."""

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {f.name: f.metadata["spec"] for f in fields(cls)}

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            spec.check(name, getattr(self, name))
