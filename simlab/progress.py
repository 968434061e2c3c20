"""Progress on standard error: a bar on a terminal, and an occasional line in a log or notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 10

Advance = Callable[[int], None]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int, done: int = 0, unit: str = "trials") -> Iterator[Advance]:
    """Gives a function to call with each amount of work that is finished."""
    if not sys.stderr.isatty():
        yield _Lines(title, total, done, unit).advance
        return

    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn(f"{{task.completed:,}} of {total:,} {unit}"),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as display:
        task = display.add_task(title, total=total, completed=done)
        yield lambda amount: display.advance(task, amount)


class _Lines:
    def __init__(self, title: str, total: int, done: int, unit: str) -> None:
        self.title, self.total, self.unit = title, total, unit
        self.done = self.done_at_start = done
        self.started = self.printed = time.monotonic()

    def advance(self, amount: int) -> None:
        self.done += amount
        now = time.monotonic()
        if amount and self.done < self.total and now - self.printed >= _SECONDS_BETWEEN_LINES:
            self.printed = now
            rate = (self.done - self.done_at_start) / (now - self.started)
            left = timedelta(seconds=round((self.total - self.done) / rate))
            note(f"{self.title}: {self.done:,} of {self.total:,} {self.unit}, {left} left")
