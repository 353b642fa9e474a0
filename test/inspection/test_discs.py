"""Views of one string add up disc by disc."""

import math

import numpy as np
import pytest

from insulator_inspect.core.chains import Chain, Reading
from insulator_inspect.inspection.discs import DiscRow
from insulator_inspect.inspection.looks import Look, judge

STATES = {"o": "sound", "?": "hidden", "x": "missing_disc"}
NORTH, SOUTH = (0, 1, 0), (0, -1, 0)


def look(*chains, hindrance="covered", heading_deg=0, sight=NORTH):
    step = 10 * np.array([math.cos(math.radians(heading_deg)), math.sin(math.radians(heading_deg))])
    read = [
        Chain(np.outer(range(len(marks)), step), np.full(len(marks), 20), tuple(map(STATES.get, marks)))
        for marks in chains
    ]
    defects = {"missing_disc": [0.9]} if "x" in "".join(chains) else {}
    row = DiscRow.of(Reading(tuple(read), hindrance))
    return Look(0, 100, not hindrance, defects, sight=sight, hindrance=hindrance, discs=row)


@pytest.mark.parametrize(
    ("looks", "condition"),
    [
        ([look("oo?ooo"), look("oooo?o")], "healthy"),
        ([look("oo?ooo"), look("oo?ooo")], "not_assessed"),
        # The second is the same view read from the other end.
        ([look("oo?ooo"), look("ooo?oo", heading_deg=180)], "not_assessed"),
        # From the other side a level string may lie either way round, and a hanging one cannot.
        ([look("oo?ooo"), look("ooo?oo", sight=SOUTH)], "not_assessed"),
        ([look("oo?ooo"), look("o?oooo", sight=SOUTH)], "healthy"),
        ([look("oo?ooo", heading_deg=90), look("ooo?oo", heading_deg=90, sight=SOUTH)], "healthy"),
        # A cut view is counted from the end that it shows.
        ([look("oooo?o"), look("?ooo", hindrance="cut")], "healthy"),
        ([look("o?oooo"), look("?ooo", hindrance="cut")], "not_assessed"),
        ([look("ooo?", hindrance="cut"), look("?ooo", hindrance="cut")], "not_assessed"),
        # Counts that disagree leave open which disc is which.
        ([look("oo?ooo"), look("ooo?o")], "not_assessed"),
        ([look("oo?ooo", "oooooo"), look("oooo?o")], "not_assessed"),
        ([look("oo?ooo"), look("oooooo", hindrance="blurred")], "not_assessed"),
    ],
)
def test_a_string_is_healthy_once_every_disc_was_seen_sound(looks, condition):
    assert judge(looks, final=True).condition == condition


def test_an_unassessed_string_says_why():
    assert judge([look("??????", hindrance="end_on")]).hindrance == "end_on"


def test_only_views_of_that_very_disc_outvote_a_gap():
    hits = [look("ooxooo")] * 3
    assert judge([*hits, *[look("oo?ooo")] * 9], final=True).condition == "flagged"
    assert judge([*hits, *[look("oooo?o")] * 9], final=True).condition != "flagged"
