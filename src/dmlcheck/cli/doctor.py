"""`dmlcheck doctor`: this machine, an application's folder, or the rules themselves."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from dmlcheck.cli import flags, streams
from dmlcheck.errors import UsageError
from dmlcheck.options import Options


@click.command()
@flags.flag("--app", "DIR", "Check the DLLs in an application's folder, on any OS.", type=flags.user_path)
@click.option("--selftest", is_flag=True, help="Test the rules on the device instead.")
@flags.choice("--provider", ("auto", "dml", "webgpu"), "The execution provider that must work.")
@flags.ADAPTER
@flags.flag("--device-id", "N", "The adapter, by its number.", type=int)
@flags.flag("--python", "EXE", "The interpreter whose onnxruntime to check.", type=os.path.expanduser)
@flags.RUNTIME
@click.pass_context
def doctor(ctx: click.Context, /, app: Path | None, selftest: bool, **device_flags: Any) -> None:
    """Check the installation: runtime, adapters and DirectML.dll.

    Exits 1 for a problem or a prediction that did not hold, and 3 if the provider cannot be used
    or the selftest decided nothing.
    """
    given = {name: value for name, value in device_flags.items() if value is not None}
    if app and (selftest or given):
        raise UsageError("--app only reads files, so it takes no other flag")
    options = Options(**given)
    ctx.exit(_selftest(options) if selftest else _checkup(app, options))


def _checkup(app: Path | None, options: Options) -> int:
    if app:
        from dmlcheck.commands.doctor.application import check_application

        checkup = check_application(app)
    else:
        from dmlcheck.commands.doctor.machine import check_machine

        checkup = check_machine(options)
    streams.print_lines(checkup.lines())
    return 3 if options.names_provider and not checkup.device_works else min(checkup.count("problem"), 1)


def _selftest(options: Options) -> int:
    from dmlcheck.commands.doctor.scorecard import format_scorecard
    from dmlcheck.commands.doctor.selftest import selftest

    if streams.is_terminal(sys.stderr):
        click.echo("Running two small models for each rule...", err=True)
    results = selftest(options)
    click.echo("\n\n".join(map(format_scorecard, results)))
    outcomes = [result.outcomes for result in results if result.provider == "dml"]
    if any(each["refuted"] for each in outcomes):
        return 1
    return 0 if all(each["held"] for each in outcomes) else 3
