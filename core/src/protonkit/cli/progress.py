"""A job's progress: a bar on a terminal, and a line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from protonkit.host.failures import printable
from protonkit.kit.values import duration

LINE_SECONDS = 5

Draw = Callable[[int, int | None, str], None]
"""Takes how many are done, how many there are, and words to put beside them."""


class Display:
    def __init__(self, title: str, draw: Draw | None) -> None:
        self._title = title
        self._draw = draw
        self._started = self._printed = time.monotonic()
        self._first: tuple[float, int] | None = None
        self._done = 0

    def waiting(self) -> None:
        self._show(0, None, "waiting for another process that is on it", now=True)

    def update(self, done: int, total: int) -> None:
        moment = time.monotonic()
        if self._first is None or done < self._done:  # A job may resume, or start a second pass.
            self._first = moment, done
        self._done = done
        since, at_first = self._first
        words = f"{done:,}/{total:,}"
        if done > at_first and moment > since:
            rate = (done - at_first) / (moment - since)
            words += f", {rate:,.0f}/s, {duration(max(0, total - done) / rate)} left"
        self._show(done, total, words, now=moment > self._printed + LINE_SECONDS)

    def summary(self) -> str:
        count = f"{self._done:,} done" if self._done else "up to date"
        return f"{self._title}: {count} ({time.monotonic() - self._started:.1f} s)"

    def _show(self, done: int, total: int | None, words: str, now: bool) -> None:
        if self._draw:
            self._draw(done, total, words)
        elif now:
            self._printed = time.monotonic()
            print(f"{self._title}: {words}", flush=True)


@contextmanager
def shown(title: str) -> Iterator[Display]:
    title = printable(title)
    with _bar(title) if sys.stdout.isatty() else nullcontext() as draw:
        display = Display(title, draw)
        yield display
    print(display.summary(), flush=True)


@contextmanager
def _bar(title: str) -> Iterator[Draw]:
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=16),
        TextColumn("{task.fields[words]}", "dim", markup=False),
    )
    with Progress(*columns, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(title, total=None, words="")
        yield lambda done, total, words: bar.update(task, completed=done, total=total, words=words)
