import math

import pytest

from insulator_inspect.inspection.decisions import Review
from insulator_inspect.report.contents import Contents
from insulator_inspect.report.sketch import sketch


def test_scale_and_north_arrow_agree_with_the_towers(review):
    drawn = sketch(Contents.of(review))
    places = {tower.name: place for tower, place, _ in drawn.towers}
    (x0, y0), (x1, y1) = places["T1"], places["T4"]
    # T4 is 0.003 degrees due north of T1.
    assert math.hypot(x1 - x0, y1 - y0) / drawn.units_per_m == pytest.approx(333, abs=1)
    assert math.degrees(math.atan2(x1 - x0, y0 - y1)) == pytest.approx(drawn.north_deg, abs=0.1)


def test_the_rest_of_a_grid_does_not_shrink_the_flight(line):
    before = sketch(Contents.of(Review(line.store)))
    line.tower("far away", 40.0, in_view=False)
    assert sketch(Contents.of(Review(line.store))) == before
