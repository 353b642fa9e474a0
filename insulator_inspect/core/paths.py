"""Where the shipped models and configuration are."""

from pathlib import Path

from insulator_inspect.core.errors import InspectError


def share_dir() -> Path:
    """The folder with `models/` and `config/`: the checkout, or `share/insulator_inspect` of an install."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package.parent, *(prefix / "share" / package.name for prefix in package.parents)):
        if (folder / "package.xml").is_file():
            return folder
    raise InspectError(f"no share/{package.name} folder above {package}; install the package again")
