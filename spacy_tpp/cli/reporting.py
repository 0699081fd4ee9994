"""Warnings, errors and progress bars on stderr."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import wraps

import typer
from rich import progress
from rich.console import Console

from ..errors import TppError
from ..export.terminal import escape_control_characters
from ..jobs.messages import redirect_warnings


def print_message(message: str, level: str | None = None) -> None:
    """Print one line on stderr, escaping the control characters of file names and document text."""
    prefix = f"{level}: " if level else ""
    print(prefix + escape_control_characters(message), file=sys.stderr, flush=True)


def handle_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` to print each warning, and a `TppError`, as one line without a traceback."""

    @wraps(command)
    def run_command(**options: object) -> None:
        try:
            with redirect_warnings(lambda message: print_message(message, "warning")):
                command(**options)
        except TppError as error:
            print_message(str(error), "error")
            raise typer.Exit(1) from None

    return run_command


def create_progress_bar(
    description: str, total: int | None = None, *, show_count: bool = False
) -> progress.Progress:
    """Return a transient progress bar with one task, which is visible only on a terminal.

    Args:
        description: The text before the bar.
        total: The number of steps. Without it the bar pulses.
        show_count: Whether to show the number of completed steps even without `total`.
    """
    console = Console(file=sys.stderr)
    columns: list[str | progress.ProgressColumn]
    columns = [description, progress.BarColumn(), progress.TimeElapsedColumn()]
    if total:
        columns += [progress.MofNCompleteColumn(), progress.TimeRemainingColumn()]
    elif show_count:
        columns.append("{task.completed:,}")
    bar = progress.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=sys.stderr.isatty(),
        disable=not (sys.stderr.isatty() and console.is_interactive),
    )
    bar.add_task(description, total=total)
    return bar


def track_progress[T](steps: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    """Yield `steps` under a progress bar, which is hidden while the caller prints to stdout."""
    is_same_terminal = sys.stdout.isatty() and sys.stderr.isatty()
    with create_progress_bar(
        description, None if total == 1 else total, show_count=total is None
    ) as bar:
        for step in steps:
            bar.advance(bar.task_ids[0])
            if is_same_terminal:
                bar.live.stop()
            yield step
            if is_same_terminal and not bar.disable:
                bar.start()
