import pytest

from insulator_inspect.core.errors import SettingsError
from insulator_inspect.core.settings import Settings


@pytest.mark.parametrize(
    ("name", "value"),
    [("min_score", 1.5), ("min_score", float("nan")), ("min_score", "high"), ("threads", True), ("backend", "tflite")],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(SettingsError, match=name):
        Settings(**{name: value})


def test_a_whole_number_serves_as_a_float():
    assert Settings(min_score=1).min_score == 1
