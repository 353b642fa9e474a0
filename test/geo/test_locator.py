import math

import numpy as np
import pyproj
import pytest

from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Calibration, CameraPose, Fix
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.geo.locator import locate
from insulator_inspect.geo.place import Length
from insulator_inspect.geo.rays import cast
from insulator_inspect.geo.rotations import FLU_FROM_OPTICAL, from_compass_angles

LENS = Calibration(2000, 1000, np.array([[1500, 0, 1000], [0, 1500, 500], [0, 0, 1.0]]))
SITE = LocalFrame(60, -70, 200)
STRING = np.array([0, 25, -4.0])


def test_a_laser_ranged_ray_lands_where_the_aircraft_itself_put_it():
    """The tags of a Matrice 300 photo."""
    aim = from_compass_angles(0, -32.9, -106.6) @ FLU_FROM_OPTICAL
    pose = CameraPose(Fix(0, 22.596196357, 114.007268015, 90.337, "ellipsoid"), aim, range_m=79.572)
    rays = cast(pose, LENS, np.array([[995, 480, 1005, 520.0]]), np.zeros(1), 0, Settings())
    place = locate(rays, "ellipsoid", Length(2, 0.3))
    latitude, longitude, height_m = place.geodetic
    assert place.method == "range"
    assert pyproj.Geod(ellps="WGS84").inv(longitude, latitude, 114.0066452, 22.5960255)[2] < 0.2
    assert height_m == pytest.approx(47.0, abs=0.2)


def rays_of_a_pass(rng, half_length_m, position_std_m=0.02, heading_std_deg=0.3, outliers=()):
    shift, turn = rng.normal(0, position_std_m, 3), rng.normal(0, heading_std_deg)
    rays = []
    for step, east in enumerate(np.linspace(-half_length_m, half_length_m, 20)):
        x, north, up = STRING - [east, 0, 0] + [4.5 * (step in outliers), 0, 0]
        box = np.array([[x - 0.1, -up - 1, x + 0.1, -up + 1]]) * 1500 / north + [1000, 500] * 2
        aim = from_compass_angles(*rng.normal([0, 0, turn], 0.2)) @ FLU_FROM_OPTICAL
        fix = Fix(0, *SITE.geodetic(np.add([east, 0, 0], shift)), "ellipsoid", position_std_m, position_std_m)
        pose = CameraPose(fix, aim, math.radians(heading_std_deg))
        rays.append(cast(pose, LENS, box, np.zeros(1), step / 4, Settings()))
    return np.concatenate(rays)


def miss_m(place):
    return math.hypot(*(SITE.enu(*place.geodetic) - STRING)[:2])


@pytest.mark.parametrize(("position_std_m", "heading_std_deg"), [(0.02, 2.5), (1.5, 1.5)])
def test_the_error_radius_holds_the_truth_about_95_times_in_100(position_std_m, heading_std_deg):
    rng = np.random.default_rng(0)
    places = [
        locate(rays_of_a_pass(rng, 12, position_std_m, heading_std_deg), "ellipsoid", Length(2, 0.3))
        for _ in range(200)
    ]
    assert 0.9 <= np.mean([miss_m(place) <= place.error_m for place in places]) <= 0.995


def test_rays_to_the_neighbouring_string_are_rejected():
    place = locate(rays_of_a_pass(np.random.default_rng(0), 12, outliers=range(16, 20)), "ellipsoid", Length(2, 0.3))
    assert place.method == "triangulation"
    assert miss_m(place) < 0.4


def test_weak_parallax_is_not_triangulated():
    place = locate(rays_of_a_pass(np.random.default_rng(0), 0.4), "ellipsoid", Length(2, 0.3))
    assert place.method == "size"
    assert miss_m(place) < 1
