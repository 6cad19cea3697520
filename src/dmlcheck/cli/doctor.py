"""`dmlcheck doctor`: this machine, an application's folder, or the rules themselves."""

import os
import sys
from pathlib import Path

import click

from dmlcheck.cli import flags
from dmlcheck.cli.streams import is_terminal
from dmlcheck.errors import UsageError
from dmlcheck.options import Options


@click.command()
@flags.flag(
    "--app",
    "DIR",
    "Check the DLLs in an application's folder instead. Works on any OS.",
    type=flags.user_path,
)
@click.option("--selftest", is_flag=True, help="Try every rule on the device instead.")
@flags.choice("--provider", ("auto", "dml", "webgpu"), "A named one must work.")
@flags.flag("--device-id", "N", "The adapter to use.", type=int)
@flags.flag("--python", "EXE", "The interpreter whose onnxruntime to check.", type=os.path.expanduser)
@click.pass_context
def doctor(
    ctx: click.Context,
    app: Path | None,
    selftest: bool,
    provider: str | None,
    device_id: int | None,
    python: str | None,
) -> None:
    """Check the installation: runtime, adapters and DirectML.dll.

    Exits 1 for a problem or a prediction that did not hold, and 3 if the provider cannot be used.
    """
    if app is None:
        options = Options(provider=provider or "auto", device_id=device_id, python=python)
        ctx.exit(_selftest(options) if selftest else _machine(options))
    if selftest or provider or python or device_id is not None:
        raise UsageError("--app only reads files, so it goes with no other flag")
    ctx.exit(_application(app))


def _application(folder: Path) -> int:
    from dmlcheck.commands.doctor.application import check_application
    from dmlcheck.commands.doctor.checkup import format_checks, has_problem

    checks = check_application(folder)
    click.echo(format_checks(checks))
    return int(has_problem(checks))


def _machine(options: Options) -> int:
    from dmlcheck.commands.doctor.checkup import format_checks, has_problem
    from dmlcheck.commands.doctor.machine import examine

    checks, device_works = examine(options)
    click.echo(format_checks(checks))
    return 3 if options.provider != "auto" and not device_works else int(has_problem(checks))


def _selftest(options: Options) -> int:
    from dmlcheck.commands.doctor.scorecard import format_scorecard, refuted
    from dmlcheck.commands.doctor.selftest import selftest

    if is_terminal(sys.stderr):
        click.echo("Running two small models for each rule...", err=True)
    result = selftest(options)
    click.echo(format_scorecard(result))
    return int(bool(refuted(result)))
