"""What the tracker keeps, laid out for compiled code."""

import math
from typing import Any, NamedTuple

import numpy as np

from fastapa.kernels.colour_gains import BINS
from fastapa.kernels.fourier import AREA, FINE, SIDE
from fastapa.kernels.jit import inline
from fastapa.kernels.signature import SIZE
from fastapa.kernels.window import Window

PIXELS = 4 * SIDE
"""The side of a look, in samples. It has SIDE cells, and FINE half cells."""
MOST_CELL = 8
MOST_PEAKS = MOST_LOOKS = 12
FILTER, PLANES, SPECTRA, TEMPLATE, MEMORY, LAYERS = 0, 4, 5, 6, 7, 8
"""The layers of a target's model. The filter takes four."""
LASTING, RECENT = range(2)
"""A target's signatures."""
IDLE, TO_LOOK, TO_LEARN = range(3)
"""A target's duty. Threads claim one by setting it to IDLE."""


def _floats(*names: str) -> list[tuple[str, type]]:
    return [(name, np.float64) for name in names]


TARGET = np.dtype(
    [
        *_floats("x", "y", "width", "height", "angle"),  # The box's centre, its sides, and how it has turned.
        *_floats("first_width", "first_height"),
        *_floats("half_x", "half_y"),  # Half of the box's sides, in cells. A window scales with the box.
        *_floats("velocity_x", "velocity_y", "spread"),  # From the particles.
        *_floats("spin", "agility", "liveliness"),  # The turn in a frame, the usual miss, and the usual spin.
        *_floats("aim_x", "aim_y", "aim_angle"),  # The last look, or the next if `aimed`.
        *_floats("usual_score", "usual_likeness", "usual_colour", "usual_moving"),
        *_floats("trust"),  # How well the background tells the target from its surroundings, from 0 to 1.
        *_floats("quality", "confidence", "surprise", "sureness"),
        *_floats("cover", "depth"),  # The share behind other targets, and how clearly it has been seen of late.
        *_floats("age", "unseen", "rested"),  # Frames learnt, and the time since it was seen and searched for.
        *_floats("alone", "tenure"),  # The time since it was near another or hidden, and its right to its place.
        *_floats("likeness", "moving"),  # Of the chosen peak, against the usual.
        *_floats("off_course"),  # The time since `course` was its own.
        *_floats("credit", "luck"),  # Its claim to a first look, and a uniform number for its search.
        *((name, np.int64) for name in ("id", "looks", "allowed", "wanted", "peak_count")),
        *((name, np.bool_) for name in ("aimed", "reserve", "skipped", "visible", "present", "restart", "cut")),
        ("course", np.float64, (4,)),  # Its place and velocity, had it gone straight on since it was last alone.
        ("visits", np.float64, (MOST_LOOKS, 2)),
        ("margins", np.float64, (2, 2)),  # How far the outline lies outside each side, in half sides.
        ("drawn", np.float64, (2, 2)),  # Where the outline lay in the first frames.
    ],
    align=True,
)
PEAK = np.dtype(_floats("x", "y", "angle", "score", "colour", "moving", "likeness", "merit"))
"""A place that resembles a target."""
PLACE = np.dtype(_floats("x", "y", "width", "height", "depth"))
"""A target as the others see it: a copy that no thread changes. A hidden one has no width."""
SIGHT = np.dtype(
    [
        ("colours", np.float32, (2, BINS)),
        ("signatures", np.float32, (2, SIZE)),
        ("support", np.float32, (AREA,)),  # The cells that the filter may use.
        ("noise", np.float32, (AREA,)),  # Each cell's usual error against the template.
        ("clear", np.float32, (FINE, FINE)),  # This and the rest are of the last look.
        ("moving", np.float32, (FINE, FINE)),
        ("gains", np.float32, (FINE, FINE)),
        ("own", np.float32, (FINE, FINE)),  # How far each pixel may be the target's, whatever its colour.
        ("bins", np.uint16, (FINE, FINE)),
        ("tones", np.uint16, (FINE, FINE)),
    ]
)
CHANNEL = np.dtype([(name, np.int64) for name in ("address", "ticket", "parameters", "count", "bands", "cell")])
"""A channel, as compiled code calls it: its handle's key, where its parameters are, and the shape of its planes."""


class Roster(NamedTuple):
    """Each array has a row for each target."""

    targets: np.ndarray  #: TARGET
    places: np.ndarray  #: PLACE
    peaks: np.ndarray  #: PEAK (MOST_PEAKS,)
    sights: np.ndarray  #: SIGHT
    models: np.ndarray  #: float32 (LAYERS, bands, AREA)
    duties: np.ndarray  #: int64


class Picture(NamedTuple):
    """One frame, and what is known of the scene."""

    frame: np.ndarray
    previous: np.ndarray  #: the frame before, for the channels; `frame` itself where it is not kept
    background: np.ndarray
    stride: int  #: the spacing of the background's points; 0 while there is no background


@inline
def window_of(target: Any, x: float, y: float, angle: float) -> Window:
    """The window of a look at this place."""
    return Window(x, y, target.width * SIDE / (2 * target.half_x), target.height * SIDE / (2 * target.half_y), angle)


@inline
def cells_from_aim(target: Any, x: float, y: float) -> tuple[float, float]:
    """Where a point of the frame lies in the target's last look, in cells from its centre."""
    cos, sin, u, v = math.cos(target.aim_angle), math.sin(target.aim_angle), x - target.aim_x, y - target.aim_y
    across, down = cos * u + sin * v, cos * v - sin * u
    return across * 2 * target.half_x / target.width, down * 2 * target.half_y / target.height


@inline
def size_of(target: Any) -> float:
    """The side of a square as large as the box: the unit of the tracker's distances."""
    return math.sqrt(target.width * target.height)


@inline
def pace(target: Any, rate: float, settings: Any) -> float:
    """The weight of this frame in a running mean, which is a plain mean while the target is young."""
    return max(rate, 1 / (target.age + settings.youth)) if target.age else 1.0


@inline
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
