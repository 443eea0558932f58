import pytest
from click.testing import CliRunner

from fastapa.cli.main import main


def test_a_rule_stands_beside_the_built_in_ones():
    result = CliRunner().invoke(main, ["compare", "ess:alpha=0.9, decay=0.5", "--scene", "calm", "--seeds", "1"])
    rules = {line.split("|")[3].strip() for line in result.stdout.splitlines()[2:]}
    assert rules >= {"equal", "variance", "surprise", "ess", "neyman", "kld", "ess:alpha=0.9, decay=0.5"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing"], "no allocation rule named 'nothing'"),
        (["ess:alpha"], "write a rule's settings as in"),
        (["ess:alpha=high"], "write a rule's settings as in"),
        (["ess:beta=1"], "unexpected keyword argument 'beta'"),
        (["ess:alpha=2"], "alpha must be from 0 to 1"),
        (["--scene", "storm"], "choose from calm, mixed, burst"),
        (["--most-saving", "3"], "power of 2"),
        (["--particles", "1"], "--particles"),
    ],
)
def test_bad_arguments_get_one_line(arguments, message):
    result = CliRunner().invoke(main, ["compare", *arguments])
    assert result.exit_code and message in result.stderr and result.stderr.count("\n") == 1
