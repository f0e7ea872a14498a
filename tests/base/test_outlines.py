import numpy as np
import pytest

from pyshape import read_outlines
from pyshape.base import limits
from pyshape.base.outlines import is_outline_file

SQUARE = [[0, 0], [10, 0], [10, 10], [0, 10]]
KITE = [[0, -1.5], [1200.25, 0], [10, 900], [-3, 10]]
RECT = '<rect width="10" height="10"/>'


@pytest.fixture
def drawing(tmp_path):
    def read(body, page='viewBox="0 0 100 100"'):
        spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        (tmp_path / "a.svg").write_text(f"<svg {spaces} {page}>{body}</svg>")
        return read_outlines(tmp_path / "a.svg")

    return read


@pytest.fixture
def table(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read_outlines(tmp_path / "a.csv", **options)

    return read


def test_outline_files_are_known_by_suffix(tmp_path):
    assert all(map(is_outline_file, ["a.SVG", tmp_path / "a.csv"]))
    assert not any(map(is_outline_file, ["a.png", np.zeros((2, 2))]))


@pytest.mark.parametrize(
    "body",
    [
        RECT,
        '<path d="M0 0h10v10H0z"/>',
        '<path d="m0,0 10,0 0,10-10,0"/>',
        '<polygon points="0,0 10,0 10,10 0,10" fill="none" stroke="red"/>',
        '<path d="M0 0H10V10H0V0" fill="none" stroke="red"/>',
        '<rect width="10%" height="7.5pt" fill="url(#gradient)"/>',
        '<g transform="scale(2)"><a>'
        '<rect x="1" width="5" height="5" transform="translate(-1)"/></a></g>',
        '<defs><rect id="r" x="-3" width="10" height="10"/></defs><use xlink:href="#r" x="3"/>',
        '<symbol id="s" viewBox="0 0 1 1"><rect width="1" height="1"/></symbol>'
        '<use href="#s" width="10" height="10"/>',
        f'<g transform="translate(-5)">'
        f'<svg x="5" width="10" height="10" viewBox="0 0 10 10">{RECT}</svg></g>',
        f'<rect width="100%" height="100%" fill="white"/>{RECT}',
        f'<rect width="100" height="100"/><rect width="100" height="100" fill="white"/>{RECT}',
        f'<style>.a {{ fill: none !important }}</style><circle class="a" r="5"/>{RECT}',
        f'<path d="M0 0h24v24H0z" fill="none"/>{RECT}<path/>',
        f'<circle class="a" r="5"/>{RECT}<style>.a {{ display: none }}</style>',
        f"<style>/* a */ .a {{}} {'b' * 100_000}</style>{RECT}",
        f'<g visibility="hidden">{RECT}</g><g opacity="0">{RECT}</g>{RECT}',
        f"<mask>{RECT}</mask><marker>{RECT}</marker><clipPath>{RECT}</clipPath>{RECT}",
        f'<image href="missing.png"/><text>Logo</text><script>alert(1)</script>{RECT}',
    ],
    ids=lambda body: body[:30],
)
def test_the_same_square_however_it_is_drawn(drawing, body):
    curves = drawing(body)
    assert curves.closed.tolist() == [True]
    np.testing.assert_allclose(curves[0] + 0.5, SQUARE, atol=1e-9)


def test_page_units(drawing):
    curves = drawing(RECT, 'width="25.4mm" height="1in" viewBox="-10 0 20 20"')
    np.testing.assert_allclose(
        curves[0] + 0.5, np.multiply(SQUARE, 4.8) + np.array([48, 0]), atol=1e-3
    )


@pytest.mark.parametrize(
    ("size", "zoom"),
    [
        ('width="1em" height="1em"', 1),
        ('width="2rem" height="100%"', 1),
        ('width="auto" height="30"', 3),
        ('width="40px"', 2),
    ],
)
def test_page_sizes_from_the_web(drawing, size, zoom):
    curves = drawing(RECT, f'{size} viewBox="0 0 20 10"')
    np.testing.assert_allclose(curves[0] + 0.5, np.multiply(SQUARE, zoom), atol=1e-9)


def test_a_sheared_circle_is_within_tolerance(drawing):
    points = drawing('<circle r="20" transform="matrix(2 0 1 1 50 50)"/>')[0] + 0.5
    middles = (points + np.roll(points, 1, axis=0)) / 2
    for where, tolerance in ((points, 1e-9), (middles, 0.01)):
        unsheared = (where - 50) @ np.linalg.inv([[2, 0], [1, 1]])
        np.testing.assert_allclose(np.hypot(*unsheared.T), 20, atol=tolerance)


def test_beziers_and_subpaths(drawing):
    path = "M0 0Q5 0 10 100M0 0C1 0 2 0 3 27M5 5h1v1zl-1 0 0-1"
    curves = drawing(f'<path d="{path}" fill="none" stroke="black"/>')
    assert curves.closed.tolist() == [False, False, True, False]
    for index, power in ((0, 2), (1, 3)):
        x, y = (curves[index] + 0.5).T
        assert len(x) > 20
        np.testing.assert_allclose(y, x**power, atol=1e-9)
    assert (curves[3] + 0.5).tolist() == [[5, 5], [4, 5], [4, 4]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<text>Logo</text>", "convert them to paths"),
        ("<g>", "not valid SVG"),
        ('<path d="M0 0L10 0L5"/>', "not valid"),
        ('<path d="M0 0L1e999 0L5 5"/>', "too large"),
        ('<use href="other.svg#a"/>', "not in this file"),
        ('<g id="a"><use href="#a"/></g>', "refers to itself"),
        (
            f'<g id="0">{RECT}</g>'
            + "".join(
                f'<g id="{n + 1}"><use href="#{n}"/><use href="#{n}"/></g>' for n in range(40)
            ),
            "the limit",
        ),
    ],
    ids=range(7),
)
def test_bad_drawings(drawing, body, cause):
    with pytest.raises(ValueError, match=rf"a\.svg: .*{cause}"):
        drawing(body)


def test_an_external_entity_is_not_opened(tmp_path):
    (tmp_path / "part.xml").write_text(RECT)
    (tmp_path / "a.svg").write_text('<!DOCTYPE svg [<!ENTITY e SYSTEM "part.xml">]><svg>&e;</svg>')
    with pytest.raises(ValueError, match="not valid SVG"):
        read_outlines(tmp_path / "a.svg")


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0,-1.5\n1200.25,0\n10,900\n-3,10\n",
        "0,-1.5\r\n1200.25,0\r\n10,900\r\n-3,10\r\n0,-1.5",
        "# x y\n0  -1.5e0\n 1200.25 0\n10 900\n-3 10\n",
        "Part 7: x y in px\n\nX (px);Y (px)\n0;-1,5\n1200,25;0\n10;900\n\n-3;10\n;\n",
        '"y","x"\n"-1,5","0"\n"0","1200,25"\n"900","10"\n"10","\N{MINUS SIGN}3"\n',
        'x,y\n0,-1.5\n"1,200.25",0\n10,900\n# a remark\n-3,10\n',
        "0;-1,5\n1.200,25;0\n10;900\n-3;10\n",
        "0;-1,5\n1\xa0200,25;0\n10;900\n-3;10\n",
        ",row,col,note\n0,-1.5,0,a\n1,0,1200.25,\n2,900,10\n3,10,-3,\n",
        "0\t-1.5\t\r\r\n1200.25\t0\t\r\r\n10\t900\t\r\r\n-3\t10\t\r\r\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_same_polygon_however_it_is_typed(table, text, encoding):
    curves = table(text, encoding)
    assert curves.closed.tolist() == [True]
    assert curves[0].tolist() == KITE


def test_several_curves(table):
    named = table("curve,x,y\na,0,0\n,1,0\n,1,1\nb,5,5\nb,6,5\nb,7,5\nb,8,5\n")
    assert (named.sizes.tolist(), named.closed.tolist()) == ([3, 4], [True, False])
    parted = table("0,0\n1,0\n1,1\n0,0\n\n5,5\n6,5\n6,6\n5,5\n")
    assert (parted.sizes.tolist(), parted.closed.tolist()) == ([3, 3], [True, True])
    assert not table("0,0\n1,0\n1,1\n", closed=False).closed.any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no table"),
        ("x,y\n", "no outline"),
        ("x,y\n1,2\n3,nan\n", "line 3: y is 'nan'"),
        ("x,y\n1,2\n3\n", "line 3: y is missing"),
        ("x,y\n1,2\n3,5,4,5\n", "line 3: found 4 values"),
        ('x,y\n1.5,2\n"1,234",4\n', "line 3: x is '1,234'"),
        ("x;y\n1,5;2\n1.234;4\n", "line 3: x is '1.234'"),
        ("x,y\n1,2\n#DIV/0!,3\n4,5\n", "line 3: x is '#DIV/0!'"),
        ("nan,1\n1,2\n4,5\n", "line 1: found"),
        ("1,2,3\n4,5,6\n", "add a header"),
        ("0,0\n1,0\n1,1\n\n5,5\n6,5\n6,6\n", "line 5 may start a new curve"),
    ],
)
def test_bad_tables(table, text, cause):
    with pytest.raises(ValueError, match=rf"a\.csv.*{cause}"):
        table(text)


def test_the_limit_on_points(table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OUTLINE_POINTS", 4)
    assert len(table("0,0\n1,0\n1,1\n0,1\n").points) == 4
    with pytest.raises(ValueError, match="limit of 4"):
        table("0,0\n1,0\n1,1\n0,1\n0,2\n")
