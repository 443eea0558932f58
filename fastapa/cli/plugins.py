"""`fastapa plugins`."""

import click

lazy from fastapa.plugin.registry import HOOKS, registered


@click.command("plugins")
def command() -> None:
    """List the installed plugins, each with its kind and package."""
    for kind in HOOKS:
        for name, entry in sorted(registered(kind).items()):
            click.echo(f"{name:<22} {kind.noun:<16} {entry.package}")
