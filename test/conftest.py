from importlib.util import find_spec
from pathlib import Path

import pytest

# A robot has no need of the training extra.
collect_ignore = [] if find_spec("torch") else ["networks", "training", "cli/test_networks.py"]


@pytest.fixture(scope="session")
def shared():
    """Real photos and recordings, which are not ours to ship and so lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the corpus and field files in ../shared")
    return folder
