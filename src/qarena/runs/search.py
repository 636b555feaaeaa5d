"""One circuit search, from its settings to its files."""

import contextlib
import importlib
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from qarena.agents.base import Agent
from qarena.agents.ledger import BudgetSpent, Ledger
from qarena.agents.search import Search
from qarena.config.agents import AGENTS, agent_path
from qarena.config.run import RunSettings
from qarena.errors import InputError
from qarena.runs.checkpointer import Checkpointer
from qarena.runs.records import write_records
from qarena.tasks.loading import assemble, load_problem
from qarena.tasks.task import Task

CHECKPOINT_NAME = "checkpoint.npz"
REPORT_SECONDS = 0.25

_logger = logging.getLogger(__name__)


def load_task(run: RunSettings, hamiltonian_file: str | Path | None = None) -> Task:
    problem = load_problem(run.task_settings, run.seed, hamiltonian_file=hamiltonian_file)
    noise = run.noise_settings or run.noise
    return assemble(problem, run.task_settings, noise=noise, environment=run.environment, seed=run.seed)


def make_agent(name: str, search: Search, settings: dict[str, Any]) -> Agent:
    module, class_name = agent_path(name)
    agent_class = getattr(importlib.import_module(module), class_name)
    if not (isinstance(agent_class, type) and issubclass(agent_class, Agent)):
        raise InputError(f"agent {name!r} must be a subclass of qarena.agents.Agent")
    settings_class = AGENTS[name].settings if name in AGENTS else agent_class.settings_class
    return agent_class(search, settings_class.parse(settings, where=f"agent_settings.{name}"))


def run_search(
    run: RunSettings,
    task: Task,
    folder: Path,
    *,
    device: str = "auto",
    checkpoint_seconds: float = 300,
    report: Callable[[Ledger], None] = lambda ledger: None,
) -> Ledger:
    """Spend the budget and write the records to `folder`, resuming from a checkpoint there."""
    ledger = Ledger(task.threshold, steps=run.steps, episodes=run.episodes)
    if (empty := task.evaluate([])).error <= task.threshold:
        ledger.best, ledger.first_success = empty, 0
    search = Search(task, ledger, seed=run.seed, device=device)
    key = run.config_hash + run.code_hash
    checkpointer = Checkpointer(folder / CHECKPOINT_NAME, config_hash=key, interval=checkpoint_seconds)

    with checkpointer, contextlib.closing(make_agent(run.agent, search, run.agent_settings)) as agent:

        def state() -> dict[str, Any] | None:
            saved = agent.state()
            return None if saved is None else {"search": search.state(), "agent": saved}

        _logger.info("%s on %s, seed %d, on the device %s", run.agent, run.task, run.seed, search.used_device)
        ledger.start_clock()
        if (saved := checkpointer.load()) is not None:
            search.restore(saved["search"])
            agent.restore(saved["agent"])
            _logger.info("resumed at step %d", ledger.steps)
        reported = 0.0
        with threadpool_limits(1), contextlib.suppress(BudgetSpent):
            while ledger.progress < 1:
                steps = ledger.steps
                agent.advance()
                if ledger.steps == steps:
                    raise InputError(
                        f"agent {run.agent!r} took no step in `advance`, so its run would never end"
                    )
                checkpointer.poll(state)
                if time.monotonic() > reported + REPORT_SECONDS:
                    report(ledger)
                    reported = time.monotonic()
        write_records(run, search, folder)
    checkpointer.discard()
    report(ledger)
    return ledger
