"""The progress bar, on stderr and only for a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dmlcheck.cli.streams import is_terminal
from dmlcheck.text import clip, plain


@contextmanager
def progress_bar(model: str, *, quiet: bool) -> Iterator[Callable[[str, int, int], None] | None]:
    if quiet or not is_terminal(sys.stderr):
        yield None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from dmlcheck.report.terminal import open_console

    label = TextColumn("{task.fields[model]}: {task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    console = open_console(stderr=True)
    try:
        with Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task("reading", total=None, model=plain(clip(model, 30)))
            yield lambda step, done, total: bar.update(
                task, description=plain(step), completed=done, total=total or None
            )
    finally:
        console.show_cursor()  # Ctrl-C can come after rich hides it, and before the bar is up.
