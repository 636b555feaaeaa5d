"""What the workflow adds to Snakemake's scheduling. Snakemake has no hooks for it, so methods are wrapped."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from qarena.storage.aside import keep_aside
from qarena.workflow.steps import Step

RUN_RULES = ("train", "chemistry_train")
"""Each fills a folder of its own."""
_MODEL_RULES = ("llm_ask_endpoint", "llm_ask_local", "llm_finetune", "llm_grade")


def rerun_outdated(has_other_reason: Callable[[Any], bool]) -> None:
    """Make Snakemake treat results that would not be made so today as it treats incomplete ones."""
    from snakemake.dag import DAG

    check_incomplete = DAG.check_incomplete

    async def check(dag: Any) -> None:
        await check_incomplete(dag)
        for job in dag.jobs if dag.workflow.is_main_process else ():
            has_results = any(Path(file).exists() for file in job.output)
            if has_results and (not Step.of(job).is_current() or has_other_reason(job)):
                dag.forcefiles.update(job.output)

    DAG.check_incomplete = check


def keep_replaced(jobs: Iterable[Any], root: Path) -> str | None:
    """Move aside the finished runs that `jobs` would delete, and say so."""
    results = [paths for job in jobs if (paths := list(_finished_work(job)))]
    if not results:
        return None
    aside = keep_aside((path for paths in results for path in paths), root)
    for file in (root / "config.yaml", root / "provenance.json"):
        if file.exists():
            shutil.copy2(file, aside)
    return f"{len(results)} finished results are to be made again. The earlier ones are kept in {aside}"


def _finished_work(job: Any) -> Iterator[Path]:
    if job.rule.name in (*RUN_RULES, *_MODEL_RULES) and (first := Path(job.output[0])).exists():
        # A checkpoint stays, since a larger budget goes on from it.
        yield from (
            (path for path in first.parent.glob("[!.]*") if path.name != "checkpoint.npz")
            if job.rule.name in RUN_RULES
            else [first]
        )


def wake_once(scheduler: Any) -> None:
    """Keep one timer at a time to wake the scheduler.

    Snakemake starts another with each finished job, and each repeats every second until the end.
    """
    start_timer, due = scheduler._schedule_reevalutation, 0.0

    def start(delay: float) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + delay
            start_timer(delay)

    scheduler._schedule_reevalutation = start


def retry_while_progressing(workflow: Any) -> None:
    """Let an attempt that saved progress use up no retry, so that a long job ends under a short time limit.

    A rule names the files that hold its progress in the param `progress`.
    """
    saved = {job: _progress(job) for job in workflow.dag.needrun_jobs()}
    handle_error = workflow.scheduler._handle_error

    def handle(job: Any, **options: Any) -> None:
        if job in saved and (now := _progress(job)) - saved[job]:
            saved[job] = now
            job.attempt -= 1
        handle_error(job, **options)

    workflow.scheduler._handle_error = handle


def _progress(job: Any) -> set[tuple[Path, int]]:
    files = map(Path, job.params.get("progress", ()))
    return {(file, file.stat().st_mtime_ns) for file in files if file.exists()}
