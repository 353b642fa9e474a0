import pytest

from insulator_inspect.core.errors import SettingsError
from insulator_inspect.core.settings import Settings
from insulator_inspect.inspection.severity import SeverityRule


@pytest.mark.parametrize(
    ("defects", "severity"),
    [
        (["flashover"], "low"),
        (["rust", "flashover", "flashover"], "medium"),
        (["broken"], "medium"),
        (["broken"] * 2, "high"),
        (["missing_disc", "flashover"], "high"),
        (["missing_disc"] * 3, "critical"),
    ],
)
def test_the_default_rule_goes_by_kind_and_number(defects, severity):
    assert SeverityRule.from_settings(Settings())(defects) == severity


def test_a_rule_may_be_typed_loosely():
    rule = SeverityRule({"critical": " Bird nest ≥ 2 ; RUST,", "high": ""})
    assert [rule(defects) for defects in (["bird nest"], ["bird nest"] * 2, ["rust"])] == ["low", *["critical"] * 2]


@pytest.mark.parametrize("term", ["broken>1", "broken=2", "broken>=0", ">=2", "broken>=two"])
def test_a_malformed_rule_is_named(term):
    with pytest.raises(SettingsError, match="severity_high"):
        SeverityRule({"high": term})
