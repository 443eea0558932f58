"""The built-in feature channels."""

from collections.abc import Callable

from fastapa.channels import colour, gradients
from fastapa.plugin import Channel, hook


@hook
def fastapa_feature_channels() -> dict[str, Callable[..., Channel]]:
    return {
        "intensity": colour.intensity,
        "red-green": colour.red_green,
        "blue-yellow": colour.blue_yellow,
        "gradients": gradients.gradients,
    }
