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
@click.argument("second", metavar="[MODEL]", required=False)
@flags.flag("--model", "MODEL", "Find the failing node in this model, and show its findings.")
@flags.flag("--ort", "VERSION", "The onnxruntime that printed the error. Default: read from the log.")
def explain(subject: str, second: str | None, model: str | None, ort: str | None) -> None:
    """Explain an error, a rule or an operator.

    SUBJECT is one of:

    \b
      a log file, or - for standard input   error.txt
      an error code                         80070057, -2147024809, E_INVALIDARG
      a fault that leaves no log            slow, "wrong output"
      a rule                                matmul-rank
      an operator                           ConvTranspose
    """
    from dmlcheck.analysis.releases import parse_version
    from dmlcheck.commands.explain import summary
    from dmlcheck.commands.explain.explanation import explain_code, explain_log, explain_symptom
    from dmlcheck.commands.explain.knowledge import find_symptom, parse_code
    from dmlcheck.commands.explain.parse import read_file, read_log

    subject, model = _subject_and_model(subject, second, model)
    if ort is not None:
        parse_version(ort)  # Refuses what is no version.
    is_file = subject == "-" or _is_readable_path(subject)
    if not is_file and (code := parse_code(subject)):  # Nothing needs to be searched, which saves time.
        streams.print_lines(summary.lines(explain_code(code, model, ort)))
        return
    log = read_file(_read(subject), subject) if is_file else read_log(subject)
    may_be_path = PATH_LIKE.search(subject) or os.path.isdir(subject)  # noqa: PTH112
    is_understood = log.errors or log.warnings
    if log.only_code:
        explanation = explain_code(log.only_code, model, ort)
    elif not (is_file or is_understood or may_be_path) and (symptom := find_symptom(subject)):
        explanation = explain_symptom(symptom, model, ort)
    elif is_file or (" " in subject.strip() and (is_understood or not may_be_path)):
        if not is_file and not is_understood:  # Windows hides the suffix of "error log.txt".
            streams.warn(f"there is no file '{clip(subject)}', so these words were read as an error message")
        explanation = explain_log(log, model, ort)
    else:
        _explain_topic(subject.strip(), model, ort)
        return
    streams.print_lines(summary.lines(explanation))


def _subject_and_model(subject: str, second: str | None, model: str | None) -> tuple[str, str | None]:
    if second and not PATH_LIKE.search(second) and not _is_readable_path(second):
        subject, second = f"{subject} {second}", None  # Two words without quotes, as in: wrong output
    if second and model and second != model:
        raise UsageError(f"two models were given, {second} and {model}; pass one")
    model = second or model
    return os.path.expanduser(subject), model and os.path.expanduser(model)  # noqa: PTH111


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


def _explain_topic(name: str, model: str | None, ort: str | None) -> None:
    if re.fullmatch(r"-?\d+|0[xX]\w*|\d[0-9A-Fa-f]+", name):
        raise UsageError(f"{name} is not an error code, such as 80070057, 0x887A0005 or -2147024809")
    from dmlcheck.commands.explain import knowledge, topics

    if found := topics.find_topics(name):
        if model is not None:
            command = f"dmlcheck {shell_word(model)}"
            raise UsageError(f"--model needs a log or an error code; to check the model, run `{command}`")
        if ort is not None:
            raise UsageError(f"--ort needs a log or an error code; {name} is described for all releases")
        streams.print_lines(topics.lines(found))
    elif os.path.isdir(name):  # noqa: PTH112
        command = f"dmlcheck doctor --app {shell_word(name)}"
        raise UsageError(f"{name} is a folder; pass a log file in it, or run `{command}`")
    elif PATH_LIKE.search(name):
        raise UsageError(f"no such file: {name}")
    else:
        codes = (code.name for code in knowledge.codes().values())
        symptoms = (name for name, message in knowledge.messages().items() if message.asked_as)
        names = [*topics.topic_names(), *codes, *symptoms]
        raise unknown("file, code, rule or operator", name, names, otherwise="see `dmlcheck explain --help`")
