"""What the core expects of a feature channel."""

from dataclasses import dataclass

from fastapa.plugin.contracts import Plugin


@dataclass(frozen=True, eq=False, kw_only=True)
class Channel(Plugin):
    """`function(image, previous, parameters, planes)` fills float32 `planes[bands, height // cell, width // cell]`.

    `image[3, height, width]` is float32 red, green and blue from 0 to 1. `previous` is the same view of the
    frame before, or `image` itself if there is none. Values in the planes should be of the order of 1.
    """

    noun = "feature channel"
    bands: tuple[str, ...]
    """The name of each plane."""
    cell: int = 1
    """The side of the square of pixels that one value of a plane stands for."""
    per_level: bool = False
    """Whether saliency calls the function on each level of the image's pyramid, as a spatial filter needs,
    and not once before building a pyramid of the planes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("cell", 1)
        names = () if isinstance(self.bands, str) else tuple(self.bands)
        if not names or len(set(names)) < len(names) or not all(isinstance(name, str) for name in names):
            raise ValueError(f"a channel's bands must be a tuple of different names, one a plane; got {self.bands!r}")
        object.__setattr__(self, "bands", names)
