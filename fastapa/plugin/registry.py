"""Finding installed plugins by name."""

import functools
import warnings
from collections.abc import Callable
from importlib import metadata
from typing import Any, NamedTuple

import pluggy

from fastapa.plugin import hooks
from fastapa.plugin.channel import Channel
from fastapa.plugin.contracts import Likelihood, Motion, Plugin, Rule

HOOKS: dict[type[Plugin], str] = {
    Rule: "fastapa_allocation_rules",
    Motion: "fastapa_motion_models",
    Likelihood: "fastapa_likelihoods",
    Channel: "fastapa_feature_channels",
}


class Entry(NamedTuple):
    """A registered plugin: what makes it, and the installed package that it came from."""

    factory: Callable[..., Any]
    package: str


def _warn_broken(package: str, error: BaseException) -> None:
    warnings.warn(f"skipped a broken plugin of the package {package}: {error!r}", RuntimeWarning, stacklevel=2)


@functools.cache
def _manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("fastapa")
    manager.add_hookspecs(hooks)
    for point in metadata.entry_points(group="fastapa"):
        package = point.dist.name if point.dist else point.module
        try:
            manager.register(module := point.load(), name=f"{package}:{point.name}")
            manager.check_pending()
            if not manager.get_hookcallers(module):
                raise LookupError(f"{point.value} must be a module with a function that is marked @hook")
        except (Exception, SystemExit) as error:
            if manager.has_plugin(f"{package}:{point.name}"):
                manager.unregister(name=f"{package}:{point.name}")
            _warn_broken(package, error)
    return manager


@functools.cache
def _entries(hook: str, noun: str) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for implementation in getattr(_manager().hook, hook).get_hookimpls():
        package = implementation.plugin_name.partition(":")[0]
        try:
            factories = dict(implementation.function())
            if not all(isinstance(name, str) and callable(factory) for name, factory in factories.items()):
                raise TypeError(f"{hook} must return names with the classes or functions that make each {noun}")
        except Exception as error:
            _warn_broken(package, error)
            continue
        for name, factory in factories.items():
            if name in entries:
                raise ValueError(
                    f"{entries[name].package} and {package} both register the {noun} {name!r}; uninstall one"
                )
            entries[name] = Entry(factory, package)
    return entries


def registered(kind: type[Plugin]) -> dict[str, Entry]:
    """Every installed plugin of one kind, by name."""
    return _entries(HOOKS[kind], kind.noun)


def factory_of[Kind: Plugin](kind: type[Kind], name: str) -> Callable[..., Kind]:
    """The factory that is registered under a name."""
    entries = registered(kind)
    if name not in entries:
        raise ValueError(f"no {kind.noun} named {name!r} is installed; choose from {', '.join(sorted(entries))}")
    return entries[name].factory


def resolve[Kind: Plugin](kind: type[Kind], choice: Kind | str) -> Kind:
    """Return a plugin that was given as an object, or make the one named with its default settings."""
    plugin = factory_of(kind, choice)() if isinstance(choice, str) else choice
    if not isinstance(plugin, kind):
        raise TypeError(f"the {kind.noun} must be a name or a fastapa.plugin.{kind.__name__}; got {plugin!r}")
    return plugin
