"""What a simulated flight covers, and how."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from insulator_inspect.core.settings.base import SettingsGroup, setting


@dataclass(frozen=True)
class Plan(SettingsGroup):
    """The defaults are the demo's short flight."""

    seed: int = setting(0, "Chooses the line, its defects, the light and the noise", (0, 2**32))
    tower_count: int = setting(3, "Towers in the line", (1, 2000))
    levels: int = setting(2, "Cross-arms on a tower, each with two strings", (1, 4))
    span_m: float = setting(60.0, "Distance between towers", (40, 400))
    defect_share: float = setting(1 / 3, "Share of the strings that have a defect", (0, 1))
    pattern: str = setting("pass", "How the line is flown", choices=("pass", "both_sides", "orbit", "hover", "head_on"))
    distance_m: float = setting(20.0, "Distance from the centre of the line", (10, 100))
    speed_m_s: float = setting(3.0, "Speed while a tower is in view", (0.5, 30))
    cruise_m_s: float = setting(10.0, "Speed between towers", (0.5, 30))
    width: int = setting(1280, "Picture width", (64, 4096))
    height: int = setting(720, "Picture height", (64, 2304))
    rate_hz: float = setting(15.0, "Frames a second", (0.1, 120))


def _changed(name: str, default: Any) -> Any:
    spec = Plan.specs()[name]
    return setting(default, spec.help, spec.limits)


@dataclass(frozen=True)
class StandardPlan(Plan):
    """The flight on which geotags are measured: 36 strings, 12 of them defective."""

    tower_count: int = _changed("tower_count", 6)
    levels: int = _changed("levels", 3)
    speed_m_s: float = _changed("speed_m_s", 4.0)
    cruise_m_s: float = _changed("cruise_m_s", 4.0)
    width: int = _changed("width", 1920)
    height: int = _changed("height", 1080)


STANDARD = {name: value for name, value in asdict(StandardPlan()).items() if value != getattr(Plan, name)}
"""What to pass to `SimulatedFlight` for the standard flight."""
