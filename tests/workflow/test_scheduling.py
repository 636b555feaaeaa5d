import os
from types import SimpleNamespace

import pytest

from qarena.config.llm import ModelSettings
from qarena.workflow import scheduling
from qarena.workflow.scheduling import retry_while_progressing, wake_once


class Job:
    def __init__(self, **params):
        self.params, self.attempt = params, 1


def test_only_an_attempt_that_saved_nothing_uses_up_a_retry(tmp_path):
    checkpoint = tmp_path / "checkpoint.npz"
    checkpoint.touch()
    jobs = Job(progress=[checkpoint]), Job()

    def retry(job):
        job.attempt += 1

    scheduler = SimpleNamespace(_handle_error=retry)
    retry_while_progressing(
        SimpleNamespace(scheduler=scheduler, dag=SimpleNamespace(needrun_jobs=lambda: jobs))
    )
    history = []
    for saved_at in (None, 1, 2, 3, None):
        if saved_at:
            os.utime(checkpoint, (saved_at, saved_at))
        for job in jobs:
            scheduler._handle_error(job)
        history.append([job.attempt for job in jobs])
    assert history == [[2, 2], [2, 3], [2, 4], [2, 5], [3, 6]]


def test_the_scheduler_gets_a_new_timer_only_when_the_last_has_rung(monkeypatch):
    clock, started = SimpleNamespace(monotonic=lambda: now), []
    monkeypatch.setattr(scheduling, "time", clock)
    scheduler = SimpleNamespace(_schedule_reevalutation=lambda delay: started.append((now, delay)))
    wake_once(scheduler)
    for now in (5, 5.2, 5.9, 6, 6.5, 9):  # noqa: B007
        scheduler._schedule_reevalutation(1)
    assert started == [(5, 1), (6, 1), (9, 1)]


@pytest.mark.parametrize(
    ("host", "is_local"),
    [
        ("localhost", True),
        ("127.0.0.1", True),
        ("[::1]", True),
        ("node7", False),
        ("localhost.invalid", False),
    ],
)
def test_an_address_that_means_the_asking_machine_is_known(host, is_local):
    model = ModelSettings(source="endpoint", model="m", base_url=f"http://{host}:8000/v1")
    assert model.is_on_this_machine == is_local
