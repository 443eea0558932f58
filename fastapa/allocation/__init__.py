"""The built-in allocation rules."""

from collections.abc import Callable

from fastapa.allocation.equal import Equal
from fastapa.allocation.surprise import Surprise
from fastapa.allocation.variance import Variance
from fastapa.plugin import Rule, hook

__all__ = ["Equal", "Surprise", "Variance"]


@hook
def fastapa_allocation_rules() -> dict[str, Callable[..., Rule]]:
    return {"equal": Equal, "variance": Variance, "surprise": Surprise}
