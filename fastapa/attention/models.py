"""Bottom-up models: which channels are compared at which scales, and how their maps compete."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fastapa.kernels.normalise import by_competition, by_mean, by_peaks, by_whitening
from fastapa.plugin import Channel
from fastapa.plugin.registry import resolve

Channels = Iterable[str | Channel] | Mapping[str, Channel]
STANDARD_SIDE = math.sqrt(640 * 480)
"""Level 0 is the image at the area of 640 × 480, whatever its own size. Each further level halves the sides."""
CONTRASTS = {"absolute": (1.0, 1.0), "on": (1.0, 0.0), "off": (0.0, 1.0)}
NORMALISATIONS = {"peaks": by_peaks, "iterative": by_competition, "mean": by_mean, "whiten": by_whitening, "none": None}
_DEEPEST_LEVEL = 12


@functools.cache
def _installed(name: str) -> Channel:
    return resolve(Channel, name)


def named(channel: str | Channel) -> tuple[str, Channel]:
    """A channel that is given by its name, or as an object, which is called after its function."""
    if isinstance(channel, str):
        return channel, _installed(channel)
    return getattr(resolve(Channel, channel).function, "__name__", "channel"), channel


def choose(channels: Channels, usual: Iterable[str]) -> dict[str, Channel]:
    """A user's `channels=` by name. The word "default" stands for the usual ones."""
    if isinstance(channels, Mapping):
        pairs = [(name, named(channel)[1]) for name, channel in channels.items()]
    else:
        given = [channels] if isinstance(channels, str | Channel) else channels
        pairs = [named(each) for channel in given for each in (usual if channel == "default" else [channel])]
    chosen = dict(pairs)
    if not chosen:
        raise ValueError("give at least one channel")
    for name, channel in pairs:
        if chosen[name] is not channel:
            raise ValueError(f"two channels are called {name!r}; name them, by giving a dict as channels=")
    return chosen


def _check_choice(field: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise ValueError(f"{field} must be one of {', '.join(choices)}; got {value!r}")


@dataclass(frozen=True)
class Feature:
    """How one channel becomes one conspicuity map."""

    channel: str | Channel
    weight: float = 1.0
    """What the conspicuity map is multiplied by in the sum."""
    centres: tuple[int, ...] = (2, 3, 4)
    """The levels of the centres."""
    surrounds: tuple[int, ...] = (3, 4)
    """How many levels coarser each centre's surrounds are. 0 stands for no surround."""
    contrast: str = "absolute"
    """Whether the centre must be above its surround ("on"), below it ("off"), or either ("absolute")."""
    start: int | None = None
    """The level of the image that the channel sees. None: each level for a spatial filter, or the finest centre."""
    normalise: str = "mean"
    """How each feature map is normalised: "peaks", "iterative", "mean", "whiten" or "none"."""
    floor: float = 0.003
    """Contrast well below this is taken as noise, and normalisation does not stretch it."""
    again: str = "no"
    """Whether the "sum" of the maps is normalised again, or each band's sum and then theirs ("bands"), or "no"."""
    fade: float = 0.0
    """How far in from the border its map is faded, as a share of the side of a square of the image's area."""
    band_weights: tuple[float, ...] = ()
    """What each band's maps are multiplied by, if not by 1."""
    name: str = ""
    """The conspicuity map's name. By default the channel's, with "on" or "off" after it."""

    def __post_init__(self) -> None:
        _check_choice("contrast", self.contrast, CONTRASTS)
        _check_choice("normalise", self.normalise, NORMALISATIONS)
        _check_choice("again", self.again, ("no", "sum", "bands"))
        levels = [*self.centres, *self.surrounds, self.start or 0]
        if not (self.centres and self.surrounds and all(level in range(_DEEPEST_LEVEL + 1) for level in levels)):
            raise ValueError(f"centres, surrounds and start must be levels from 0 to {_DEEPEST_LEVEL}; got {self}")
        if self.first > min(self.centres):
            raise ValueError(f"start must be no coarser than the finest centre, {min(self.centres)}; got {self.start}")
        if not (0 <= self.weight < math.inf and 0 < self.floor < math.inf and 0 <= self.fade <= 1):
            raise ValueError(f"weight must be at least 0, floor above 0, and fade from 0 to 1; got {self}")
        if not self.name:
            name = self.channel if isinstance(self.channel, str) else named(self.channel)[0]
            object.__setattr__(self, "name", name if self.contrast == "absolute" else f"{name} {self.contrast}")

    @functools.cached_property
    def first(self) -> int:
        return min(self.centres) if self.start is None else self.start

    @functools.cached_property
    def scales(self) -> list[tuple[int, int]]:
        """Each pair of a centre's level and its surround's."""
        return [(centre, centre + step) for centre in sorted(self.centres) for step in self.surrounds]


@dataclass(frozen=True)
class Model:
    """Features, and what is done with their sum. Lengths are shares of the side of a square of the image's area."""

    features: tuple[Feature, ...]
    level: int = 3
    """The level at which maps are summed."""
    blur: float = 0.0
    """The sigma of a Gaussian over the sum."""
    focus: float = 0.08
    """The radius of the disc that a fixation inhibits."""
    peaks_only: bool = True
    """Whether local maxima win first. Otherwise the next fixation may be on the rim of the last one's disc."""

    def __post_init__(self) -> None:
        names = [feature.name for feature in self.features]
        if not names or len(set(names)) < len(names):
            raise ValueError(f"a model needs features, each with a name of its own; got {names}")
        if self.level not in range(_DEEPEST_LEVEL + 1) or not (0 <= self.blur <= 1 and 0 <= self.focus <= 1):
            raise ValueError(f"level must be from 0 to {_DEEPEST_LEVEL}, and blur and focus from 0 to 1")

    def with_channels(self, channels: Channels) -> Model:
        """This model with just these channels. One that is new to it gets the usual settings of a `Feature`."""
        features: list[Feature] = []
        usual = dict.fromkeys(feature.channel for feature in self.features if isinstance(feature.channel, str))
        for name, channel in choose(channels, usual).items():
            own = [dataclasses.replace(each, channel=channel) for each in self.features if each.channel == name]
            features += own or [Feature(channel, name=name)]
        return dataclasses.replace(self, features=tuple(features))


def _itti_koch(normalise: str) -> Model:
    feature = functools.partial(Feature, weight=1 / 3, normalise=normalise, floor=1e-5, again="sum")
    features = feature("intensity"), feature("opponency", start=0, name="colour"), feature("orientation", again="bands")
    return Model(features, level=4, focus=480 / 6 / STANDARD_SIDE, peaks_only=False)


_faded = functools.partial(Feature, fade=0.1)
_odd = functools.partial(Feature, centres=(4,), surrounds=(0,), normalise="whiten", fade=0.035)
_CONTRAST = (
    _faded("corners", 9.0, centres=(1,), surrounds=(0,)),
    _faded(
        "primaries", surrounds=(3,), contrast="on", floor=0.005, band_weights=(0.1, 0.9, 0.12, 0.1, 0.1), name="colour"
    ),
    _faded("intensity", 0.3, surrounds=(3,), contrast="off", name="darkness"),
)
_ODDITY = (
    _odd("primaries", 0.5, start=3, floor=0.002, name="odd colour"),
    _odd("orientation", 1.0, start=2, floor=0.0001, name="odd orientation"),
)
_CHANGE = (
    _faded("flicker", 12.0, centres=(2, 3), surrounds=(4,), contrast="on"),
    _faded("motion", 2.0, centres=(2, 3), surrounds=(0,), floor=0.005),
)
MODELS = {
    "default": Model(_CONTRAST + _ODDITY, blur=0.027),
    "video": Model(_CONTRAST + _ODDITY + _CHANGE, blur=0.027),
    "itti1998": _itti_koch("peaks"),
    "iterative": _itti_koch("iterative"),
}


def snr_model(channels: Mapping[str, Channel]) -> Model:
    """The model whose maps the published gains weigh: each band at six scales, normalised, and nothing after."""
    features = []
    for name, channel in channels.items():
        start, floor = (None, 0.05) if channel.per_level else (1, 0.5)  # A spatial filter's response is the fainter.
        features.append(
            Feature(channel, 1 / len(channel.bands), start=start, normalise="iterative", floor=floor, name=name)
        )
    return Model(tuple(features))
