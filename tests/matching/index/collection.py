"""A few small images with known shapes in them."""

import numpy as np
from PIL import Image

from ..scenery import Logo

NAMES = "blob", "bracket", "key"
LOGOS = {name: Logo(name, 50) for name in NAMES}


def picture(number):
    """Logo `number % 3`, at a pose of its own; and that pose."""
    logo = LOGOS[NAMES[number % 3]]
    truth = logo.at(80 + number % 40, 80, 37 * number, 1 + 0.01 * (number % 20), 1.2)
    return (255 * logo.paint([truth], np.full((160, 200), 0.2), 0.9)).astype(np.uint8), truth


def save_pictures(folder, count):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{number:03}.png" for number in range(count)]
    for number, path in enumerate(paths):
        Image.fromarray(picture(number)[0]).save(path)
    return paths


def answers(index, **options):
    """All that the index says of the logos, in a form that compares exactly."""
    results = index.search_many([logo.image for logo in LOGOS.values()], **options)
    return [result.as_dict() for result in results]


def found(index, name):
    return sorted(instance.image for instance in index.search(LOGOS[name].image).instances)
