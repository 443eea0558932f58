"""The check that the author of a plugin runs."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fastapa.plugin import Channel, Likelihood, Motion, Rule, Step, Targets, calling
from fastapa.plugin.arrays import numbers
from fastapa.plugin.contracts import Plugin
from fastapa.plugin.registry import HOOKS, registered, resolve
from fastapa.testing.probing import PluginFault, Probe

_SAMPLE = (*calling.MOVE, calling.MATRIX)
_COUNTS = 37, 1, 2, 256
_RULE_STEPS = 12  # Enough for a fault in a rule's memory to come round.
_FACTS = Targets._fields[:6]


def _normal(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def _clouds(size: int, states: np.ndarray | None) -> Iterator[tuple[str, np.ndarray]]:
    if states is not None and states.shape[1] != size:
        raise ValueError(f"states must have shape (samples, {size}); got {states.shape}")
    for count in _COUNTS:
        cloud = 3 * _normal(size, count).astype(float) if states is None else np.resize(states, (count, size)).T.copy()
        yield f"{count} particle{'s' * (count > 1)}", cloud
    if states is None:
        yield "states that are all 0", np.zeros((size, 3))


def _with_step(dt: float, *names: str) -> Callable[..., list[Any]]:
    return lambda arrays: [Step(dt, 5.0, arrays["control"], 0) if name == "step" else arrays[name] for name in names]


def _each_alone(probe: Probe, arrays: dict[str, np.ndarray], arrange: Any, name: str, whole: np.ndarray) -> None:
    """The core hands over a target's particles in several batches, so none may depend on its neighbours or place."""
    half = whole.shape[-1] // 2
    some = {key: array[..., half:].copy() for key, array in arrays.items() if key in ("states", "noise", "out")}
    if not np.allclose(probe.run(probe.case, arrays | some, arrange)[name], whole[..., half:], rtol=1e-4, atol=1e-7):
        raise probe.fault(
            "gives a particle a result that depends on the other particles, or on random numbers of its own"
        )


def _check_motion(motion: Motion, states: np.ndarray | None, control: np.ndarray) -> None:
    if len(motion.names) not in (0, motion.size) or motion.dims not in (None, *range(1, motion.size + 1)):
        raise PluginFault(f"names {motion.names} and dims {motion.dims} must suit a state of size {motion.size}")
    probe, moved = Probe(motion.function, calling.MOVE, ["states"]), False
    for case, cloud in _clouds(motion.size, states):
        noise = _normal(cloud.shape[1], motion.noises).T.copy()
        arrays = {"states": cloud, "noise": noise, "control": control, "parameters": motion.parameters}
        for dt in (1.0, 0.05, 0.0):
            arrange = _with_step(dt, "states", "noise", "step", "parameters")
            after = probe.run(f"{case} and a dt of {dt:g}", arrays, arrange)["states"]
            probe.require(np.isfinite(after), "states", after)
            _each_alone(probe, arrays, arrange, "states", after)
            moved |= not np.array_equal(after, cloud)
    if motion.noises and not moved:
        raise PluginFault(f"{probe.name} moves no particle; it must change states in place, as `states += ...`")


def _sights(observation: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    yield "a whole observation", observation
    for missing in range(min(len(observation), 8) if len(observation) > 1 else 0):
        gapped = np.where(np.arange(len(observation)) == missing, np.nan, observation)
        yield f"an observation whose coordinate {missing} is NaN, and is to be left out", gapped


def _check_likelihood(
    likelihood: Likelihood, states: np.ndarray | None, observation: np.ndarray | None, control: np.ndarray
) -> None:
    # The smallest state that the core accepts is the one that shows a `reads` that is too low.
    least = likelihood.reads or likelihood.size or (2 if observation is None else observation.size)
    size = least if states is None else states.shape[1]
    seen = np.linspace(0.5, 1.5, likelihood.size or size) if observation is None else observation
    probe, fixed = Probe(likelihood.function, calling.WEIGH, ["out"]), {"parameters": likelihood.parameters}
    sampler = likelihood.sampler and Probe(likelihood.sampler, _SAMPLE, ["out"])
    for case, cloud in _clouds(size, states):
        given = {"states": cloud, "control": control} | fixed
        for sight, values in _sights(seen):
            arrays = given | {"observation": values, "out": np.zeros(cloud.shape[1])}
            arrange = _with_step(1.0, "states", "observation", "step", "parameters", "out")
            out = probe.run(f"{case} and {sight}", arrays, arrange, "out")["out"]
            probe.require(out < np.inf, "out", out, "a log density: finite, or -inf")
            _each_alone(probe, arrays, arrange, "out", out)
        if sampler:
            arrays = given | {"noise": _normal(len(seen), cloud.shape[1]), "out": np.zeros((len(seen), cloud.shape[1]))}
            out = sampler.run(case, arrays, _with_step(1.0, "states", "noise", "step", "parameters", "out"), "out")[
                "out"
            ]
            sampler.require(np.isfinite(out), "out", out)


def _measures(rule: Rule, states: np.ndarray | None) -> list[float]:
    """Check a rule's `measure`, and return values that it gives. A new target's is 0."""
    values = [0.0]
    if rule.measure:
        probe = Probe(rule.measure, calling.MEASURE, ["out"])
        arrange = operator.itemgetter("states", "weights", "parameters", "out")
        for size in (4, 1) if states is None else states.shape[1:]:
            for case, cloud in _clouds(size, states):
                for kind, weights in (("equal weights", 1), ("all the weight on one", np.arange(cloud.shape[1]) == 0)):
                    arrays = {"states": cloud, "weights": np.full(cloud.shape[1], weights, np.float32)}
                    arrays |= {"parameters": rule.parameters, "out": np.zeros(1)}
                    out = probe.run(f"{case} and {kind}", arrays, arrange, "out")["out"]
                    probe.require(np.isfinite(out), "out", out)
                    values.append(out[0])
    return values


def _check_rule(rule: Rule, states: np.ndarray | None) -> None:
    probe, measures = Probe(rule.function, calling.SHARE, ["widen", "memory", "shares"]), _measures(rule, states)
    rng = np.random.default_rng(0)

    def arrange(arrays: dict[str, np.ndarray]) -> tuple[Any, ...]:
        return Targets(*(arrays[name] for name in Targets._fields)), arrays["parameters"], arrays["shares"]

    oddities: dict[str, dict[str, float]] = {
        "": {},
        ", with no surprise": {"surprise": 0},
        ", with variance 0 and an ESS of 1": {"variance": 0, "ess": 1},
        ", with a surprise of 1e6 (a lost track)": {"surprise": 1e6},
        ", with infinite surprise (an impossible observation)": {"surprise": np.inf},
    }
    for oddity, fixed in oddities.items():
        for n in (5, 1, 100):
            memory = np.zeros((n, rule.memory))
            for step in range(_RULE_STEPS):
                counts = rng.integers(2, 200, n).astype(float)
                facts = rng.exponential(1, n), rng.uniform(1, counts), rng.exponential(2, n), counts, np.ones(n)
                arrays = dict(zip(_FACTS, (*facts, rng.choice(measures, n) * (step > 0)), strict=True))
                arrays |= {name: np.full(n, value, float) for name, value in fixed.items() if step % 4 < 3}
                arrays |= {"widen": np.zeros(n), "memory": memory, "parameters": rule.parameters, "shares": np.zeros(n)}
                wrote = probe.run(f"{n} target{'s' * (n > 1)} at step {step}{oddity}", arrays, arrange, "shares")
                shares, widen, memory = wrote["shares"], wrote["widen"], wrote["memory"]
                probe.require(np.isfinite(shares) & (shares >= 0), "shares", shares, "finite and at least 0")
                probe.require(~np.isnan(widen), "widen", widen, "a number")
                probe.require((widen <= 0) | (rule.pilot > 0), "widen", widen, "0 in a rule with no pilot to steer by")
                probe.require(~np.isnan(memory), "memory", memory, "a number")


def _check_channel(channel: Channel) -> None:
    bands, cell = channel.bands, channel.cell
    probe, rng = Probe(channel.function, calling.EXTRACT, ["planes"]), np.random.default_rng(0)
    arrange = operator.itemgetter("image", "previous", "parameters", "planes")
    for height, width in ((12 * cell, 16 * cell), (18 * cell - 1, 6 * cell - 1), (cell, 2 * cell), (2 * cell, cell)):
        noisy, other = rng.random((2, 3, height, width), np.float32)
        pictures = {"random": (noisy, other), "black": (0 * noisy, 0 * noisy), "white": (noisy**0, noisy**0)}
        for kind, (image, previous) in pictures.items():
            arrays = {"image": image, "previous": previous, "parameters": channel.parameters}
            arrays["planes"] = np.zeros((len(bands), height // cell, width // cell), np.float32)
            planes = probe.run(f"a {kind} image of height {height} and width {width}", arrays, arrange, "planes")
            probe.require(np.isfinite(planes["planes"]), "planes", planes["planes"])


def check_plugin(plugin: Plugin | str, *, states: Any = None, observation: Any = None, control: Any = ()) -> None:
    """Raise a `PluginFault` that says how a plugin breaks its contract, if it does.

    Each of its functions runs on ordinary and on awkward arguments, with every index checked.

    Args:
        plugin: a `Motion`, `Likelihood`, `Rule` or `Channel`, or the name of an installed one.
        states: samples (n, state) to use, if not every real vector is a state that the plugin must take.
        observation: one to use, likewise.
        control: the control vector, if the plugin needs one.
    """
    cloud = None if states is None else np.atleast_2d(numbers(states, "states"))
    seen = None if observation is None else numbers(observation, "observation").ravel()
    steering = numbers(control, "control").ravel()
    match plugin:
        case str():
            if not (kinds := [kind for kind in HOOKS if plugin in registered(kind)]):
                raise ValueError(f"no plugin named {plugin!r} is installed; `fastapa plugins` lists those that are")
            for kind in kinds:
                check_plugin(resolve(kind, plugin), states=states, observation=observation, control=control)
        case Motion():
            _check_motion(plugin, cloud, steering)
        case Likelihood():
            _check_likelihood(plugin, cloud, seen, steering)
        case Rule():
            _check_rule(plugin, cloud)
        case Channel():
            _check_channel(plugin)
        case _:
            raise TypeError(f"check_plugin takes a Motion, Likelihood, Rule or Channel, or a name; got {plugin!r}")
