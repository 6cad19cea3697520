"""The `dmlcheck` command: finds the subcommand, and imports only that one."""

import importlib

import click

from dmlcheck import __version__
from dmlcheck.errors import DmlcheckError, ProviderUnavailable

COMMANDS = ("check", "explain", "doctor", "fix")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"dmlcheck.cli.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*COMMANDS, "-h", "--help", "--version"):
            args = ["check", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except DmlcheckError as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(3 if isinstance(error, ProviderUnavailable) else 2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dmlcheck")
def main() -> None:
    """Find the ONNX node that breaks on DirectML, why, and what to do about it."""
