"""Installing a plugin's package for the length of one test."""

import sys
import textwrap

import pytest

from fastapa.plugin import registry

RULE = """
    from fastapa.plugin import Rule, hook, kernel

    @kernel
    def share(targets, parameters, shares):
        for i in range(shares.size):
            shares[i + {slip}] = parameters[0] + i

    @hook
    def fastapa_allocation_rules():
        return {{"{name}": lambda first=1.0: Rule(share, parameters=first)}}
"""


def rule_source(name, slip=0):
    return RULE.format(name=name, slip=slip)


def _forget():
    registry._manager.cache_clear()
    registry._entries.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`install(package, source)` lays a package out as an installer would, in the folder `tmp_path`."""
    modules = []

    def lay_out(package, source):
        module = package.replace("-", "_")
        record = tmp_path / f"{module}-1.0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[fastapa]\nplugin = {module}\n")
        (tmp_path / f"{module}.py").write_text(textwrap.dedent(source))
        modules.append(module)
        monkeypatch.syspath_prepend(tmp_path)
        _forget()

    yield lay_out
    for module in modules:
        sys.modules.pop(module, None)
    _forget()
