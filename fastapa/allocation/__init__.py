"""The built-in allocation rules."""

from collections.abc import Callable

from fastapa.allocation.equal import Equal
from fastapa.allocation.ess import EffectiveSize
from fastapa.allocation.kld import KLD
from fastapa.allocation.surprise import Surprise
from fastapa.allocation.variance import Neyman, Variance, online_variance
from fastapa.plugin import Rule, hook

__all__ = ["KLD", "EffectiveSize", "Equal", "Neyman", "Surprise", "Variance"]


@hook
def fastapa_allocation_rules() -> dict[str, Callable[..., Rule]]:
    return {
        "equal": Equal,
        "surprise": Surprise,
        "variance": Variance,
        "variance-online": online_variance,
        "neyman": Neyman,
        "ess": EffectiveSize,
        "kld": KLD,
    }
