"""What the workflow adds to Snakemake's planning and scheduling.

Snakemake has no hook for most of it, and calls `onstart` neither in a module nor under --no-hooks. So two
of its classes make way for subclasses, which override only public methods. pyproject.toml bounds its version.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import snakemake.workflow
from snakemake.dag import DAG
from snakemake.exceptions import WorkflowError
from snakemake.logging import logger
from snakemake.scheduling.job_scheduler import JobScheduler

from qarena.errors import QarenaError
from qarena.workflow.replaced import Replaced
from qarena.workflow.retries import progress_in
from qarena.workflow.steps import Step
from qarena.workflow.touch import keep_results

_DEFAULT_RATE = 100, 1


@dataclass
class _Experiment:
    root: Path
    check: Callable[[], None]
    prepare: Callable[[list[Any]], None]
    has_other_reason: Callable[[Any], bool]

    def own(self, jobs: Iterable[Any]) -> list[Any]:
        """Those that make its results. A workflow that has this one as a module has others."""
        return [job for job in jobs if job.output and Path(job.output[0]).is_relative_to(self.root)]


_experiments: dict[Path, _Experiment] = {}


def supervise(
    root: Path,
    *,
    check: Callable[[], None],
    prepare: Callable[[list[Any]], None],
    has_other_reason: Callable[[Any], bool],
) -> None:
    """Take charge of the jobs that write under `root`.

    Before the first starts, `check` may refuse them, and `prepare` is given them. `has_other_reason` says
    whether a job whose results seem current must run all the same.
    """
    _experiments[root] = _Experiment(root, check, prepare, has_other_reason)
    vars(snakemake.workflow).update(DAG=_Dag, JobScheduler=_Scheduler)


def _own(jobs: Iterable[Any]) -> Iterator[tuple[_Experiment, Any]]:
    jobs = list(jobs)
    return ((experiment, job) for experiment in _experiments.values() for job in experiment.own(jobs))


class _Dag(DAG):
    async def check_incomplete(self) -> None:
        """Results are judged by what they say they were made from, and not by Snakemake's own records."""
        self.forced_by_user = {
            job
            for job in self.jobs
            if job.rule in self.forcerules or self.forcefiles.intersection(job.output)
        }
        changed: set[str] = set()
        for experiment, job in _own(self.jobs if self.workflow.is_main_process else ()):
            if job.group is not None:
                raise WorkflowError(
                    f"--groups: the rule {job.rule.name} cannot be in a group, since each of its jobs has "
                    "its own partition, time limit and retries; leave the option out"
                )
            if not (step := Step.of(job)).is_stamped or not any(map(Path.exists, step.outputs)):
                continue
            with mock.patch.dict(os.environ):  # the user's modules may set what they read
                is_current = step.is_current() and not experiment.has_other_reason(job)
            if not is_current:
                self.forcefiles.update(job.output)
                changed.update(step.changed_reads())
            else:  # it may have finished after Snakemake was killed
                for file in await self.workflow.persistence.incomplete(job):
                    self.workflow.persistence.cleanup_metadata(file)
        if changed:
            logger.warning(f"What your code read has changed: {', '.join(sorted(changed))}")
        await super().check_incomplete()


class _Scheduler(JobScheduler):
    job_rate_limiter: Any

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._replaced: dict[Any, Replaced] = {}
        self._progress: dict[Any, int] = {}
        # Under any limit, each finished job starts one more timer that wakes the scheduler every second.
        if (limit := self.job_rate_limiter) and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE:
            self.job_rate_limiter = None

    def schedule(self) -> bool:
        for experiment in _experiments.values() if self.workflow.is_main_process and not self.dryrun else ():
            if jobs := experiment.own(self.workflow.dag.needrun_jobs()):
                try:
                    self._start(experiment, jobs)
                except QarenaError as error:
                    self.get_executor(jobs[0]).shutdown()
                    raise WorkflowError(str(error)) from None
        return super().schedule()

    def run(self, jobs: list[Any], executor: Any = None) -> None:
        """Snakemake deletes a job's outputs when it starts, and also when it cannot be submitted."""
        for job in jobs:
            if replaced := self._replaced.pop(job, None):  # a retry resumes
                replaced.keep(Step.of(job), afresh=job in self.workflow.dag.forced_by_user)
        super().run(jobs, executor)

    def error_callback(self, job: Any) -> None:
        """An attempt that got further uses up no retry, so that a long job ends under a short time limit."""
        if job in self._progress:
            before, self._progress[job] = self._progress[job], progress_in(job.params.progress)
            if self._progress[job] > before:
                job.attempt -= 1
        super().error_callback(job)

    def _start(self, experiment: _Experiment, jobs: list[Any]) -> None:
        steps = list(map(Step.of, jobs))
        if self.touch:
            notices = keep_results(steps, experiment.root)
        else:
            with mock.patch.dict(os.environ):
                experiment.check()
            experiment.prepare(jobs)
            replaced = Replaced(experiment.root)
            notices = replaced.notices(steps)
            self._replaced |= dict.fromkeys(jobs, replaced)
            retried = (job for job in jobs if job.restart_times or not self.workflow.local_exec)
            self._progress |= {job: 0 for job in retried if job.params.get("progress")}
        for notice in notices:
            logger.warning(notice)
