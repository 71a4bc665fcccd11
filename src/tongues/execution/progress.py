"""Progress bars on standard error, drawn only on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from tongues.errors import TonguesError

if TYPE_CHECKING:
    from rich.progress import Progress


class Bar:
    def __init__(self, progress: Progress | None = None, description: str = "") -> None:
        self._progress, self._skipped = progress, 0
        self._total: int | None = None
        if progress:
            self._task = progress.add_task(description, total=None, rate="")

    def set_total(self, total: int | None) -> None:
        self._total = total
        if self._progress and total is not None:
            self._progress.update(self._task, total=total - self._skipped)

    def skip(self) -> None:
        """An item took no work, so it must not count towards the rate."""
        self._skipped += 1
        self.set_total(self._total)

    def advance(self) -> None:
        if self._progress:
            speed = self._progress.tasks[0].speed
            self._progress.update(self._task, advance=1, rate=f"{speed:,.1f}/s" if speed else "")


@contextmanager
def counted(description: str, count: Callable[[], int | None]) -> Iterator[Bar]:
    """`count` runs aside, since an archive may take long to list."""
    if not sys.stderr.isatty():
        yield Bar()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[rate]}"),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
    )
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as drawn:
        bar = Bar(drawn, description)

        def find_total() -> None:
            # The work itself will meet the error, and report it.
            with suppress(TonguesError):
                bar.set_total(count())

        threading.Thread(target=find_total, daemon=True).start()
        yield bar


def tracked[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    with counted(description, lambda: len(items) if isinstance(items, list) else total) as bar:
        for item in items:
            yield item
            bar.advance()
