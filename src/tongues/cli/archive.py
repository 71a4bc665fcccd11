"""What the commands over many recordings share: progress, printing as results come, and totals."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from tongues.cli.output import print_table, printable
from tongues.execution.progress import counted

if TYPE_CHECKING:
    from tongues.batch.entries import Entry
    from tongues.batch.run import Done, Run
    from tongues.decide.results import TrackResult


_SUMMARY_FROM = 20


def start_worker(scheduler: str | None) -> None:
    """Before anything heavy is imported here."""
    from tongues.execution.workers import start_worker_early

    if scheduler is None:
        start_worker_early("tongues.batch.run")


class Totals:
    def __init__(self) -> None:
        self.files = self.resumed = self.failed = 0
        self.seconds: dict[str, float] = {}
        self.tracks: Counter[str] = Counter()

    def add(self, result: TrackResult) -> None:
        self.failed += bool(result.error)
        for name, seconds in result.portions().items():
            self.seconds[name] = self.seconds.get(name, 0) + seconds
            self.tracks[name] += 1


def work_through[R: TrackResult](
    run: Run[R],
    description: str,
    show: Callable[[R], None] | None,
    on_done: Callable[[Entry, list[R], bool], None] = lambda *_: None,
) -> Totals:
    """`show` gets the new results, and `on_done` each recording's, with whether it was resumed."""
    totals = Totals()
    with counted(description, lambda: sum(1 for _ in run.entries())) as bar:

        def note(done: Done[R], *, is_resumed: bool = True) -> None:
            totals.files += 1
            totals.resumed += is_resumed
            bar.skip() if is_resumed else bar.advance()
            for result in done[1]:
                totals.add(result)
                if show and not is_resumed:
                    show(result)
            on_done(*done, is_resumed)

        with closing(run.recordings(note)) as recordings:
            for done in recordings:
                note(done, is_resumed=False)
    return totals


def print_totals[R: TrackResult](run: Run[R], totals: Totals, heading: str) -> None:
    """On standard error, which leaves the results alone in a pipe."""
    said = [f"{totals.files:,} file{'s' * (totals.files != 1)}"]
    said += [f"{totals.resumed:,} of them done before"] * bool(totals.resumed)
    said += [f"{totals.failed:,} failed"] * bool(totals.failed)
    passed = ", ".join(f"{kind} {count:,}" for kind, count in run.passed_over.most_common())
    if is_large := run.out or totals.files >= _SUMMARY_FROM:
        rows = [
            {heading: name, "Tracks": f"{totals.tracks[name]:,}", "Hours": f"{seconds / 3600:,.3f}"}
            for name, seconds in sorted(totals.seconds.items(), key=lambda item: -item[1])
        ]
        print(file=sys.stderr)
        print_table(rows, numbers=("Tracks", "Hours"), file=sys.stderr)
        where = f" The results are in {run.out}." if run.out else ""
        print(printable(f"{', '.join(said)}.{where}"), file=sys.stderr)
    if passed and (is_large or run.passed_over.keys() != {"other files"}):
        print(f"Passed over: {passed}.", file=sys.stderr)
