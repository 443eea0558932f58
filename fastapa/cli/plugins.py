"""`fastapa plugins`."""

import click


@click.command("plugins")
def command() -> None:
    """List the installed plugins, each with its kind and package."""
    from fastapa.plugin.registry import HOOKS, registered

    for kind in HOOKS:
        for name, entry in sorted(registered(kind).items()):
            click.echo(f"{name:<22} {kind.noun:<16} {entry.package}")
