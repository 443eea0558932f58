"""Learnt gains, and their file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fastapa.attention.models import Channels, choose, snr_model
from fastapa.attention.search import MOST_CELLS, MOST_SIZES, Layout
from fastapa.files import PathLike, replacing
from fastapa.kernels.center_surround import SIDE
from fastapa.plugin import Channel
from fastapa.plugin.registry import registered

FORMAT, VERSION = "fastapa-gains", 1
METHODS = ("discriminative", "snr")
KNOWLEDGE = ("T0D0", "T1D0", "T0D1", "T1D1")
_MOST_BYTES = 1 << 26
_LARGEST = 1e12  # Sums of such numbers stay finite in float32.
_LONGEST = 1e3  # In sides of the image.


@dataclass(frozen=True, eq=False)
class Gains:
    """How much each band of each channel tells a target from its surroundings. `learn_gains` makes them."""

    method: str
    channels: Mapping[str, Channel] = field(repr=False)
    band_gains: Mapping[str, np.ndarray] = field(repr=False)
    """For each channel, float32 (bands, 5, 5): a gain for each place in and about the target. With the method
    "snr" it is (bands, 6): a gain for each pair of a centre and a surround."""
    snr_before: float
    """The signal-to-noise ratio on the training images with no gains, in decibels."""
    snr_after: float
    images: int
    """The number of training images."""
    knowledge: str | None = None
    """With "snr": whether the target (T) and the distractors (D) were known."""
    channel_gains: Mapping[str, float] = field(default_factory=dict, repr=False)
    """With "snr": a gain for each channel as a whole."""
    layout: Layout | None = None
    """With "discriminative": the typical box, and the sizes that are searched."""
    size_gains: tuple[float, ...] = field(default=(), repr=False)
    """With "discriminative": what is added to the log odds at each size."""
    threshold: float = field(default=0.0, repr=False)
    """With "discriminative": the log odds above which a target is taken to be there."""

    def save(self, path: PathLike) -> None:
        """Write versioned JSON. A failure leaves any older file as it was."""
        record: dict[str, Any] = {"format": FORMAT, "version": VERSION, "method": self.method, "images": self.images}
        record |= {"snr_before_db": self.snr_before, "snr_after_db": self.snr_after}
        if self.layout:
            record |= vars(self.layout) | {"size_gains": self.size_gains, "threshold": self.threshold}
        else:
            record["knowledge"] = self.knowledge
        record["channels"] = {name: self._record_of(name) for name in self.channels}
        with replacing(path) as draft:
            draft.write_text(json.dumps(record, indent=1, allow_nan=False) + "\n", "utf-8")

    def _record_of(self, name: str) -> dict[str, Any]:
        channel, entry = self.channels[name], registered(Channel).get(name)
        record = {"package": entry and entry.package, "parameters": channel.parameters.tolist()}
        if not self.layout:
            record["gain"] = self.channel_gains[name]
        return record | {"bands": dict(zip(channel.bands, self.band_gains[name].tolist(), strict=True))}

    @classmethod
    def load(cls, path: PathLike, channels: Channels | None = None) -> Gains:
        """Read what `save` wrote. `channels` gives any that were objects when the gains were learnt."""
        given = choose(channels, ()) if channels else {}
        with Path(path).open("rb") as file:
            data = file.read(_MOST_BYTES)
        try:
            record = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} is not a file of gains, or is cut off: {error}") from None
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise ValueError(f"{path} is not a file of gains; `fastapa learn` makes one")
        if record.get("version") != VERSION:
            raise ValueError(
                f"{path} has version {record.get('version')!r}, and this fastapa reads {VERSION}; upgrade it"
            )
        try:
            return _parse(record, given)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


def _parse(record: dict[str, Any], given: Mapping[str, Channel]) -> Gains:
    method, entries = _one_of(record, "method", METHODS), _table(record, "channels")
    channels = {name: _channel(name, _table(entries, name), given) for name in entries}
    fields: dict[str, Any]
    if method == "snr":
        shape: tuple[int, ...] = (len(snr_model(channels).features[0].scales),)
        fields = {
            "knowledge": _one_of(record, "knowledge", KNOWLEDGE),
            "channel_gains": {name: _numbers(entry, "gain", (), least=0) for name, entry in entries.items()},
        }
    else:
        shape, layout = (SIDE, SIDE), _layout(record)
        fields = {
            "layout": layout,
            "size_gains": tuple(_numbers(record, "size_gains", (len(layout.sizes),))),
            "threshold": _numbers(record, "threshold", ()),
        }
    least = 0 if method == "snr" else -_LARGEST
    band_gains = {
        name: np.array([_numbers(entries[name]["bands"], band, shape, least) for band in channel.bands], np.float32)
        for name, channel in channels.items()
    }
    before, after, images = (_numbers(record, key, ()) for key in ("snr_before_db", "snr_after_db", "images"))
    return Gains(method, channels, band_gains, before, after, int(images), **fields)


def _layout(record: dict[str, Any]) -> Layout:
    count = len(record["sizes"]) if isinstance(record.get("sizes"), list) else 1
    box, sizes, cell = (
        tuple(_numbers(record, key, (length,), 1 / MOST_CELLS, _LONGEST))
        for key, length in (("box", 2), ("sizes", min(max(count, 1), MOST_SIZES)), ("cell", 2))
    )
    layout = Layout(box, sizes, cell)
    if not 1 / _LONGEST <= layout.cells <= 2 * MOST_CELLS:
        raise ValueError(f'"cell" must give an image at most {MOST_CELLS:,} cells; it gives {layout.cells:.3g}')
    return layout


def _channel(name: str, entry: dict[str, Any], given: Mapping[str, Channel]) -> Channel:
    if name not in given and name not in registered(Channel):
        package = entry.get("package")
        remedy = f"install the plugin package {package!r}" if package else "pass it to Gains.load, as channels="
        raise ValueError(f"the gains need the feature channel {name!r}, which is not installed; {remedy}")
    channel = given[name] if name in given else choose(name, ())[name]
    saved, shape = entry.get("parameters"), channel.parameters.shape
    alike = set(_table(entry, "bands")) == set(channel.bands) and isinstance(saved, list) and (len(saved),) == shape
    if not alike or not np.allclose(_numbers(entry, "parameters", shape), channel.parameters):
        raise ValueError(
            f"the gains were learnt with other bands or settings of the channel {name!r}; "
            "pass that channel to Gains.load, as channels=, or learn them again"
        )
    return channel


def _one_of(record: dict[str, Any], key: str, choices: tuple[str, ...]) -> str:
    if record.get(key) not in choices:
        raise ValueError(f'"{key}" must be one of {", ".join(choices)}')
    return str(record[key])


def _table(record: dict[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(table := record.get(key), dict) or not table:
        raise ValueError(f'"{key}" must be an object with at least one entry')
    return table


def _numbers(
    record: dict[str, Any], key: str, shape: tuple[int, ...], least: float = -_LARGEST, most: float = _LARGEST
) -> Any:
    """A number, or nested lists of them in this shape."""
    values = np.array(record.get(key), object)
    if values.shape != shape or not all(
        type(value) in (int, float) and least <= value <= most for value in values.flat
    ):
        what = f"{' × '.join(map(str, shape))} numbers" if shape else "a number"
        raise ValueError(f'"{key}" must be {what} from {least:g} to {most:g}')
    return values.astype(float).tolist()
