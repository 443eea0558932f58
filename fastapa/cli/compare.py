"""`fastapa compare`."""

import ast

import click

lazy from fastapa.plugin import Rule
lazy from fastapa.plugin.registry import factory_of, registered, resolve
lazy from fastapa.testing import PluginFault, check_plugin, compare_rules, score_table
lazy from fastapa.testing.scenes import NAMES


def _rule(text: str) -> Rule:
    """Make the rule that NAME or NAME:KEY=VALUE,... stands for."""
    name, _, given = text.partition(":")
    factory = factory_of(Rule, name)
    try:
        pairs = [setting.split("=") for setting in given.split(",") if setting]
        settings = {key.strip(): ast.literal_eval(value.strip()) for key, value in pairs}
    except ValueError, SyntaxError:
        raise ValueError(f"{text}: write a rule's settings as in ess:alpha=0.5,decay=0.9") from None
    try:
        return resolve(Rule, factory(**settings))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{text}: {error}") from error


@click.command("compare")
@click.argument("rules", nargs=-1, metavar="[RULE]...")
@click.option(
    "--scene", "scenes", multiple=True, metavar="NAME", help="calm, mixed or burst; repeatable. [default: all]"
)
@click.option(
    "--particles",
    multiple=True,
    default=[64],
    type=click.IntRange(8, 4096),
    metavar="N",
    help="Particles for each target; repeatable. [default: 64]",
)
@click.option("--seeds", default=16, type=click.IntRange(1, 10_000), metavar="N", help="Runs of a scene. [default: 16]")
@click.option(
    "--most-saving",
    default=32,
    type=click.IntRange(2, 1024),
    metavar="N",
    help="Try an equal split with up to N times the particles; a power of 2. [default: 32]",
)
@click.option("--only", is_flag=True, help="Leave out the built-in rules, but for the equal split.")
@click.option("--workers", default=1, type=click.IntRange(1), metavar="N", help="Local processes. [default: 1]")
@click.option("--cluster", metavar="ADDRESS", help="Use the Dask cluster with this scheduler, not local processes.")
def command(
    rules: tuple[str, ...],
    scenes: tuple[str, ...],
    particles: tuple[int, ...],
    seeds: int,
    most_saving: int,
    only: bool,
    workers: int,
    cluster: str | None,
) -> None:
    """Compare allocation rules with the built-in ones, on simulated scenes.

    A RULE is a name from `fastapa plugins`, perhaps with settings: ess:alpha=0.9,decay=0.5. With none, every
    installed rule takes part. The last column is how many particles an equal split needs to lose as few targets.
    """
    if unknown := [scene for scene in scenes if scene not in NAMES]:
        raise ValueError(f"there is no scene {unknown[0]!r}; choose from {', '.join(NAMES)}")
    built_in = [name for name, entry in registered(Rule).items() if entry.package == "fastapa"]
    chosen = {text: _rule(text) for text in [*([] if only else built_in), *(rules or registered(Rule))]}
    for text, rule in chosen.items():
        if text.partition(":")[0] not in built_in:  # A write out of bounds would crash the run, or spoil it unseen.
            try:
                check_plugin(rule)
            except PluginFault as fault:
                raise ValueError(f"{text}: {fault}") from fault
    scores = compare_rules(
        chosen, scenes or NAMES, particles, seeds, most_saving=most_saving, workers=workers, cluster=cluster
    )
    click.echo(score_table(scores))
