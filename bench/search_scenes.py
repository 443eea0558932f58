"""Search arrays: a grid of items, of which one is the target. All are our own drawings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

Colour = tuple[int, int, int]
RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 200, 30), (40, 60, 230), (220, 210, 30)
CYAN, MAGENTA, WHITE, BLACK = (30, 200, 210), (210, 30, 210), (235, 235, 235), (0, 0, 0)
COLOURS = RED, GREEN, BLUE, YELLOW, CYAN, MAGENTA
_FINER = 2  # Items are drawn this much larger, and then reduced, so that their edges are smooth.


@dataclass(frozen=True)
class Item:
    colours: Sequence[Colour]
    """Those of its parts, from one end to the other."""
    angle: float = 90
    """Degrees anticlockwise from flat."""
    length: float = 0.55
    """As a share of the grid's pitch."""
    width: float | None = 0.14
    """None for a disc."""


class Jitter(NamedTuple):
    pixels: float = 10
    degrees: float = 5
    levels: float = 20


@dataclass(frozen=True)
class Search:
    target: Item
    distractors: Sequence[Item] | Callable[[np.random.Generator], Item]
    """With none, all that is not the target counts as distracting."""
    background: Colour = BLACK
    bricks: bool = False
    grid: tuple[int, int] = (9, 9)
    pitch: int = 64
    jitter: Jitter = Jitter()  # noqa: RUF009


class Array(NamedTuple):
    image: np.ndarray
    target: np.ndarray
    """Its box, as (1, 4)."""
    distractors: np.ndarray
    cell: np.ndarray
    """The box, one pitch wide, in which a fixation counts as on the target."""


def draw(search: Search, random: np.random.Generator) -> Array:
    size = np.multiply(search.grid, search.pitch)
    image = Image.new("RGB", tuple(_FINER * size), search.background)
    pen, jitter, boxes = ImageDraw.Draw(image), search.jitter, []
    if search.bricks:
        _lay_bricks(pen, image.size, random)
    places = random.permutation(np.indices(search.grid).reshape(2, -1).T)[: None if search.distractors else 1]
    centres = (places + 0.5) * search.pitch + random.uniform(-jitter.pixels, jitter.pixels, places.shape)
    for index, centre in enumerate(centres):
        others = search.distractors
        item = search.target if index == 0 else others(random) if callable(others) else others[index % len(others)]
        boxes.append(_draw_item(pen, item, centre, search, random))
    cell = np.array([[*(centres[0] - search.pitch / 2), search.pitch, search.pitch]])
    return Array(np.asarray(image.reduce(_FINER)), np.array(boxes[:1]), np.array(boxes[1:] or [[0, 0, *size]]), cell)


def _draw_item(pen: ImageDraw.ImageDraw, item: Item, centre: np.ndarray, search: Search, random) -> list[float]:
    turn = np.radians(item.angle + random.uniform(-1, 1) * search.jitter.degrees)
    along = np.array([np.cos(turn), -np.sin(turn)]) * item.length * search.pitch / 2
    across = along[::-1] * (1, -1) * (item.width or 0) / item.length
    reach = abs(along) + abs(across) if item.width else np.full(2, item.length * search.pitch / 2)
    ends = centre + np.outer(np.linspace(-1, 1, len(item.colours) + 1), along)
    for colour, start, end in zip(item.colours, ends, ends[1:], strict=False):
        fill = tuple((colour + random.uniform(-1, 1, 3) * search.jitter.levels).clip(0, 255).astype(int).tolist())
        if item.width:
            corners = np.array([start - across, start + across, end + across, end - across])
            pen.polygon((_FINER * corners).ravel().tolist(), fill)
        else:
            pen.ellipse((_FINER * np.array([centre - reach, centre + reach])).ravel().tolist(), fill)
    return [*(centre - reach), *(2 * reach)]


def _lay_bricks(pen: ImageDraw.ImageDraw, size: tuple[int, int], random: np.random.Generator) -> None:
    width, height, mortar = 64 * _FINER, 32 * _FINER, 4 * _FINER
    for row, top in enumerate(range(0, size[1], height)):
        for left in range(-(row % 2) * width // 2, size[0], width):
            colour = np.array([170, 70, 40]) + random.integers(-10, 11, 3) + random.integers(-20, 21)
            pen.rectangle((left, top, left + width - mortar, top + height - mortar), tuple(colour.tolist()))


def _clutter(random: np.random.Generator) -> Item:
    colours = [COLOURS[index] for index in random.permutation(len(COLOURS))[: random.integers(1, 3)]]
    return Item(colours, random.uniform(0, 180), random.uniform(0.4, 0.7), random.uniform(0.1, 0.3))


def _grey(level: int) -> Item:
    return Item([(level, level, level)])


_PEN = Item([BLUE], 60, 0.7, 0.12)
KINDS = {
    "a": Search(Item([GREEN], 90), [Item([GREEN], 0)]),
    "b": Search(Item([RED]), [Item([colour]) for colour in COLOURS[1:]]),
    "c": Search(Item([GREEN], 55), [Item([GREEN], 45), Item([GREEN], 65)]),
    "d": Search(Item([RED], 90), [Item([RED], 0), Item([GREEN], 90)]),
    "e": Search(_grey(235), [_grey(70), _grey(150)]),
    "f": Search(_grey(150), [_grey(70), _grey(235)]),
    "g": Search(Item([(120, 110, 60)], 45, 0.4, 0.16), [], background=(200, 200, 190), bricks=True),
    "h": Search(Item([RED, YELLOW, BLUE], 30, 0.7, 0.25), _clutter),
    "i": Search(replace(_PEN, colours=[BLUE, BLUE, (30, 160, 130)]), [_PEN]),
}
"""One for each kind of search that Navalpakkam and Itti report."""
LEVELS = {
    "intensity": [Item([(level,) * 3], length=0.45, width=None) for level in (70, 150, 235)],
    "size": [Item([WHITE], length=size, width=None) for size in (0.17, 0.34, 0.68)],
    "saturation": [Item([colour], length=0.45, width=None) for colour in ((120, 90, 90), (160, 70, 70), (240, 30, 30))],
}
"""LOW, MID and HIGH in one dimension."""


def among_levels(dimension: str, index: int) -> Search:
    items = LEVELS[dimension]
    return Search(items[index], items[:index] + items[index + 1 :])


def singleton(dimension: str, random: np.random.Generator) -> Search:
    """An array with one odd "colour" or "orientation", in which all else is drawn at random."""
    rows, grey = int(random.integers(4, 13)), int(random.choice([0, 60, 128, 255]))
    pitch, length = int(random.integers(256, 801)) // rows, random.uniform(0.4, 0.7)
    usual, odd = (COLOURS[index] for index in random.permutation(len(COLOURS))[:2])
    item = Item([usual], random.uniform(0, 180), length, length / random.uniform(3, 8))
    if dimension == "colour":
        item = item if random.random() < 0.5 else replace(item, width=None)
        target = replace(item, colours=[odd])
    else:
        item = item if random.random() < 0.5 else replace(item, colours=[BLACK if grey > 200 else WHITE])
        target = replace(item, angle=item.angle + random.choice([45, 90]))
    jitter = Jitter(pitch / 7, 5, 20) if random.random() < 0.5 else Jitter(0, 0, 0)
    return Search(target, [item], (grey,) * 3, False, (rows + int(random.integers(3)), rows), pitch, jitter)
