"""The command's entry point, where every failure that a user can mend becomes one line.

Subcommand modules import Numba and the like lazily, so that `--help` is quick.
"""

import warnings
from importlib import import_module
from typing import Any

import click

COMMANDS = ("demo", "track", "filter", "saliency", "learn", "plugins", "compare")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"fastapa.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
                return super().invoke(ctx)
        except click.UsageError as error:
            error.ctx = None  # Without it, click prints no usage text above the error.
            raise
        except BrokenPipeError:
            raise  # Click ends quietly.
        except (ValueError, OSError, MemoryError) as error:
            raise click.ClickException(" ".join(str(error).splitlines()) or type(error).__name__) from error


@click.group(cls=_Commands, name="fastapa", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fastapa")
def main() -> None:
    """Track objects in video, filter measurements, and find what stands out in images."""
