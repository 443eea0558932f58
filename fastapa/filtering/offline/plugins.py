"""Making the plugins that a table's model names."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastapa.filtering.filter import ParticleFilter
from fastapa.filtering.offline.job import Model, Readings
from fastapa.likelihood import LinearSensor, RangeBearing
from fastapa.plugin.contracts import Likelihood, Motion, Plugin, Rule
from fastapa.plugin.registry import factory_of, registered

_ROLES: dict[type[Plugin], str] = {Motion: "motion", Likelihood: "likelihood", Rule: "allocation"}
_ALIKE = 2.0  # Levels within this ratio go to another package's likelihood as one number, which any accepts.


def _name(kind: type[Plugin], model: Model) -> str:
    return getattr(model, _ROLES[kind]) or inspect.signature(ParticleFilter).parameters["allocation"].default


def takes_noise(kind: type[Plugin], model: Model) -> bool:
    """Whether a plugin has a `noise` that its settings leave open."""
    keywords = inspect.signature(factory_of(kind, _name(kind, model))).parameters
    return "noise" in keywords and not {"noise", "covariance"} & model.settings.get(_ROLES[kind], {}).keys()


def made[Kind: Plugin](kind: type[Kind], model: Model, noise: Sequence[float] = (), dims: int | None = None) -> Kind:
    """The model's plugin of one kind. It gets `noise` and `dims` if it takes them, and then the user's settings."""
    name = _name(kind, model)
    factory = factory_of(kind, name)
    keywords = inspect.signature(factory).parameters
    offered: dict[str, Any] = {"dims": dims} if dims and "dims" in keywords else {}
    if len(noise) and "noise" in keywords:
        single = len(set(noise)) == 1 and np.ndim(keywords["noise"].default) == 0
        offered["noise"] = noise[0] if single else tuple(noise)
    settings = offered | model.settings.get(_ROLES[kind], {})
    try:
        return factory(**settings)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"the {kind.noun} {name} takes {', '.join(keywords) or 'nothing'}, and refused {settings}: {error}"
        ) from error


def built_in(kind: type, model: Model) -> bool:
    return registered(kind)[_name(kind, model)].package == "fastapa"


def pooled(kind: type[Plugin], model: Model, levels: np.ndarray) -> np.ndarray:
    """Estimated levels in the form that a plugin is most likely to understand."""
    distinct = built_in(kind, model) or (kind is Likelihood and levels.max() > _ALIKE * levels.min())
    return levels if distinct else levels.mean(keepdims=True)


def located(readings: Readings, likelihood: Likelihood) -> np.ndarray | None:
    """The first components (size, rows) at which each reading puts its target; None if they are the reading itself."""
    seen = np.array(list(readings.columns.values()))
    if likelihood.size not in (None, len(seen)):
        raise ValueError(f"the likelihood takes {likelihood.size} measured columns; got {', '.join(readings.columns)}")
    if isinstance(likelihood, RangeBearing):
        return likelihood.parameters[2:, None] + seen[0] * np.array([np.cos(seen[1]), np.sin(seen[1])])
    if isinstance(likelihood, LinearSensor):
        matrix = likelihood.parameters.reshape(len(seen), -1)[:, len(seen) :]
        return np.linalg.pinv(matrix[:, : len(seen)]) @ seen
    return None
