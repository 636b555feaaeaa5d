"""One bar for a whole workflow, in place of Snakemake's record of each job, which stays in its log file."""

import logging
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from qarena.runs.progress import QUIET_JOBS
from qarena.workflow.jobs import PROGRESS_BAR

LINE_SECONDS = 30.0
"""Between two lines, where there is no terminal."""

_OF_JOBS = ("job_info", "job_started", "job_finished", "progress", "resources_info", "run_info", "shellcmd")


class TimeLeft:
    """A job counts as the mean time of its rule's finished jobs, or until there is one, of all."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.planned: Counter[str] = Counter()
        self.finished: Counter[str] = Counter()
        self.running: dict[int, tuple[str, float]] = {}
        self._spent: dict[str, float] = {}
        self._began: float | None = None

    def start(self, job: int, rule: str) -> None:
        self.running[job] = rule, self._clock()
        self._began = self._clock() if self._began is None else self._began

    def finish(self, job: int) -> None:
        if job in self.running:
            rule, started = self.running.pop(job)
            self._spent[rule] = self._spent.get(rule, 0.0) + self._clock() - started
            self.finished[rule] += 1

    def estimate(self) -> tuple[float, float | None]:
        """The share of the work that is done, and the seconds left once a job has finished."""
        now, spent = self._clock(), sum(self._spent.values())
        if not spent or not self.finished or self._began is None:
            return 0.0, None
        finished, running = self.finished.copy(), list(self.running.values())  # another thread draws the bar
        usual = spent / finished.total()
        means = {rule: self._spent[rule] / count for rule, count in finished.items()}
        waiting = self.planned - finished - Counter(rule for rule, _ in running)
        left = sum(count * means.get(rule, usual) for rule, count in waiting.items())
        for rule, started in running:
            spent += now - started
            left += max(means.get(rule, usual) - (now - started), (now - started) / 4)
        return spent / (spent + left), (now - self._began) * left / spent


class WorkflowBar(logging.Handler):
    """Draws the bar, and passes warnings and errors on as the `usual` handler would have shown them."""

    def __init__(self, usual: logging.Handler) -> None:
        super().__init__()
        self._usual, self._time = usual, TimeLeft()
        self._console = Console(stderr=True)
        self._bar: Live | None = None
        self._line_due = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        event, facts = getattr(record, "event", None), vars(record)
        if event == "run_info":
            self._begin(facts["stats"])
        elif event == "job_info":
            self._time.start(facts["jobid"], facts["rule_name"])
        elif event == "job_finished":
            self._time.finish(facts["job_id"])
            self._note_progress()
        elif event == "job_error":
            self._time.running.pop(facts["jobid"], None)
        if event not in _OF_JOBS and (record.levelno >= logging.WARNING or not self._time.planned):
            self._console.print(Text(self._usual.format(record)), soft_wrap=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
        super().close()

    def _status(self) -> tuple[float, str]:
        share, seconds = self._time.estimate()
        left = f", about {timedelta(seconds=round(seconds))} left" if seconds else ""
        return share, f"{share:.0%}, {self._time.finished.total()} of {self._time.planned.total()} jobs{left}"

    def _begin(self, stats: Mapping[str, int]) -> None:
        if self._time.planned:  # Snakemake lists them again when it ends
            return
        self._time.planned.update({rule: count for rule, count in stats.items() if rule != "total"})
        if not sys.stderr.isatty():
            self._note_progress()
            return
        self._bar = Live(console=self._console, get_renderable=self._drawing, refresh_per_second=1)
        self._bar.start()

    def _drawing(self) -> Table:
        share, text = self._status()
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(total=1, completed=share, width=30), text)
        return row

    def _note_progress(self) -> None:
        is_last = self._time.finished == self._time.planned
        if self._bar is not None and is_last:
            self._bar.stop()
        elif self._bar is None and (is_last or time.monotonic() >= self._line_due):
            self._line_due = time.monotonic() + LINE_SECONDS
            print(self._status()[1], file=sys.stderr, flush=True)


def show_bar(snakemake_logger: logging.Logger) -> None:
    """Put the bar in the place of Snakemake's terminal output, if `qarena run` asked for it."""
    # The variable is removed, so that the Snakemake within a cluster's job prints as usual.
    if os.environ.pop(PROGRESS_BAR, None):
        for handler in [found for found in snakemake_logger.handlers if found.name == "DefaultStreamHandler"]:
            snakemake_logger.removeHandler(handler)
            snakemake_logger.addHandler(WorkflowBar(handler))
            os.environ[QUIET_JOBS] = "1"
