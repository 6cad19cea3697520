"""The `dmlcheck` command: imports only the subcommand that runs, and turns every failure into one line."""

import importlib
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from click.exceptions import Exit

from dmlcheck._version import __version__
from dmlcheck.cli import streams
from dmlcheck.errors import DmlcheckError, ProviderUnavailable, describe_bug, unknown

COMMANDS = ("check", "explain", "doctor", "fix", "compare")  # Each is a module beside this one.
EXAMPLES = """\b
Examples:
  dmlcheck model.onnx                  check a model
  dmlcheck --static models             check a folder without running it
  dmlcheck model.onnx -o report.html   write a report for a browser
  dmlcheck explain 80070057            say what an error code means
  dmlcheck fix model.onnx -o new.onnx  rewrite a model for DirectML
  dmlcheck compare a.onnx b.onnx       say whether two models agree
  dmlcheck check --help                list the flags of a check
"""


class Commands(click.Group):
    """The subcommands. Arguments that name none of them go to `check`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"dmlcheck.cli.{cmd_name}"), cmd_name)
        return command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        streams.tolerate_any_text()
        _clean_up_when_terminated()
        # `check` expands the globs that name models. click would also expand those that name nodes.
        return super().main(*args, **{**kwargs, "windows_expand_args": False})

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _no_traceback():
            if args and args[0] not in (*COMMANDS, "-h", "--help", "--version"):
                _refuse_misspelt_command(args[0])
                args = ["check", *args]
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _no_traceback():
            return super().invoke(ctx)


class Terminated(KeyboardInterrupt):
    """A signal that asks us to end, as from a cancelled CI job. It unwinds as Ctrl-C does."""

    def __init__(self, number: int) -> None:
        self.exit_code = 128 + number


def _clean_up_when_terminated() -> None:
    def terminate(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # A second one must not cut the clean-up short.
        raise Terminated(number)

    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:  # nohup has asked to ignore SIGHUP.
            signal.signal(number, terminate)


def _refuse_misspelt_command(word: str) -> None:
    if word.isalpha() and not os.path.lexists(word):
        from difflib import get_close_matches

        if get_close_matches(word.lower(), COMMANDS):
            raise unknown("command", word, COMMANDS)


@contextmanager
def _no_traceback() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            if sys.stdout:
                sys.stdout.flush()  # Here a full disk can still be reported.
    except (Exit, click.ClickException):
        raise
    except Terminated as terminated:
        streams.complain("terminated")
        raise Exit(terminated.exit_code) from None
    except (KeyboardInterrupt, click.Abort):
        streams.complain("interrupted")
        raise Exit(130) from None
    except DmlcheckError as error:
        streams.complain(str(error))
        raise Exit(3 if isinstance(error, ProviderUnavailable) else 2) from None
    except OSError as error:
        streams.abandon_stdout()
        if not streams.is_closed_pipe(error):
            streams.complain(f"{error.filename or 'input or output failed'}: {error.strerror or error}")
        raise Exit(2) from None
    except Exception as error:
        streams.complain(describe_bug(error))
        raise Exit(2) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]}, epilog=EXAMPLES)
@click.version_option(__version__, prog_name="dmlcheck")
def main() -> None:
    """Find which node of an ONNX model fails on DirectML, why it fails, and how to fix it."""
