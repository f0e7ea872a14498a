"""The visible shapes of an SVG drawing, as polygons. Nothing that it links to is opened."""

import io
import math
import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import svgelements as svg

from .arguments import Array
from .limits import MAX_SVG_PARTS, check_outline_points
from .painting import Colour, Pen, Shape

TOLERANCE = 1e-4  # of the drawing's size: a tenth of a pixel when it is seen 1,000 pixels wide
SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
CONTAINERS = {"svg", "g", "a", "switch", "defs", "symbol", "use"}
NUMBER = re.compile(r"\d+\.?\d*|\.\d+")
ABSOLUTE_LENGTH = re.compile(r"\s*[\d.]+(e[-+]?\d+)?(px|pt|pc|mm|cm|in)?\s*")
NAMESPACE = "{http://www.w3.org/2000/svg}"
CAPS = {"round": "round", "square": "projecting"}
GRADIENT = 0.5, 0.5, 0.5, 1.0  # stands for any gradient or pattern
TEXT_HINT = "text and embedded pictures are not read, so convert them to paths"


def svg_shapes(data: bytes) -> list[Shape]:
    """The visible shapes, from the bottom up. Errors are ValueErrors."""
    try:
        document = svg.SVG.parse(io.BytesIO(_prepared(data)), reify=False, on_error="raise")
        shapes = list(_visible_shapes(document))
        with np.errstate(all="ignore"):
            return _flattened(shapes, document)
    except RecursionError:
        raise ValueError("groups are nested too deeply, or a <use> refers to itself") from None
    except ValueError as error:
        raise ValueError(str(error) or "a path's data is not valid") from None
    except (
        ElementTree.ParseError,
        LookupError,
        ArithmeticError,
        TypeError,
        AttributeError,
    ) as error:
        raise ValueError(f"not valid SVG ({error})") from None


def _prepared(data: bytes) -> bytes:
    """The drawing, less what svgelements would draw wrongly or expand without end."""
    _check_parts(data.count(b"<") // 2)
    root = ElementTree.fromstring(data)
    elements = list(root.iter())
    for element in elements:
        element.tag = element.tag.removeprefix(NAMESPACE)
        if link := element.attrib.pop("{http://www.w3.org/1999/xlink}href", None):
            element.attrib.setdefault("href", link)
        if element.tag in ("rect", "use", "svg"):  # or they would inherit their parent's
            element.attrib = {"x": "0", "y": "0"} | element.attrib
    if root.tag != "svg":
        raise ValueError(f"the root is <{root.tag}>; expected <svg>")
    _size_page(root)
    ids = {f"#{element.get('id')}": element for element in elements if element.get("id")}
    styles = Element("style")  # first, since a style sheet also applies to what stands above it
    styles.text = "".join(_rules(e.text or "") for e in elements if e.tag == "style")
    _check_parts(_drawn_parts(root, ids, {}))
    drawn = _drawn(root, ids)
    drawn.insert(0, styles)
    return ElementTree.tostring(drawn)


def _size_page(root: Element) -> None:
    """A side that is missing, or relative to a web page (1em, auto), follows the viewBox."""
    given = {key: root.attrib.pop(key, "") for key in ("width", "height")}
    sides = {key: side for key, side in given.items() if ABSOLUTE_LENGTH.fullmatch(side)}
    box = svg.Viewbox(root.get("viewBox", ""))
    if len(sides) == 1 and box.width and box.height:
        ((key, side),) = sides.items()
        zoom = svg.Length(side).value(ppi=96) / getattr(box, key)
        sides = {"width": str(box.width * zoom), "height": str(box.height * zoom)}
    root.attrib.update(sides)


def _rules(sheet: str) -> str:
    """The plain rules of a style sheet. On anything else svgelements takes quadratic time."""
    pieces = re.sub(r"/\*.*?(\*/|\Z)", "", sheet, flags=re.DOTALL).split("}")
    rules = (" ".join(piece.replace("!important", "").split()).partition("{") for piece in pieces)
    return "".join(
        f"{names}{{{body}}}" for names, _, body in rules if body and names[:1] not in "@"
    )


def _check_parts(count: int) -> None:
    if count > MAX_SVG_PARTS:
        raise ValueError(
            f"there are more elements and coordinates than the limit of {MAX_SVG_PARTS:,}"
        )


def _drawn_children(element: Element, ids: dict[str, Element]) -> list[Element]:
    if element.tag != "use":
        return [child for child in element if child.tag in SHAPES | CONTAINERS - {"defs", "symbol"}]
    if (target := ids.get(element.get("href", ""))) is None:
        raise ValueError(
            f"a <use> refers to {element.get('href')!r:.40}, which is not in this file"
        )
    return [target] if target.tag in SHAPES | CONTAINERS else []


def _drawn_parts(element: Element, ids: dict[str, Element], known: dict[Element, int]) -> int:
    if element not in known:
        numbers = NUMBER.finditer(element.get("d") or element.get("points") or "")
        own = 1 + sum(1 for _ in zip(numbers, range(MAX_SVG_PARTS), strict=False))
        known[element] = own + sum(
            _drawn_parts(c, ids, known) for c in _drawn_children(element, ids)
        )
    return known[element]


def _drawn(element: Element, ids: dict[str, Element]) -> Element:
    """A copy with only what is drawn, and with each <use> replaced by what it refers to."""
    copy = Element(element.tag if element.tag in {*SHAPES, "svg"} else "g", element.attrib)
    if element.tag == "path":
        copy.attrib.setdefault("d", "")
    children = _drawn_children(element, ids)
    if element.tag == "use":
        x, y = (svg.Length(copy.attrib.pop(key)).value(ppi=96) for key in "xy")
        copy.set("transform", f"{element.get('transform', '')} translate({x} {y})")
        size = {key: copy.attrib.pop(key) for key in ("width", "height") if key in copy.attrib}
        if children and children[0].tag in ("symbol", "svg"):
            viewport = SubElement(copy, "svg", children[0].attrib | size)
            viewport.extend(_drawn(child, ids) for child in _drawn_children(children[0], ids))
            return copy
    copy.extend(_drawn(child, ids) for child in children)
    return copy


def _visible_shapes(document: Any) -> Iterator[Any]:
    for shape in document.elements():
        if not isinstance(shape, svg.Shape):
            continue
        hidden = shape.values.get("visibility") in ("hidden", "collapse")
        if not hidden and _opacity(shape) and (_colour(shape, "fill") or _colour(shape, "stroke")):
            yield shape


def _colour(shape: Any, paint: str) -> Colour | None:
    if str(shape.values.get(paint)).startswith("url("):
        return GRADIENT
    colour = getattr(shape, paint)
    if colour is None or colour.value is None or not colour.alpha:
        return None
    alpha = colour.alpha * _opacity(shape)
    return colour.red / 255, colour.green / 255, colour.blue / 255, alpha / 255


def _opacity(shape: Any) -> float:
    given = re.fullmatch(rf"\s*({NUMBER.pattern})(%?)\s*", shape.values.get("opacity", ""))
    return min(float(given[1]) / (100 if given[2] else 1), 1) if given else 1


def _pen(shape: Any) -> Pen | None:
    colour, style = _colour(shape, "stroke"), shape.values
    width = shape.implicit_stroke_width if isinstance(shape.stroke_width, float) else 0  # as 1em
    if colour is None or not 0 < width < math.inf:
        return None
    cap, join = CAPS.get(style.get("stroke-linecap"), "butt"), style.get("stroke-linejoin")
    join = join if join in ("round", "bevel") else "miter"
    return Pen(colour, width, cap, join, *_dashes(style, width / shape.stroke_width))


def _dashes(style: dict[str, str], zoom: float) -> tuple[list[float], float]:
    """The lengths of dashes and gaps in turn, and how far into them the stroke starts."""
    texts = style.get("stroke-dasharray", "").replace(",", " ").split()
    offset, *dashes = (
        (svg.Length(text).amount or 0) * zoom
        for text in (style.get("stroke-dashoffset", "0"), *texts * (1 + len(texts) % 2))
    )
    is_valid = 0 < sum(dashes) < math.inf and min(dashes) >= 0 and math.isfinite(offset)
    if not is_valid or "pathLength" in style:  # with which icons are animated until they are solid
        return [], 0
    return dashes, offset % sum(dashes)


def _flattened(shapes: list[Any], document: Any) -> list[Shape]:
    # Transforms are applied to points, since svgelements cannot shear an arc.
    subpaths = [
        (place, segments, _matrix(shape), closed)
        for place, shape in enumerate(shapes)
        for segments, closed in _subpaths(shape)
    ]
    rough = [_points(segments, matrix, math.inf) for _, segments, matrix, _ in subpaths]
    if not all(np.isfinite(points).all() for points in rough):
        raise ValueError("a coordinate is too large")
    backgrounds = len(list(takewhile(lambda points: _covers(points, document), rough[:-1])))
    del subpaths[:backgrounds], rough[:backgrounds]
    size = np.ptp(np.concatenate(rough), axis=0).max() if rough else 0
    if not size:
        raise ValueError(f"there is no visible path or shape; {TEXT_HINT}")
    flat, count = [], 0
    for place, parts in groupby(subpaths, lambda subpath: subpath[0]):
        shape, polygons = shapes[place], []
        for _, segments, matrix, closed in parts:
            points = _points(segments, matrix, TOLERANCE * size)
            count += len(points)
            check_outline_points(count)
            polygons.append((points - 0.5, closed))  # pixel centres are at integers
        even_odd = shape.values.get("fill-rule") == "evenodd"
        flat.append(Shape(polygons, _colour(shape, "fill"), even_odd, _pen(shape)))
    return flat


def _covers(points: Array, document: Any) -> bool:
    """Whether a polygon is a background: a rectangle as large as the page."""
    page = np.array([[0, 0], [document.width, document.height]], float)
    if document.viewbox is not None:
        box, matrix = document.viewbox, svg.Matrix(document.viewbox_transform)
        corners = ((box.x, box.y), (box.x + box.width, box.y + box.height))
        page = np.array([tuple(matrix.point_in_matrix_space(corner)) for corner in corners])
    margin = (page[1] - page[0]) / 1000
    before, after = points <= page[0] + margin, points >= page[1] - margin
    return bool((before | after).all()) and len({*map(tuple, after)}) == 4


def _matrix(shape: Any) -> Array:
    m = shape.transform
    return np.array([[m.a, m.b], [m.c, m.d], [m.e, m.f]], float)


def _subpaths(shape: Any) -> Iterator[tuple[list[Any], bool]]:
    segments: list[Any] = []
    for segment in [*shape.segments(transformed=False), svg.Move()]:
        if not isinstance(segment, svg.Move | svg.Close):
            segments.append(segment)
        elif segments:
            yield segments, isinstance(segment, svg.Close)
            segments = []


def _points(segments: list[Any], matrix: Array, tolerance: float) -> Array:
    """A polygon within `tolerance` of the segments, once they are transformed."""
    stretch = float(np.hypot.reduce(matrix[:2].ravel()))
    points = [tuple(segments[0].start)]
    for segment in segments:
        if bend := _bend(segment):
            # A chord of 1 / n of the parameter's range strays by at most bend / (8 n²).
            pieces = max(2, math.ceil(math.sqrt(bend * stretch / (8 * tolerance))))
            check_outline_points(len(points) + pieces)
            points += map(tuple, segment.npoint(np.arange(1, pieces) / pieces))
        points.append(tuple(segment.end))
    return np.array(points, float) @ matrix[:2] + matrix[2]


def _bend(segment: Any) -> float:
    """A bound on the length of the second derivative."""
    if isinstance(segment, svg.Arc):
        return max(segment.rx, segment.ry) * segment.sweep**2
    controls = [complex(*point) for point in segment]
    turns = zip(controls, controls[1:], controls[2:], strict=False)
    degree = len(controls) - 1
    return degree * (degree - 1) * max((abs(a - 2 * b + c) for a, b, c in turns), default=0)
