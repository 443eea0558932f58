import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from fastapa import ParticleFilter
from fastapa.cli.main import main
from fastapa.plugin import Motion, Rule
from fastapa.plugin.registry import registered, resolve
from tests.plugin.packages import rule_source

HOOKED = "from fastapa.plugin import hook\n@hook\n"
BROKEN = {
    "missing dependency": "import no_such_module",
    "syntax": "def (",
    "exit": "raise SystemExit(3)",
    "unmarked hook": "def fastapa_allocation_rules(): return {}",
    "misspelt hook": HOOKED + "def fastapa_allocation_rule(): return {}",
    "hook with arguments": HOOKED + "def fastapa_allocation_rules(config): return {}",
    "hook that raises": HOOKED + "def fastapa_allocation_rules(): return 1 / 0",
    "hook that returns nothing": HOOKED + "def fastapa_allocation_rules(): pass",
    "no factory": HOOKED + "def fastapa_allocation_rules(): return {'odd': 3}",
}


def fastapa(*arguments):
    return CliRunner().invoke(main, arguments)


def test_an_installed_rule_is_listed_and_used(install):
    install("acme-rules", rule_source("rising"))
    lines = [line.split() for line in fastapa("plugins").stdout.splitlines()]
    assert ["rising", "allocation", "rule", "acme-rules"] in lines
    assert ["gaussian", "likelihood", "fastapa"] in lines
    assert ["constant-velocity", "motion", "model", "fastapa"] in lines
    assert ["intensity", "feature", "channel", "fastapa"] in lines
    tracking = ParticleFilter("random-walk", "gaussian", 60, allocation="rising")
    for _ in range(3):
        tracking.add([0, 0], sd=1)
    assert tracking.step([[0, 0]] * 3).counts.tolist() == [10, 20, 30]


@pytest.mark.parametrize(("name", "rival"), [("twin", "acme-one"), ("equal", "fastapa")])
def test_two_plugins_of_one_name_are_an_error_that_names_both_packages(install, name, rival):
    install("acme-one", rule_source("twin"))
    install("acme-two", rule_source(name))
    with pytest.raises(ValueError, match=f"both register the allocation rule '{name}'") as caught:
        resolve(Rule, name)
    assert rival in str(caught.value) and "acme-two" in str(caught.value)
    result = fastapa("plugins")
    assert (result.exit_code, result.stderr) == (1, f"Error: {caught.value}\n")


def test_kinds_may_share_a_name(install):
    install("acme-rules", rule_source("oscillator"))
    assert (registered(Rule)["oscillator"].package, registered(Motion)["oscillator"].package) == (
        "acme-rules",
        "fastapa",
    )


@pytest.mark.parametrize("source", BROKEN.values(), ids=BROKEN)
def test_a_broken_package_is_named_and_the_rest_work(install, source):
    install("acme-good", rule_source("rising"))
    install("acme-broken", source)
    result = fastapa("plugins")
    assert result.exit_code == 0
    assert result.stderr.startswith("Warning: skipped a broken plugin of the package acme-broken: ")
    assert result.stderr.count("\n") == 1
    assert {"rising", "equal"} <= set(registered(Rule))
    assert "acme-broken" not in result.stdout


def test_a_wrong_name_or_kind_is_explained():
    with pytest.raises(ValueError, match=r"no allocation rule named 'equl' is installed; choose from .*equal"):
        resolve(Rule, "equl")
    with pytest.raises(TypeError, match=r"must be a name or a fastapa\.plugin\.Rule"):
        resolve(Rule, resolve(Motion, "random-walk"))


COMPILED = """
import json, sys
from numba.core import event
from fastapa import ParticleFilter

with event.install_recorder("numba:compile") as recorder:
    tracking = ParticleFilter("random-walk", "gaussian", 60, allocation=sys.argv[1])
    tracking.add([0, 0], sd=1)
    tracking.run([[[0, 0]]] * 3)
modules = {each.data["dispatcher"].py_func.__module__.partition(".")[0] for _, each in recorder.buffer}
print(json.dumps(sorted(modules - {"numba"})))
"""


def test_a_jitted_plugin_is_compiled_once_and_the_core_not_again(install, tmp_path):
    install("acme-rules", rule_source("rising"))

    def compiled(rule):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return json.loads(subprocess.check_output([sys.executable, "-c", COMPILED, rule], env=environment))

    compiled("equal")
    assert compiled("rising") == ["acme_rules"]
    assert compiled("rising") == []


def test_compare_takes_an_installed_rule_with_settings(install):
    install("acme-rules", rule_source("rising"))
    result = fastapa("compare", "rising", "rising:first=1e9", "--scene", "burst", "--seeds", "2", "--only")
    rows = {cells[5]: cells[7] for cells in map(str.split, result.stdout.splitlines()[2:])}
    assert list(rows) == ["equal", "rising", "rising:first=1e9"]
    assert rows["equal"] == rows["rising:first=1e9"] != rows["rising"]


def test_compare_stops_a_rule_that_writes_out_of_bounds(install):
    install("acme-rules", rule_source("rising", slip=1))
    result = fastapa("compare", "rising")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: rising: share reads or writes out of bounds")
