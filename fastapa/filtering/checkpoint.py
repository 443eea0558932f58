"""A filter's file: a NumPy `.npz` archive of plain arrays, with a JSON header that names its plugins.

Nothing in it is imported or run. A name can only choose among the plugins that are installed or passed in.
"""

import copy
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from fastapa.files import PathLike, replacing
from fastapa.filtering.engine import Member
from fastapa.filtering.layout import HISTORY_FIELDS
from fastapa.filtering.prior import Prior
from fastapa.plugin.calling import name_of
from fastapa.plugin.contracts import Likelihood, Motion, Plugin, Rule
from fastapa.plugin.registry import factory_of, registered

FORMAT, VERSION = "fastapa filter", 1
_KINDS: dict[str, type[Plugin]] = {"motion": Motion, "likelihood": Likelihood, "allocation": Rule}
_SETTINGS = "budget", "seed", "resample_below", "next_id"


def _outline(plugin: Plugin) -> list[Any]:
    """What must agree before one plugin can take another's parameters and particles."""
    return [plugin.parameters.size, *(getattr(plugin, name, None) for name in ("size", "noises", "memory"))]


def _describe(plugin: Plugin) -> dict[str, Any]:
    kind = next(name for name, contract in _KINDS.items() if isinstance(plugin, contract))
    recipe = {"kind": kind, "function": name_of(plugin.function), "outline": _outline(plugin), "name": None}
    for name, entry in registered(_KINDS[kind]).items():
        if entry.factory is type(plugin):
            return recipe | {"name": name, "arguments": vars(plugin)["_arguments"]}
        if not isinstance(entry.factory, type):
            usual = entry.factory()
            if usual.function is plugin.function and _outline(usual) == _outline(plugin):
                return recipe | {"name": name, "arguments": [[], {}]}
    return recipe


def _make(recipe: dict[str, Any], parameters: np.ndarray, given: list[Plugin]) -> Any:
    kind, wanted = _KINDS[recipe["kind"]], (recipe["function"], recipe["outline"])
    fitting = [each for each in given if isinstance(each, kind) and (name_of(each.function), _outline(each)) == wanted]
    fitting = [each for each in fitting if np.array_equal(each.parameters, parameters)] or fitting
    if len({id(each.function) for each in fitting}) > 1:
        raise ValueError(f"several of the plugins have a function named {recipe['function']}; give each its own name")
    if fitting:
        plugin = copy.copy(fitting[0])
    elif recipe["name"]:
        plugin = factory_of(kind, recipe["name"])(*recipe["arguments"][0], **recipe["arguments"][1])
    else:
        raise ValueError(
            f"it needs the {kind.noun} whose function is {recipe['function']}; pass it as load(path, plugins=[...])"
        )
    if _outline(plugin) != recipe["outline"] or plugin.parameters.shape != parameters.shape:
        raise ValueError(f"its {kind.noun} {recipe['name']!r} differs in size from the installed one")
    object.__setattr__(plugin, "parameters", parameters)
    return plugin


def _joined(arrays: Iterable[np.ndarray], dtype: type) -> np.ndarray:
    return np.concatenate([np.empty(0, dtype), *(array.ravel() for array in arrays)])


def _split(joined: np.ndarray, lengths: Any, dtype: type) -> list[np.ndarray]:
    if joined.shape != (np.sum(lengths),) or np.min(lengths, initial=0) < 0:
        raise ValueError("its arrays do not agree in size")
    return np.split(joined.astype(dtype), np.cumsum(lengths, dtype=np.int64))[:-1]


def write(state: dict[str, Any], path: PathLike) -> None:
    """Write a filter's `__getstate__`, atomically."""
    members = state["members"]
    used = [state[kind] for kind in _KINDS] + [plugin for each in members for plugin in (each.motion, each.likelihood)]
    index = {plugin: number for number, plugin in enumerate(dict.fromkeys(used))}
    header = {"format": FORMAT, "version": VERSION, "plugins": [_describe(plugin) for plugin in index]}
    spreads = [member.prior.spread if member.prior else np.empty((0, 0)) for member in members]
    text = json.dumps(header | {name: state[name] for name in _SETTINGS}, default=lambda array: array.tolist())
    arrays = {
        "header": np.frombuffer(text.encode(), np.uint8),
        "clock": state["clock"],
        "parameters": _joined((plugin.parameters for plugin in index), np.float64),
        "models": np.array([(index[each.motion], index[each.likelihood]) for each in members], np.int64),
        "priority": np.array([member.priority for member in members], np.float64),
        "prior_noises": np.array([spread.shape[1] for spread in spreads], np.int64),
        "spreads": _joined(spreads, np.float64),
        "states": _joined(state["states"], np.float64),
        "weights": _joined(state["weights"], np.float32),
        "memory": state["memory"],
    }
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays, **state["records"])


def _state(arrays: Any, given: list[Plugin]) -> dict[str, Any]:
    header = json.loads(arrays["header"].tobytes())
    if header["format"] != FORMAT:
        raise ValueError("it is not a filter's checkpoint")
    if header["version"] != VERSION:
        raise ValueError(
            f"it has format version {header['version']}, and this fastapa reads {VERSION}; upgrade fastapa"
        )
    recipes = header["plugins"]
    parameters = _split(arrays["parameters"], [recipe["outline"][0] for recipe in recipes], np.float64)
    plugins = [_make(recipe, values, given) for recipe, values in zip(recipes, parameters, strict=True)]
    records = {name: arrays[name] for name in ("id", *HISTORY_FIELDS)}
    models = [(plugins[motion], plugins[likelihood]) for motion, likelihood in arrays["models"]]
    sizes, counts = np.array([motion.size for motion, _ in models], np.int64), records["count"]
    states = [
        part.reshape(size, -1)
        for part, size in zip(_split(arrays["states"], sizes * counts, np.float64), sizes, strict=True)
    ]
    weights, spreads = (
        _split(arrays["weights"], counts, np.float32),
        _split(arrays["spreads"], sizes * arrays["prior_noises"], np.float64),
    )
    members = [
        Member(
            pair[0],
            pair[1],
            float(priority),
            Prior(x, w, spread.reshape(len(x), spread.size // len(x))) if fresh else None,
        )
        for pair, priority, fresh, x, w, spread in zip(
            models, arrays["priority"], records["fresh"], states, weights, spreads, strict=True
        )
    ]
    # Compiled code trusts all of this, so a damaged file must not get that far.
    sound = all(
        isinstance(member.motion, Motion)
        and member.likelihood.reads <= member.motion.size
        and 0 < member.priority < np.inf
        and (w >= 0).all()
        and 0 < total < np.inf
        and np.isclose(w.sum(dtype=np.float64), total, rtol=1e-9, atol=0)
        for member, w, total in zip(members, weights, records["total"], strict=True)
    )
    memory = arrays["memory"].astype(np.float64)
    ordered = (np.diff(records["id"], prepend=-1, append=header["next_id"]) > 0).all()
    whole = all(values.shape == (len(members),) for values in records.values())
    finite = all(np.isfinite(records[name]).all() for name in ("time", "dt", "ess", "usual_fit"))
    if not (sound and ordered and whole and finite and memory.shape == (len(members), plugins[2].memory)):
        raise ValueError("its arrays do not agree with each other")
    state = {"members": members, "records": records, "states": states, "weights": weights, "memory": memory}
    settings = {name: header[name] for name in _SETTINGS} | {"clock": float(arrays["clock"])}
    return state | settings | dict(zip(_KINDS, plugins, strict=False))


def read(path: PathLike, plugins: Iterable[Plugin]) -> dict[str, Any]:
    """Read what a filter's `__setstate__` takes."""
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                return _state(arrays, list(plugins))
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from error
        except Exception as error:  # A damaged archive can fail in a dozen ways.
            raise ValueError(f"cannot load {path}: it is damaged, or not a filter's checkpoint ({error})") from error
