import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

import pyshape as ps
from pyshape._native.poses import HYPOTHESIS, Pair
from pyshape.matching.coding.frames import Coding
from pyshape.matching.instances.options import measure
from pyshape.matching.instances.poses import linear_part, matrices, polish
from pyshape.matching.query import prepare_query
from pyshape.matching.scene import prepare_scene

from ..scenery import Logo, pose, project


class Setting:
    """A logo in a photo, prepared, with its true pose from the query's working pixels."""

    def __init__(self, name, **options):
        logo = Logo(name)
        truth = logo.at(250.3, 240.6, **options)
        self.query = prepare_query(logo.image, Coding(), mirror=False)
        self.scene = prepare_scene(logo.paint([truth], data.camera() / 400), Coding())
        self.truth = truth @ np.linalg.inv(self.query.to_work)
        self.pair = Pair(self.query.landmarks, self.scene.edges, *self.query.bounds, 1)
        self.landmarks = self.query.landmarks[0].points.astype(float)

    def hypothesis(self, affine, freedom=6):
        made, centre = np.zeros(1, HYPOTHESIS), self.query.axes[:2, 2]
        made["centre"], made["radius"], made["freedom"] = centre, 100, freedom
        made["h"] = (affine @ pose(*centre, scale=100)).ravel()[:8]
        return made

    def edges(self):
        finest = self.scene.edges[0]
        tile, bit = np.nonzero(
            np.unpackbits(finest.tiles[:, None].view(np.uint8), 1, None, "little")
        )
        row, column = np.divmod(tile, -(-finest.width // 8))
        return np.c_[8 * column + bit % 8, 8 * row + bit // 8, finest.points[:, :3] / 127]

    def gap(self, one, other):
        return abs(project(one, self.query.points) - project(other, self.query.points)).max()


@pytest.mark.parametrize("name", ["blob", "key", "gear"])
@pytest.mark.parametrize("miss", [0, 0.6, 30])
def test_the_evidence_is_the_references(name, miss, simd_target):
    setting = Setting(name, angle=25, scale=1.2, tilt=1.4)
    affine = pose(miss, 0) @ setting.truth
    found = setting.pair.retest(setting.hypothesis(affine))["log10_chance"].item()
    assert found == pytest.approx(
        ps.reference.log10_chance(setting.landmarks, setting.edges(), affine, 6), rel=0.01
    )
    assert found == 0 if miss == 30 else found < -10


def test_refinement_agrees_with_plain_least_squares(simd_target):
    setting = Setting("blob", angle=70, tilt=1.3)
    start = pose(0.4, -0.3) @ setting.truth
    refined = matrices(polish(setting.pair, setting.hypothesis(start), "affine"))[0]
    assert (
        setting.gap(refined, ps.reference.fit_affine(setting.landmarks, setting.edges(), start))
        < 0.1
    )
    assert setting.gap(refined, setting.truth) < 0.2


def test_a_rough_seed_grows_to_the_pose_and_a_wrong_one_dies(simd_target):
    setting = Setting("blob", angle=70, tilt=2, scale=1.4)
    frame = pose(*setting.query.points[40], scale=25)
    right = setting.truth @ frame @ pose(0.04, -0.03, angle=4, scale=1.05)
    seeds = np.float32([[frame[:2], scene[:2]] for scene in (right, pose(150, 30) @ right)])
    grown = setting.pair.grow(seeds)
    assert grown["log10_chance"][0] < -20 and grown["log10_chance"][1] == 0
    assert setting.gap(matrices(grown)[0], setting.truth) < 0.5


def test_claimed_edges_prove_nothing_twice():
    setting = Setting("star", angle=10)
    true = setting.hypothesis(setting.truth)
    assert setting.pair.retest(true)["log10_chance"] < -20
    setting.pair.claim(true)
    assert setting.pair.retest(true)["log10_chance"] == 0


@pytest.mark.parametrize("value", [0, np.nan, np.inf, 1e38, 1e-38])
def test_degenerate_frames_are_dropped(value):
    grown = Setting("blob").pair.grow(np.full((3, 2, 2, 3), value, np.float32))
    assert not grown["log10_chance"].any()


@given(st.floats(-179, 179), st.floats(0.1, 10), st.floats(1, 5), st.floats(0, 180), st.booleans())
def test_angle_and_scale_ignore_the_tilt(angle, scale, tilt, tilt_angle, mirrored):
    affine = pose(3, 4, angle, scale, tilt, tilt_angle) @ np.diag([-1 if mirrored else 1, 1, 1])
    measured = measure(linear_part(affine, np.zeros(2)))
    assert measured == pytest.approx((scale / tilt**0.5, angle, mirrored), abs=1e-6)
