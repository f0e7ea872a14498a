"""The largest inputs that are accepted. Each is above real use, and is checked before the work."""

MAX_PIXELS = 160_000_000  # a medium-format camera has 151 million
MAX_OUTLINE_POINTS = 1_000_000  # a traced logo has a few thousand
MAX_OUTLINE_BYTES = 64 << 20  # a million points in full precision, or an SVG with a photo in it
MAX_SVG_PARTS = 400_000  # elements and coordinates, with each <use> expanded
MAX_DATA_SET_BYTES = 512 << 20  # a COCO or detections file; COCO's own train2017 has 450 MB
MAX_JSON_RECORDS = 10_000_000  # its objects and lists, about four for each box
MAX_LABEL_BYTES = 16 << 20  # the boxes of one image, or a list of images or classes
MAX_BOXES_PER_IMAGE = 20_000  # aerial photos and crowds have a few thousand
MAX_SETTINGS_BYTES = 1 << 20  # a data.yaml; the names of 20,000 classes take half of it


class Unsupported(Exception):
    """A sound image that is refused. The message follows its name."""


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise Unsupported(f"has {width} x {height} pixels; the limit is {MAX_PIXELS:,}")


def check_outline_points(count: int) -> None:
    if count > MAX_OUTLINE_POINTS:
        raise ValueError(f"there are more points than the limit of {MAX_OUTLINE_POINTS:,}")
