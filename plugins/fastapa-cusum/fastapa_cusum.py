"""Page's cumulative sum as an allocation rule: small surprises add up, so a slow manoeuvre is noticed too."""

from collections.abc import Callable

import numpy as np

from fastapa.plugin import Rule, Targets, hook, kernel

FULL_ALARM = 8.0  # In nats. The sum stops here, so that a hopeless target cannot drain the rest.


@kernel
def share(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    slack, boost = parameters[0], parameters[1]
    for i in range(shares.size):
        alarm = min(max(targets.memory[i, 0] + targets.surprise[i] - slack, 0.0), FULL_ALARM)
        targets.memory[i, 0] = alarm
        shares[i] = 1 + boost * alarm / FULL_ALARM
        targets.widen[i] = alarm / FULL_ALARM


def cusum(slack: float = 1.5, boost: float = 8.0, pilot: float = 0.25) -> Rule:
    """Surprise above `slack` nats a step adds up. At full alarm a target gets 1 + `boost` times a calm one's top-up."""
    if not (0 < slack < np.inf and 0 <= boost < np.inf):
        raise ValueError(f"slack must be above 0, and boost at least 0; got {slack!r} and {boost!r}")
    return Rule(share, parameters=[slack, boost], pilot=pilot, memory=1)


@hook
def fastapa_allocation_rules() -> dict[str, Callable[..., Rule]]:
    return {"cusum": cusum}
