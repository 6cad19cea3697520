"""`dmlcheck explain`: a rule, an operator, an error code or a log."""

import os
import re
import stat
import sys
from pathlib import Path

import click

from dmlcheck.cli import flags, streams
from dmlcheck.errors import UsageError, unknown
from dmlcheck.files import MODEL_SUFFIXES
from dmlcheck.text import clip, shell_word

PATH_LIKE = re.compile(r"[\\/]|\.\w+$")


class TakesNegativeCodes(click.Command):
    """A command whose argument may be a negative number."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # The space keeps click from reading -2147024809 as a row of short options.
        return super().parse_args(ctx, [f" {arg}" if re.fullmatch(r"-\d+", arg) else arg for arg in args])


@click.command(cls=TakesNegativeCodes)
@click.argument("subject")
@flags.flag("--model", "MODEL", "Find the failing node in this model, and show its findings.")
def explain(subject: str, model: str | None) -> None:
    """Explain an error, a rule or an operator.

    SUBJECT is one of:

    \b
      a log file, or - for standard input   error.txt
      an error code                         80070057, -2147024809, E_INVALIDARG
      a rule                                matmul-rank
      an operator                           ConvTranspose
    """
    from dmlcheck.commands.explain import summary
    from dmlcheck.commands.explain.decoding import decode
    from dmlcheck.commands.explain.explanation import explain_code, explain_log
    from dmlcheck.commands.explain.hresults import parse_code
    from dmlcheck.commands.explain.parse import read_log

    subject = os.path.expanduser(subject)  # noqa: PTH111
    is_file = subject == "-" or _is_readable_path(subject)
    text = decode(_read(subject), subject) if is_file else subject
    if code := parse_code(text):
        streams.print_lines(summary.lines(explain_code(code, model)))
        return
    log = read_log(text)
    may_be_path = PATH_LIKE.search(subject) or os.path.isdir(subject)  # noqa: PTH112
    if is_file or (" " in subject.strip() and (log.errors or not may_be_path)):
        if not is_file and not log.errors:  # Windows hides the suffix of "error log.txt".
            streams.warn(f"there is no file '{clip(subject)}', so these words were read as an error message")
        streams.print_lines(summary.lines(explain_log(log, model)))
    else:
        _explain_topic(subject.strip(), model)


def _is_readable_path(subject: str) -> bool:
    try:
        return not stat.S_ISDIR(Path(subject).stat().st_mode)  # A named pipe is a log too.
    except PermissionError:
        return True  # Reading it will say so.
    except (OSError, ValueError):  # A whole message is no valid file name.
        return False


def _read(name: str) -> bytes:
    if name == "-":
        if sys.stdin.isatty():
            end = "Ctrl+Z and Enter" if os.name == "nt" else "Ctrl+D"
            click.echo(f"Paste the error, then press {end} on a new line.", err=True)
        return sys.stdin.buffer.read()
    if name.lower().endswith((*MODEL_SUFFIXES, ".ort")):
        command = f"dmlcheck {shell_word(name)}"
        raise UsageError(f"{name} is a model, not a log; check it with `{command}`, or pass it as --model")
    try:
        return Path(name).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from error


def _explain_topic(name: str, model: str | None) -> None:
    if re.fullmatch(r"-?\d+|0[xX]\w*|\d[0-9A-Fa-f]+", name):
        raise UsageError(f"{name} is not an error code, such as 80070057, 0x887A0005 or -2147024809")
    from dmlcheck.commands.explain import hresults, topics

    if found := topics.find_topics(name):
        if model is not None:
            command = f"dmlcheck {shell_word(model)}"
            raise UsageError(f"--model needs a log or an error code; to check the model, run `{command}`")
        streams.print_lines(topics.lines(found))
    elif os.path.isdir(name):  # noqa: PTH112
        command = f"dmlcheck doctor --app {shell_word(name)}"
        raise UsageError(f"{name} is a folder; pass a log file in it, or run `{command}`")
    elif PATH_LIKE.search(name):
        raise UsageError(f"no such file: {name}")
    else:
        raise unknown("file, code, rule or operator", name, [*topics.topic_names(), *hresults.NAMES])
