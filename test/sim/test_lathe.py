import numpy as np
import pytest

from insulator_inspect.sim.lathe import cast, ray_direction


@pytest.mark.parametrize("tilt_rad", [-1.0, -0.03, 0.03, 0.5])
def test_a_turned_semicircle_looks_like_a_sphere_from_any_side(tilt_rad):
    angles = np.linspace(0, np.pi, 40)
    grid = np.linspace(-0.6, 0.6, 60)
    hits = cast(np.column_stack([np.sin(angles), -np.cos(angles)]) / 2, tilt_rad, grid, grid)
    front = hits.nearest(np.ones(len(hits.pixels), bool))

    off_axis = np.hypot(*np.meshgrid(grid, grid)).ravel()
    assert set(np.flatnonzero(off_axis < 0.495)) <= set(hits.pixels) <= set(np.flatnonzero(off_axis < 0.5))
    assert hits.entering[front].all()
    assert hits.entering.mean() == 0.5
    np.testing.assert_allclose(hits.normals, hits.points * 2, atol=0.05)
    np.testing.assert_allclose(hits.depths, hits.points @ ray_direction(tilt_rad), atol=1e-4)
