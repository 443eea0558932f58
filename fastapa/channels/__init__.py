"""The built-in feature channels."""

from collections.abc import Callable

from fastapa.channels import bands, change, colour, gradients, orientation
from fastapa.plugin import Channel, hook


@hook
def fastapa_feature_channels() -> dict[str, Callable[..., Channel]]:
    return {
        "intensity": colour.intensity,
        "red-green": colour.red_green,
        "blue-yellow": colour.blue_yellow,
        "primaries": colour.primaries,
        "opponency": colour.opponency,
        "log-colour": colour.log_colour,
        "hue-bands": bands.hue_bands,
        "saturation-bands": bands.saturation_bands,
        "intensity-bands": bands.intensity_bands,
        "orientation": orientation.orientation,
        "orientation-bands": orientation.orientation_bands,
        "corners": orientation.corners,
        "edges": orientation.edges,
        "flicker": change.flicker,
        "motion": change.motion,
        "gradients": gradients.gradients,
    }
