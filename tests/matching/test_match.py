import io
import pickle

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage import data, transform

import pyshape as ps
from pyshape._native import core
from pyshape.matching.regions import mask_of_region

from .scenery import SHAPES, Logo, cover, pose, project

BLOB = Logo("blob")
PHOTO = data.camera()[100:460, :480] / 255
PLAIN = np.full(PHOTO.shape, 0.3)
TRUTH = BLOB.at(240.3, 200.6, angle=40, scale=1.1, tilt=1.5)
SCENE = BLOB.paint([TRUTH], PHOTO, ink=0.95)
FRONTAL = BLOB.at(300.3, 220.6, angle=40)
FRONTAL_SCENE = BLOB.paint([FRONTAL], PHOTO, ink=0.95)


def only(result):
    assert len(result.instances) == 1, result.summary
    assert result.reason is None
    return result.instances[0]


def as_bytes(image):
    return (np.clip(image, 0, 1) * 255).round().astype(np.uint8)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return Image.open(file)


@pytest.mark.parametrize("name", SHAPES)
def test_any_shape_is_found_once_at_a_slant(name):
    logo = Logo(name)
    truth = logo.at(240.3, 180.7, angle=100, scale=1.7, tilt=2, tilt_angle=20)
    found = only(ps.match(logo.image, logo.paint([truth], PHOTO)))
    assert logo.outline_error(found.transform, truth) < 0.4


@pytest.mark.parametrize("name", ["blob", "key", "star", "square", "disc"])
@pytest.mark.parametrize("negative", [False, True])
def test_a_binary_mask_matches_itself_and_its_negative_by_the_identity(name, negative):
    mask = as_bytes(Logo(name).image > 0.5)
    found = only(ps.match(mask, 255 - mask if negative else mask))
    np.testing.assert_allclose(found.transform, np.eye(3), atol=0.05)
    assert found.model == "rigid"


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("rigid", {}),
        ("similarity", {"scale": 0.7}),
        ("affine", {"tilt": 1.3}),
        ("projective", {"perspective": (1e-3, 1.5e-3)}),
    ],
)
def test_the_simplest_model_is_chosen_and_is_precise(model, options):
    truth = BLOB.at(240.3, 180.7, angle=-70, **options)
    found = only(ps.match(BLOB.image, BLOB.paint([truth], PLAIN)))
    assert found.model == model
    assert BLOB.error(found.transform, truth) < 0.1


def test_an_instance_reports_its_angle_scale_and_box():
    truth = BLOB.at(240, 180, angle=-125, scale=1.4)
    found = only(ps.match(BLOB.image, BLOB.paint([truth], PLAIN)))
    outline = project(truth, BLOB.outline) + 0.5
    assert (found.angle, found.scale) == pytest.approx((-125, 1.4), abs=0.05)
    np.testing.assert_allclose(found.box, [*outline.min(0), *outline.max(0)], atol=1)
    assert found.seen > 0.99 and found.log10_nfa < -20 and not found.mirrored
    assert ps.hausdorff(found.pieces.points, outline) < 10


def test_the_share_seen_falls_with_what_is_hidden():
    truth = BLOB.at(240, 180, scale=1.8)
    scene = BLOB.paint([truth], PLAIN)
    scene[:, 290:] = 0.3
    hidden = (project(truth, ps.Curves.from_list([BLOB.outline], True).resample(500)[0]) > 290)[
        :, 0
    ]
    assert only(ps.match(BLOB.image, scene)).seen == pytest.approx(1 - hidden.mean(), abs=0.08)


def test_the_transform_works_in_scikit_image():
    found = only(ps.match(BLOB.image, SCENE))
    back = transform.warp(
        SCENE, transform.ProjectiveTransform(found.transform), output_shape=BLOB.image.shape
    )
    assert abs(back[BLOB.image == 1] - 0.95).mean() < 0.005


@pytest.mark.parametrize("name", ["blob", "bracket", "gear", "hexagon"])
def test_each_of_twenty_touching_parts_is_found_once(name, rng):
    logo = Logo(name)
    pitch = 0.55 * 2 * np.linalg.norm(logo.outline - logo.centre, axis=1).max() * 0.97
    centres = pitch * (np.indices((5, 4)).reshape(2, -1).T + 0.7)
    poses = [logo.at(x, y, rng.uniform(0, 360), 0.55) for x, y in centres]
    tray = logo.paint(poses, np.full((int(4.5 * pitch), int(5.5 * pitch)), 0.2), ink=0.8)
    instances = ps.match(logo.image, tray + rng.normal(0, 0.02, tray.shape)).instances
    found = np.array([project(i.transform, [[logo.centre] * 2])[0] for i in instances])
    assert len(found) == 20 and ps.hausdorff(found, centres) < 0.5
    assert [i.log10_nfa for i in instances] == sorted(i.log10_nfa for i in instances)


def test_a_small_notch_decides_the_angle_of_a_symmetric_part():
    logo = Logo("gear")
    logo.outline[10:22] += (logo.centre - logo.outline[10:22]) * 0.25
    image = logo.paint([np.eye(3)], np.zeros_like(logo.image))
    found = only(ps.match(image, logo.paint([logo.at(240, 180, angle=130)], PLAIN)))
    assert found.angle == pytest.approx(130, abs=0.2)


def test_a_photo_is_found_under_perspective_and_in_other_light():
    truth = pose(250, 170, 20, 0.8, perspective=(6e-4, 3e-4)) @ pose(-240, -180)
    scene = transform.warp(PHOTO**0.6, np.linalg.inv(truth), order=3)
    found = only(ps.match(PHOTO, scene))
    grid = np.indices((4, 3)).reshape(2, -1).T * 120.0 + 60
    assert abs(project(found.transform, grid) - project(truth, grid)).max() < 0.3


def test_a_solid_object_seen_from_two_places_is_one_instance():
    left, right, _ = data.stereo_motorcycle()
    only(ps.match(left, right))


@pytest.mark.parametrize("scale", [0.3, 2.2])
def test_zoom(scale):
    truth = BLOB.at(240, 180, angle=20, scale=scale)
    found = only(ps.match(BLOB.image, BLOB.paint([truth], PLAIN)))
    assert found.scale == pytest.approx(scale, rel=0.01)


def test_an_icon_is_a_query():
    assert only(ps.match(Logo("blob", 16).image, FRONTAL_SCENE)).scale == pytest.approx(5, rel=0.03)


def test_blur():
    found = only(ps.match(BLOB.image, gaussian_filter(BLOB.paint([TRUTH], PLAIN), 4)))
    assert BLOB.error(found.transform, TRUTH) < 1


def test_a_ground_that_turns_brighter_than_the_shape():
    ramp = np.broadcast_to(np.linspace(0, 1, 480), PLAIN.shape)
    found = only(ps.match(BLOB.image, BLOB.paint([TRUTH], ramp, ink=0.5)))
    assert BLOB.error(found.transform, TRUTH) < 0.3


def test_red_on_an_equally_bright_green(rng):
    green = np.zeros((*PLAIN.shape, 3)) + np.array([0, 0.299 / 0.587, 0])
    scene = BLOB.paint([TRUTH], green, ink=[1, 0, 0])
    query = BLOB.paint([np.eye(3)], green[:184, :184], ink=[1, 0, 0])
    for pair in ((BLOB.image, scene + rng.normal(0, 0.03, scene.shape)), (query, SCENE)):
        assert BLOB.error(only(ps.match(*pair)).transform, TRUTH) < 0.2


def _transparent(ink):
    return Image.fromarray(as_bytes(np.dstack([np.full((184, 184, 3), ink), BLOB.image])))


QUERIES = {
    "black on transparent": lambda rng: _transparent(0),
    "white on transparent": lambda rng: _transparent(1),
    "noisy": lambda rng: 0.3 * BLOB.image + rng.normal(0, 0.04, BLOB.image.shape),
    "poor JPEG": lambda rng: saved(Image.fromarray(as_bytes(BLOB.image)), "JPEG", quality=25),
    "outline": lambda rng: ps.Curves.from_list([BLOB.outline], closed=True),
    "outline, the other way round": lambda rng: ps.Curves.from_list([BLOB.outline[::-1]], True),
    "doubled outline": lambda rng: ps.Curves.from_list([BLOB.outline] * 2, closed=True),
    "open outline": lambda rng: ps.Curves.from_list([BLOB.outline[:300]]),
}


@pytest.mark.parametrize("kind", QUERIES)
def test_kinds_of_query(kind, rng):
    assert BLOB.error(only(ps.match(QUERIES[kind](rng), SCENE)).transform, TRUTH) < 0.3


@pytest.mark.parametrize("alpha", [False, True])
def test_a_logo_cropped_to_its_ink_keeps_its_outer_sides(alpha):
    logo = Logo("key")
    rows, columns = (np.flatnonzero(logo.image.max(axis=axis) > 0.5) for axis in (1, 0))
    tight = logo.image[np.ix_(rows, columns)]
    truth = logo.at(240, 180, angle=30)
    query = np.dstack([0 * tight, tight]) if alpha else tight
    found = only(ps.match(query, logo.paint([truth], PLAIN)))
    assert logo.error(found.transform @ pose(-columns[0], -rows[0]), truth) < 0.5


@pytest.mark.parametrize(("unit", "origin"), [(1e-3, 0), (1e3, 0), (1, 1e7)])
def test_outlines_may_have_any_unit_and_origin(unit, origin):
    outline = BLOB.outline * unit + origin
    found = only(ps.match(ps.Curves.from_list([outline], True), FRONTAL_SCENE))
    assert abs(project(found.transform, outline) - project(FRONTAL, BLOB.outline)).max() < 0.3
    assert found.scale == pytest.approx(1 / unit, rel=0.01)


def test_outline_files(tmp_path):
    points = " ".join(f"{x:.3f},{y:.3f}" for x, y in BLOB.outline)
    svg = f'<svg xmlns="http://www.w3.org/2000/svg"><polygon points="{points}"/></svg>'
    (tmp_path / "blob.svg").write_text(svg)
    (tmp_path / "blob.csv").write_text("x,y\n" + points.replace(" ", "\n"))
    for name in ("blob.svg", "blob.csv"):
        assert BLOB.error(only(ps.match(tmp_path / name, SCENE)).transform, TRUTH) < 1


def test_a_box_of_an_image_keeps_the_images_coordinates():
    found = only(ps.match(ps.Region(PHOTO, box=(200, 20, 340, 150)), PHOTO[10:, 30:]))
    np.testing.assert_allclose(found.transform, pose(-30, -10), atol=0.05)
    np.testing.assert_allclose(found.box, [170, 10, 310, 140], atol=8)


def test_a_mask_leaves_the_rest_of_its_image_out():
    mask = BLOB.paint([FRONTAL], 0 * PLAIN) > 0.5
    scene = np.hstack([BLOB.paint([FRONTAL], PLAIN), PHOTO])
    found = only(ps.match(ps.Region(FRONTAL_SCENE, mask=mask), scene))
    assert abs(project(found.transform, [[300, 220]]) - [300, 220]).max() < 0.3


@pytest.mark.parametrize("paint", [0, 255])
def test_a_mask_on_a_transparent_layer_counts_where_it_is_painted(paint):
    inside = BLOB.paint([FRONTAL], 0 * PLAIN) > 0.5
    layer = np.dstack([np.full(inside.shape, paint), inside * 255]).astype(np.uint8)
    assert (mask_of_region(ps.Region(PLAIN, mask=layer), inside.shape) == inside).all()


def test_dust_on_a_scan_does_not_widen_the_box(rng):
    scan = np.pad(data.horse() * 200.0, 300, constant_values=200)
    scene = scan.copy()
    for y, x in rng.integers(0, 900, (30, 2)):
        scan[y : y + 3, x : x + 3] = 0
    y, x = np.nonzero(scene == 0)
    box = [x.min(), y.min(), x.max() + 1, y.max() + 1]
    np.testing.assert_allclose(only(ps.match(scan, scene)).box, box, atol=25)


def test_points_are_not_mistaken_for_an_image(rng):
    with pytest.raises(ValueError, match=r"query has shape \(50, 2\).*Curves"):
        ps.match(rng.random((50, 2)), PHOTO)


HOT = np.arange(PLAIN.size).reshape(PLAIN.shape) % 7001 == 0
HELD = {
    "uint8": lambda: as_bytes(SCENE),
    "12 bits with hot pixels": lambda: np.where(HOT, 65535, SCENE * 4095).astype(np.uint16),
    "gain and offset": lambda: (SCENE * -1e6 + 3e7).astype(np.float32),
    "strided": lambda: np.asfortranarray(SCENE),
    "RGB": lambda: np.dstack([as_bytes(SCENE)] * 3),
    "palette": lambda: saved(Image.fromarray(as_bytes(SCENE)).convert("RGB").quantize(), "PNG"),
    "CMYK JPEG": lambda: saved(
        Image.fromarray(as_bytes(SCENE)).convert("CMYK"), "JPEG", quality=95
    ),
}


@pytest.mark.parametrize("form", HELD)
def test_the_same_picture_gives_the_same_instance(form):
    expected = only(ps.match(BLOB.image, SCENE))
    assert BLOB.error(only(ps.match(BLOB.image, HELD[form]())).transform, expected.transform) < 0.05


def test_results_do_not_depend_on_the_simd_target(simd_target):
    found = only(ps.match(BLOB.image, SCENE))
    core.use_target("baseline")
    assert only(ps.match(BLOB.image, SCENE, workers=2)).as_dict() == found.as_dict()


def test_a_mirror_image_is_found_only_on_request():
    assert not ps.match(BLOB.image, FRONTAL_SCENE[:, ::-1]).instances
    found = only(ps.match(BLOB.image, FRONTAL_SCENE[:, ::-1], mirror=True))
    assert found.mirrored and found.angle == pytest.approx(-40, abs=0.3)
    assert (
        BLOB.error(found.transform, np.array([[-1, 0, 479], [0, 1, 0], [0, 0, 1]]) @ FRONTAL) < 0.3
    )


@pytest.mark.parametrize("model", ["rigid", "similarity", "affine", "projective"])
def test_a_fixed_model(model):
    found = only(ps.match(BLOB.image, FRONTAL_SCENE, model=model))
    linear = found.transform[:2, :2]
    assert found.model == model and BLOB.error(found.transform, FRONTAL) < 0.3
    assert np.allclose(linear @ linear.T, np.eye(2), atol=1e-9) == (model == "rigid")
    assert found.transform[2, :2].any() == (model == "projective")


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"scale": (0.8, 1.0)}, 1),
        ({"scale": (1.0, 2.0)}, 0),
        ({"angle": (30, 50)}, 1),
        ({"angle": (-330, -310)}, 1),
        ({"angle": (45, 390)}, 0),
        ({"model": "rigid"}, 0),
    ],
)
def test_ranges_and_models_rule_instances_out(options, count):
    assert len(ps.match(BLOB.image, SCENE, **options).instances) == count


def test_a_symmetric_shape_takes_the_angle_that_is_asked_for():
    star = Logo("star")
    scene = star.paint([star.at(240, 180, angle=10)], PLAIN)
    assert only(ps.match(star.image, scene, angle=(140, 170))).angle == pytest.approx(154, abs=0.2)


@pytest.mark.parametrize("invariance", ["affine", "similarity"])
@pytest.mark.parametrize("frames", ["arcs", "tangents"])
def test_each_kind_of_code(invariance, frames):
    found = only(ps.match(BLOB.image, FRONTAL_SCENE, invariance, frames=frames))
    assert BLOB.error(found.transform, FRONTAL) < 0.3


def test_matches_are_the_papers_and_lie_on_the_instance():
    result = ps.match(data.horse(), np.rot90(data.horse()))
    matches = result.matches
    placed = project(only(result).transform, result.query_codes.in_image()[matches.query, 20])
    gaps = np.linalg.norm(placed - result.scene_codes.in_image()[matches.database, 20], axis=1)
    assert len(matches) > 10 and matches.log10_nfa.max() <= -2 and np.median(gaps) < 2


@pytest.mark.parametrize("query", ["page", "text", "brick", "horse"])
@pytest.mark.parametrize("scene", ["camera", "coins", "grass", "chelsea"])
def test_unrelated_pictures_give_nothing_and_say_so(query, scene):
    result = ps.match(getattr(data, query)(), getattr(data, scene)())
    assert not result.instances and "best NFA seen" in result.reason


def test_a_larger_eps_admits_a_weaker_instance():
    log10_nfa = only(ps.match(BLOB.image, SCENE)).log10_nfa
    assert ps.match(BLOB.image, SCENE, eps=10 ** (log10_nfa + 1)).instances
    assert not ps.match(BLOB.image, SCENE, eps=10 ** (log10_nfa - 5)).instances


STEP = np.tile(np.arange(200) > 100, (200, 1))


@pytest.mark.parametrize(
    ("query", "scene", "reason"),
    [
        (PLAIN, SCENE, "query has no boundaries"),
        (ps.Curves.from_list([]), SCENE, "query has no boundaries"),
        (ps.Curves.from_list([[[0, 0], [9, 0]]]), SCENE, "query has no codes"),
        (ps.Curves.from_list([[[3, 3]] * 5], True), SCENE, "query has no codes"),
        (BLOB.image, PLAIN, "scene has no boundaries"),
        (BLOB.image, STEP, "scene has no codes"),
    ],
)
def test_an_empty_result_says_why(query, scene, reason, tmp_path):
    result = ps.match(query, scene)
    assert result.instances == [] and reason in result.reason and len(result.matches) == 0
    assert result.plot(tmp_path / "empty.png").axes


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 500), (500, 3), (17, 31), (9, 4000)])
def test_odd_sizes(shape, rng):
    noise = rng.random(shape)
    assert not ps.match(noise, SCENE).instances and not ps.match(BLOB.image, noise).instances


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eps": 0}, "eps is 0"),
        ({"eps": float("nan")}, "eps is nan"),
        ({"invariance": "rigid"}, "invariance is 'rigid'"),
        ({"model": "homography"}, "model is 'homography'"),
        ({"scale": (2, 1)}, "scale is"),
        ({"scale": 2}, "scale is"),
        ({"angle": (0, np.nan)}, "angle holds NaN"),
        ({"mirror": "no"}, "mirror is 'no'"),
        ({"query": np.zeros((4, 4, 5))}, "query has shape"),
        ({"scene": PLAIN * np.nan}, "scene holds NaN"),
        ({"scene": "nowhere.png"}, "nowhere.png"),
        ({"query": ps.Region(PHOTO, box=(5, 5, 2, 9))}, "box is"),
        ({"query": ps.Region(PHOTO, box=(600, 0, 700, 9))}, "region holds none"),
        ({"query": ps.Region(PHOTO, mask=STEP)}, "mask has shape"),
        ({"query": ps.Region("logo.svg", box=(0, 0, 9, 9))}, "needs an image"),
    ],
)
def test_bad_input_is_named_in_one_line(options, message):
    with pytest.raises((ValueError, TypeError, OSError), match=message) as caught:
        ps.match(**{"query": BLOB.image, "scene": SCENE} | options)
    assert "\n" not in str(caught.value)


def test_a_result_pickles_and_draws(tmp_path):
    result = pickle.loads(pickle.dumps(ps.match(BLOB.image, SCENE)))
    assert BLOB.error(only(result).transform, TRUTH) < 0.3
    assert ps.hausdorff(result.outline.points, BLOB.outline) < 2
    query_axes, scene_axes = result.plot(tmp_path / "match.png").axes
    assert query_axes.images and scene_axes.images and len(scene_axes.collections) == 2
    assert Image.open(tmp_path / "match.png").width > 1000


@pytest.mark.parametrize("block", [3, 8, 16])
def test_block_patterns_match_themselves_and_not_each_other(block, rng):
    one, other = (np.kron(rng.random((24, 24)) > 0.5, np.ones((block, block))) for _ in range(2))
    part = one[2 * block : 16 * block, 4 * block : 20 * block]
    assert only(ps.match(part, one)).transform[:2, 2] == pytest.approx(
        [4 * block, 2 * block], abs=0.2
    )
    assert not ps.match(one, other).instances


def test_small_parts_in_even_rows_are_all_found():
    logo = Logo("bracket")
    centres = 42 * (np.indices((6, 5)).reshape(2, -1).T + 0.7)
    tray = logo.paint([logo.at(x, y, 0, 0.3) for x, y in centres], np.zeros((230, 270)))
    assert len(ps.match(logo.image, tray).instances) == 30


def test_a_result_shows_itself_in_one_line():
    text = repr(ps.match(PHOTO[20:180, 40:200], PHOTO))
    assert "<Instance: log10 NFA -" in text and "rigid" in text and "\n" not in text


def test_an_outline_with_a_hole_is_as_good_a_query_as_its_picture():
    outer, hole = Logo("bracket").outline, 0.2 * (BLOB.outline - 92) + [70, 70]
    picture = cover([outer], BLOB.image.shape) - cover([hole], BLOB.image.shape)
    truth = BLOB.at(240, 180, angle=20, scale=0.6)
    ink = cover([project(truth, outer)], PLAIN.shape) - cover([project(truth, hole)], PLAIN.shape)
    drawn = only(ps.match(ps.Curves.from_list([outer, hole], closed=True), ink))
    assert drawn.seen > 0.95 and BLOB.error(drawn.transform, truth) < 0.1
    assert drawn.log10_nfa < 0.7 * only(ps.match(picture, ink)).log10_nfa


def test_a_spiral_finds_itself_with_a_fraction_of_its_nearly_equal_codes():
    y, x = np.indices((550, 550)) - 275
    spiral = np.sin(np.hypot(x, y) / 2 + np.arctan2(y, x))
    result = ps.match(spiral, spiral)
    np.testing.assert_allclose(result.instances[0].transform, np.eye(3), atol=0.05)
    assert len(result._query.proposers[0]) < len(result._query.codes) / 2
