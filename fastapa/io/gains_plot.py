"""The picture of `fastapa learn`: the gains of each band."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fastapa.attention import Gains
from fastapa.files import replacing

_INCHES_A_BAND, _INCHES_A_CHANNEL = 0.95, 1.55


def _squares(panel: Any, squares: np.ndarray, bands: tuple[str, ...]) -> None:
    """Each channel has its own scale, since its planes have."""
    step, most = squares.shape[2] + 1, float(abs(squares).max()) or 1
    row = np.hstack(list(np.pad(squares, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)))[:, :-1]
    panel.imshow(row, "RdBu_r", vmin=-most, vmax=most, interpolation="nearest")
    panel.set_xticks(np.arange(len(bands)) * step + step / 2 - 1, bands, fontsize=8)
    panel.set(yticks=[], anchor="W", frame_on=False, ylabel=f"± {most:.2g}")


def _bars(panel: Any, by_scale: np.ndarray, bands: tuple[str, ...]) -> None:
    panel.bar(bands, by_scale.mean(axis=1), color="#d6604d")
    panel.plot(by_scale, "k.", markersize=3)
    panel.axhline(1, color="grey", linewidth=0.8)
    panel.tick_params(labelsize=8)


def draw_gains(path: Path, gains: Gains) -> None:
    widest = max(*(len(channel.bands) for channel in gains.channels.values()), 8)
    figure = Figure((_INCHES_A_BAND * widest, _INCHES_A_CHANNEL * len(gains.channels) + 0.6), layout="constrained")
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        panels = figure.subplots(len(gains.channels), squeeze=False)[:, 0]
        for panel, (name, channel) in zip(panels, gains.channels.items(), strict=True):
            (_squares if gains.layout else _bars)(panel, gains.band_gains[name], channel.bands)
            whole = "" if gains.layout else f": gain {gains.channel_gains[name]:.2f}"
            panel.set_title(name + whole, loc="left", fontsize=10)
        figure.suptitle(
            "Each band's gains over the target's box: red is for the target, and blue against"
            if gains.layout
            else f"Each band's gain at six scales (dots) and their mean, {gains.knowledge}",
            fontsize=11,
        )
        with replacing(path) as draft:
            figure.savefig(draft, dpi=100)
