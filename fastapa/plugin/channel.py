"""What the core expects of a feature channel."""

from dataclasses import dataclass

from fastapa.plugin.contracts import Plugin


@dataclass(frozen=True, eq=False, kw_only=True)
class Channel(Plugin):
    """`function(image, previous, parameters, planes)` fills float32 `planes[bands, height // cell, width // cell]`.

    `image[3, height, width]` is float32 red, green and blue from 0 to 1. `previous` is the same view of the
    frame before, or `image` itself if there is none.
    """

    noun = "feature channel"
    bands: tuple[str, ...]
    """The name of each plane."""
    cell: int = 1
    """The side of the square of pixels that one value of a plane stands for."""
    per_level: bool = False
    """Whether saliency calls the function on each level of the image's pyramid, as a spatial filter needs,
    and not once before building a pyramid of the planes."""
