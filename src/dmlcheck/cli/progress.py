"""The progress bar, on stderr and only for a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from dmlcheck.cli.streams import is_terminal
from dmlcheck.text import clip, plain

Callback = Callable[[str, int, int], None]


@contextmanager
def progress_bar(model: str, *, quiet: bool) -> Iterator[Callback | None]:
    """The bar appears at the first call, so a run that reports no progress never waits for rich to load."""
    if quiet or not is_terminal(sys.stderr):
        yield None
        return
    with ExitStack() as stack:
        move: Callback | None = None

        def advance(label: str, done: int, total: int) -> None:
            nonlocal move
            move = move or stack.enter_context(_bar())
            move(plain(f"{clip(model, 30)}: {label}"), done, total)

        yield advance


@contextmanager
def _bar() -> Iterator[Callback]:
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from dmlcheck.report.terminal import open_console

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    console = open_console(stderr=True)
    with ExitStack() as stack:
        stack.callback(console.show_cursor)  # Ctrl-C can come after rich hides it, and before the bar is up.
        bar = stack.enter_context(Progress(*columns, console=console, transient=True))
        task = bar.add_task("", total=None)
        yield lambda label, done, total: bar.update(
            task, description=label, completed=done, total=total or None
        )
