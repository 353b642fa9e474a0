"""Write the parameter file and the table in topics.md from the settings: `make reference`."""

import json
import re
import textwrap
from pathlib import Path

from insulator_inspect.core.settings import Settings
from insulator_inspect.core.settings.node import PlayerSettings

ROOT = Path(__file__).resolve().parents[1]
HEAD = """\
# Every parameter of the inspector, at its default. Copy this file, change what you need, and launch with
# params_file:=YOURS. A launch argument of the same name overrides the file.
/**:
  ros__parameters:
"""


def described(spec) -> str:
    allowed = ", ".join(spec.choices) or (spec.limits and "{:g} to {:g}".format(*spec.limits))
    return spec.help + (f" ({allowed})." if allowed else ".") + " May be changed in flight." * spec.live


def parameter_file() -> str:
    entries = (
        textwrap.fill(described(spec), 120, initial_indent="    # ", subsequent_indent="    # ")
        + f"\n    {name}: {json.dumps(spec.default)}\n"
        for name, spec in Settings.specs().items()
    )
    return HEAD + "\n".join(entries)


def table(specs) -> str:
    rows = (f"| `{name}` | `{json.dumps(spec.default)}` | {described(spec)} |\n" for name, spec in specs.items())
    return "| Parameter | Default | Meaning |\n|---|---|---|\n" + "".join(rows)


def files() -> dict[Path, str]:
    """What each file should hold."""
    page = ROOT / "docs" / "topics.md"
    of_player = {name: spec for name, spec in PlayerSettings.specs().items() if name not in Settings.specs()}
    tables = iter([table(Settings.specs()), table(of_player)])
    return {
        ROOT / "config" / "inspector.yaml": parameter_file(),
        page: re.sub(r"\| Parameter \|.*\n(\|.*\n)*", lambda _: next(tables), page.read_text()),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
