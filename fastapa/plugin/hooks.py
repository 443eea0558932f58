"""The four hooks. A package joins by naming a module in the entry-point group `fastapa`.

Each hook returns `{name: factory}`. A factory takes keyword settings, all with defaults, and returns
an object of `fastapa.plugin.contracts`.
"""

# mypy: disable-error-code="empty-body"
from collections.abc import Callable

import pluggy

from fastapa.plugin.channel import Channel
from fastapa.plugin.contracts import Likelihood, Motion, Rule

hook = pluggy.HookimplMarker("fastapa")
_specification = pluggy.HookspecMarker("fastapa")


@_specification
def fastapa_allocation_rules() -> dict[str, Callable[..., Rule]]:
    """Rules that share a budget among targets."""


@_specification
def fastapa_motion_models() -> dict[str, Callable[..., Motion]]:
    """Models that move particles. A factory should take `noise`, and `dims` if it suits any number of axes."""


@_specification
def fastapa_likelihoods() -> dict[str, Callable[..., Likelihood]]:
    """Models that weigh particles by an observation. A factory should take `noise`."""


@_specification
def fastapa_feature_channels() -> dict[str, Callable[..., Channel]]:
    """Channels that turn an image into feature planes, for saliency and for the tracker."""
