import ctypes

import numba
import numpy as np
import pytest

from fastapa.plugin import Channel, Likelihood, Motion, Rule, kernel
from fastapa.plugin.registry import registered
from fastapa.testing import PluginFault, check_plugin

KEPT = []
BUILT_IN = [
    name
    for kind in (Rule, Motion, Likelihood)
    for name, entry in registered(kind).items()
    if entry.package == "fastapa"
]
SIGNATURES = {
    "motion": ("states, noise, step, parameters", lambda f: Motion(f, parameters=[1], size=2, noises=2)),
    "likelihood": ("states, observation, step, parameters, out", lambda f: Likelihood(f, size=2, reads=2)),
    "sampler": ("states, noise, step, parameters, out", lambda f: Likelihood(_flat, size=2, reads=2, sampler=f)),
    "rule": ("targets, parameters, shares", lambda f: Rule(f, memory=1)),
    "measure": ("states, weights, parameters, out", lambda f: Rule(_equal, measure=f)),
    "channel": ("image, previous, parameters, planes", lambda f: Channel(f, bands=("a", "b"))),
}


def _flat(states, observation, step, parameters, out):
    out[:] = 0


def _equal(targets, parameters, shares):
    shares[:] = 1


@numba.njit
def poke(array, index):
    array[index] = 1


def plugin_of(kind, body, compile_with=lambda function: function):
    arguments, make = SIGNATURES[kind]
    names = {"np": np, "ctypes": ctypes, "KEPT": KEPT, "poke": poke, "__name__": __name__}
    exec(f"def mine({arguments}):\n    {body}", names)
    return make(compile_with(names["mine"]))


@pytest.mark.parametrize("name", [*BUILT_IN, "intensity", "flicker"])
def test_built_in_plugins_pass(name):
    check_plugin(name)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("motion", "states += np.sqrt(step.dt) * noise"),
        ("likelihood", "out[:] = -np.nansum((states.T - observation) ** 2, axis=1)"),
        ("likelihood", "out[:] = np.where(states[0] > 0, 0, -np.inf)"),
        ("sampler", "return np.add(states, noise, out=out)"),
        ("rule", "targets.memory[:, 0] += 1; shares[:] = 1 + np.minimum(targets.surprise, 5)"),
        ("measure", "out[0] = np.average(states[0], weights=weights)"),
        ("channel", "planes[:] = (image - previous)[:2]"),
    ],
)
def test_sound_numpy_plugins_pass(kind, body):
    check_plugin(plugin_of(kind, body))


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("motion", "states += noise.T", r"raised ValueError.*states \(2, 37\), noise \(2, 37\)"),
        ("motion", "states[2] += noise[0]", "out of bounds"),
        ("motion", "states += step.control[0]", r"out of bounds.*control \(0,\)"),
        ("motion", "states = states + noise", "moves no particle"),
        ("motion", "return states + noise", "returned a value"),
        ("motion", "states += noise / step.dt", r"inf to states\[0, 0\].*dt of 0"),
        ("motion", "states[0] += np.sin(states[1]) / states[1]", "wrote NaN.*states that are all 0"),
        ("motion", "noise *= 2; states += noise", "changes noise"),
        ("motion", "parameters += 1; states += noise", "changes parameters"),
        ("motion", "states += np.random.default_rng().normal(size=states.shape)", "draws random numbers"),
        ("motion", "states += np.random.default_rng(0).normal(size=states.shape)", "random numbers of its own"),
        ("motion", "KEPT.append(states[0]); states += noise", "keeps a reference to states"),
        ("motion", "ctypes.memset(states.ctypes.data + states.nbytes, 0, 8)", "out of bounds, beside states"),
        ("likelihood", "out[:] = -((states.T - observation) ** 2).sum(1)", "wrote NaN.*coordinate 0 is NaN"),
        ("likelihood", "out[:] = np.inf", r"wrote inf to out\[0\]"),
        ("likelihood", "out -= states[0] ** 2", "adds to what was there"),
        ("likelihood", "out[1:] = 0", "does not set all of out"),
        ("likelihood", "out[:] = states[0] - states[0].max()", "depends on the other particles"),
        ("likelihood", "states -= 1; out[:] = 0", "changes states"),
        ("likelihood", "out[:] = states[2]", "out of bounds"),
        ("sampler", "out[0] = states[0]", "does not set all of out"),
        ("sampler", "out[:] = np.random.default_rng().normal(size=out.shape)", "draws random numbers"),
        ("rule", "shares[:] = 1 / targets.variance", "wrote inf.*variance 0"),
        ("rule", "shares[:] = np.exp(targets.surprise)", "wrote inf.*lost track"),
        ("rule", "shares[:] = targets.surprise", "wrote inf.*infinite surprise"),
        ("rule", "shares[:] = 1 - targets.ess", "at least 0"),
        ("rule", "shares[:] = targets.ess[1]", "out of bounds.*1 target "),
        ("rule", "targets.memory[:, 1] = 1", r"out of bounds.*memory \(5, 1\)"),
        ("rule", "targets.memory[:] += 1; shares[:] = 5 - targets.memory[:, 0]", "wrote -1.*step 5"),
        ("rule", "targets.memory[:] = np.nan; shares[:] = 1", "NaN to memory"),
        ("rule", "targets.widen[:] = np.nan; shares[:] = 1", "NaN to widen"),
        ("rule", "targets.widen[:] = 1; shares[:] = 1", "widen.*no pilot"),
        ("rule", "targets.priority[:] = 2; shares[:] = 1", "changes priority"),
        ("rule", "KEPT.append(0); shares[:] = len(KEPT)", "keeps state"),
        ("measure", "out[0] = 1 / states[0].std()", "wrote inf"),
        ("measure", "weights /= 2; out[0] = 1", "changes weights"),
        ("channel", "planes[0] = image[0]", "does not set all of planes"),
        ("channel", "planes[:] = image", r"raised ValueError.*planes \(2, 12, 16\)"),
        ("channel", "planes[:] = image[:2] / image.sum(0)", "wrote NaN.*black image"),
        ("channel", "image *= 2; planes[:] = 0", "changes image"),
        ("channel", "planes[:] = np.random.default_rng().random()", "draws random numbers"),
    ],
)
def test_each_fault_is_caught_in_numpy(kind, body, message):
    with pytest.raises(PluginFault, match=f"^mine .*{message}"):
        check_plugin(plugin_of(kind, body))


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("motion", "states[0, states.shape[1]] = 0", "out of bounds"),
        ("motion", "states[0, 0] += noise[2, 0]", "out of bounds"),
        ("motion", "states[0, 0] += np.random.random()", "draws random numbers"),
        ("motion", "states[0, 0] = step.duration", "does not compile"),
        ("likelihood", "out[out.size + 10**9] = 0", "out of bounds"),
        ("likelihood", "for i in range(out.size): out[i] = observation[1]", "wrote NaN"),
        ("rule", "poke(shares, 10**9)", "out of bounds"),
        ("rule", "return 1.0", "returns a value"),
        ("measure", "out[1] = 0", "out of bounds"),
        ("channel", "planes[0, 0, planes.shape[2]] = 0", "out of bounds"),
    ],
)
def test_each_fault_is_caught_in_compiled_code(kind, body, message):
    with pytest.raises(PluginFault, match=f"^mine .*{message}"):
        check_plugin(plugin_of(kind, body, kernel))


def test_a_helper_in_a_closure_has_its_bounds_checked():
    helper = poke

    @numba.njit
    def share(targets, parameters, shares):
        helper(shares, 10**9)

    with pytest.raises(PluginFault, match="out of bounds"):
        check_plugin(Rule(share))


def test_declarations_are_checked():
    with pytest.raises(PluginFault, match="must suit a state of size 2"):
        check_plugin(Motion(_equal, size=2, noises=0, names=("x",)))
    with pytest.raises(ValueError, match="no plugin named 'nothing'"):
        check_plugin("nothing")
    with pytest.raises(TypeError, match="takes a Motion"):
        check_plugin(_equal)


def test_a_model_with_a_domain_passes_on_its_own_examples():
    growth = plugin_of("motion", "states[:] = np.exp(np.log(states) + step.control[0] * noise)")
    with pytest.raises(PluginFault, match="NaN"):
        check_plugin(growth, control=[0.1])
    check_plugin(growth, states=[[1, 2], [3, 4]], control=[0.1])
