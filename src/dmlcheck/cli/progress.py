"""The progress bar, on stderr and only for a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from dmlcheck.cli.streams import is_terminal
from dmlcheck.text import clip, plain

_DELAY = 0.7  # Seconds. Quick work shows no bar, and does not pay for the import.


class ProgressBar(ExitStack):
    """Called with a step and how much of it is done. It draws nothing before `show`."""

    def __init__(self, model: str) -> None:
        super().__init__()
        self._draw: Callable[[], None] = lambda: None
        self.start(model)

    def start(self, model: str, position: str = "") -> None:
        """Moves on to another model. `position` is such as "2 of 5"."""
        self._model = plain(clip(model, 30)) + (f" ({position})" if position else "")
        self("reading", 0, 0)

    def __call__(self, step: str, done: int, total: int) -> None:
        self._state = step, done, total
        self._draw()

    def show(self) -> None:
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        from dmlcheck.report.terminal import open_console

        label, count = (TextColumn(f"{{task.fields[{name}]}}", markup=False) for name in ("label", "count"))
        console = open_console(stderr=True)
        bar = Progress(label, BarColumn(), count, TimeElapsedColumn(), console=console, transient=True)
        task = bar.add_task("", total=None, label="", count="")

        def draw() -> None:
            step, done, total = self._state
            label, count = f"{self._model}: {plain(step)}", f"{done}/{total}" if total > 1 else ""
            # Rich stops the clock of a task that has reached its total, and another step may follow.
            bar.update(task, label=label, count=count, completed=done, total=total + 0.01)

        draw()
        self._draw = draw
        self.enter_context(bar)


@contextmanager
def progress_bar(model: str, *, quiet: bool) -> Iterator[ProgressBar]:
    with ProgressBar(model) as bar:
        timer = threading.Timer(_DELAY, bar.show)
        try:
            if not quiet and is_terminal(sys.stderr):
                timer.start()
            yield bar
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()
