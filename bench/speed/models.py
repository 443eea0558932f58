"""A user's own nonlinear model, from building the filter to its log-likelihood, beside the same in `particles`."""

import functools
import itertools
from pathlib import Path

from bench import models
from bench.comparison import Comparison, Contenders


def _prepare(name: str, decorator: str, count: int, _: Path | None) -> Contenders:
    import particles
    from particles import state_space_models

    seen = models.observations(name)
    if name == "stochastic volatility":
        model = state_space_models.StochVol(mu=models.MU, rho=models.RHO, sigma=models.SIGMA)
    else:
        model = state_space_models.Gordon_etal(sigmaX=models.GROWTH_SD)

    def ours() -> float:
        return models.make_filter(name, decorator, count).run(seen).log_likelihood.sum()

    def theirs() -> float:
        # At its fastest: unlike ours, it computes no means or variances.
        smc = particles.SMC(fk=state_space_models.Bootstrap(ssm=model, data=seen), N=count, collect="off")
        smc.run()
        return smc.logLt

    return {"fastapa": ours, "particles": theirs}


COMPARISONS = [
    Comparison(
        name,
        f"jitted plugin, `{decorator}`" if decorator else "NumPy plugin",
        f"{count:,} particles",
        functools.partial(_prepare, name, decorator, count),
        units=models.STEPS,
        unit="step",
    )
    for name, decorator, count in itertools.product(models.MODELS, models.DECORATORS, (100, 100_000))
]
