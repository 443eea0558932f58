"""What the core expects of each kind of plugin.

A plugin is one function over whole arrays, with the few facts that the core needs about it. The
function is compiled (`@kernel` or `@numba.njit`) for full speed, or plain NumPy. It writes its result
in place, draws no random numbers, and keeps no reference to its arguments.
"""

import numbers
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numba.extending import is_jitted

MOST_COMPONENTS = 10_000


class Step(NamedTuple):
    """The circumstances of one target's step."""

    dt: float  #: the time since the target's last step
    time: float  #: the time of this step's observation
    control: np.ndarray  #: float64 (inputs,): the caller's `control=`; empty if there is none
    target: int  #: the target's id


class Targets(NamedTuple):
    """What a rule knows of the targets that share this step's budget. Each array is float64 (targets,)."""

    variance: np.ndarray  #: the summed variance of the observed components, after the last step
    ess: np.ndarray  #: the effective sample size after the last step
    surprise: np.ndarray  #: how much worse than usual for this target the observation fits, in nats
    last_count: np.ndarray  #: the number of particles in the last step
    priority: np.ndarray  #: the user's priority. The core multiplies shares by it, so most rules ignore it
    measure: np.ndarray  #: what the rule's `measure` made of the last step's particles
    widen: np.ndarray  #: 0 on entry. With a pilot, write up to 1 to draw the top-up from a wider proposal
    memory: np.ndarray  #: (targets, Rule.memory), 0 for a new target. What is written here is kept


class _Importable(NamedTuple):
    """Pickles as the function that it names. Numba would pickle the source, and compile it in each process."""

    name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self.name,)


def _importable(value: Any) -> _Importable | None:
    if not is_jitted(value) or value.__module__ == "__main__":
        return None
    found = getattr(sys.modules.get(value.__module__), value.__name__, None) is value
    return _Importable(f"{value.__module__}:{value.__name__}") if found else None


@dataclass(frozen=True, eq=False)
class Plugin:
    """What the four kinds have in common."""

    noun: ClassVar[str]
    function: Callable[..., None]
    _: KW_ONLY
    parameters: Any = ()
    """Numbers for the function, which gets them as one flat float64 array."""

    def __new__(cls, *positional: Any, **keywords: Any) -> Self:
        plugin = super().__new__(cls)
        # A checkpoint makes a registered subclass again from these.
        object.__setattr__(plugin, "_arguments", (positional, keywords))
        return plugin

    def __getstate__(self) -> dict[str, Any]:
        return {name: _importable(value) or value for name, value in vars(self).items()}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"a {self.noun} needs a function; got {self.function!r}")
        object.__setattr__(self, "parameters", np.array(self.parameters, np.float64).ravel())

    def _check_count(self, field: str, least: int) -> None:
        value = getattr(self, field)
        if not isinstance(value, numbers.Integral) or not least <= int(value) <= MOST_COMPONENTS:
            raise ValueError(
                f"a {self.noun}'s {field} must be a whole number from {least} to {MOST_COMPONENTS}; got {value!r}"
            )


@dataclass(frozen=True, eq=False, kw_only=True)
class Motion(Plugin):
    """`function(states, noise, step, parameters)` moves float64 `states[size, n]` in place.

    `noise[noises, n]` is standard normal float32, and `step` is a `Step`.
    """

    noun = "motion model"
    size: int
    """The number of components in a state."""
    noises: int
    """The number of normal draws that move one particle."""
    inputs: int | None = None
    """The number of values in a control input; another number is then refused. None: any."""
    dims: int | None = None
    """How many of the first components are positions. None: all."""
    names: tuple[str, ...] = ()
    """The components' names, for tables and plots."""
    even_steps: bool = False
    """Whether the model ignores `dt`, so that uneven steps must be refused."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("size", 1)
        self._check_count("noises", 0)
        if self.inputs is not None:
            self._check_count("inputs", 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Likelihood(Plugin):
    """`function(states, observation, step, parameters, out)` writes log densities to float64 `out[n]`.

    Constants are included. Some coordinates of `observation` may be NaN, and are to be left out; the
    function is not called when all are.
    """

    noun = "likelihood"
    size: int | None = None
    """The number of coordinates in an observation. None: any number up to the size of the state."""
    reads: int = 0
    """The least size of state that the function can work with."""
    sampler: Callable[..., None] | None = None
    """For simulation: `sampler(states, noise, step, parameters, out)` writes observations to `out[size, n]`,
    given standard normal `noise[size, n]`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(Plugin):
    """`function(targets, parameters, shares)` writes each target's share to `shares[targets]`.

    `targets` is a `Targets`. Shares are finite and not negative, on any scale; the core rounds them to counts.
    """

    noun = "allocation rule"
    pilot: float = 0.0
    """The part of an equal share that each target spends before the rule is asked. With a pilot, `surprise`
    is this step's and the shares divide what is left; with none it is the last step's."""
    memory: int = 0
    """The number of values that the rule keeps for each target between steps."""
    measure: Callable[..., None] | None = None
    """To read the particles: `measure(states, weights, parameters, out)` writes one target's number to `out[0]`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("memory", 0)
        if not 0 <= self.pilot < 1:
            raise ValueError(f"a rule's pilot must be at least 0 and below 1; got {self.pilot!r}")
