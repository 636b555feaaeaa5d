"""`a3c` (Mnih et al. 2016): worker processes update one shared network, and wait for no other."""

import sys
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

import numpy as np
import torch

from qarena.agents.a3c_worker import Assignment, Report, make_network, work
from qarena.agents.base import Agent
from qarena.agents.learner import check_memory, configure_torch, environment_count
from qarena.agents.search import Search
from qarena.config.agents import A3CSettings
from qarena.errors import QarenaError


class A3CAgent(Agent):
    """This process keeps the budget, the records and the curriculum. The workers do the rest."""

    settings_class = A3CSettings
    settings: A3CSettings

    def __init__(self, search: Search, settings: A3CSettings) -> None:
        super().__init__(search, settings)
        configure_torch()
        self.environments = environment_count(search, settings.environments, workers=settings.workers)
        check_memory(search, settings, self.environments)
        torch.manual_seed(search.seed)
        self.network = make_network(search.task, settings, search.device)
        """Shared with the workers, on their device."""
        # Forking saves each worker seconds of imports, but neither CUDA nor macOS survives it.
        can_fork = sys.platform == "linux" and search.device == "cpu" and not torch.cuda.is_initialized()
        self.start_method = "fork" if can_fork else "spawn"
        self.workers: dict[Connection, BaseProcess] = {}

    def advance(self) -> None:
        if not self.workers:
            self._start_workers()
        for connection in wait(list(self.workers)):
            assert isinstance(connection, Connection)
            try:
                self._record(connection.recv())
                connection.send(self.search.curriculum.state())
            except (EOFError, ConnectionError):
                raise QarenaError("an A3C worker ended early; it may have run out of memory") from None

    def schedule(self) -> Any:
        return self.environments

    def state(self) -> dict[str, Any]:
        """Episodes under way in the workers are not saved."""
        return {"network": self.network.state_dict(), "optimiser": self.network.optimizer.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.network.optimizer.load_state_dict(state["optimiser"])

    def policy_state(self) -> dict[str, Any]:
        return self.network.state_dict()

    def load_policy_state(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state)

    def action_chances(self, observations: np.ndarray) -> np.ndarray:
        return self.network.action_chances(observations)

    def close(self) -> None:
        for connection, process in self.workers.items():
            process.kill()
            process.join()
            connection.close()
        self.workers.clear()

    def _record(self, report: Report) -> None:
        budget = self.search.ledger
        budget.add_cpu_seconds(report.cpu_seconds)
        self.search.scalars |= report.losses
        for evaluation, episode in report.steps:
            budget.require_budget()
            budget.record(evaluation)
            self.search.curriculum.update(evaluation.measured_error, ended=episode is not None)
            if episode is not None:
                budget.end_episode(evaluation, *episode)

    def _start_workers(self) -> None:
        search, settings = self.search, self.settings
        self._share_network()
        context: Any = torch.multiprocessing.get_context(self.start_method)
        gamma = settings.gamma or search.task.gamma
        for seed in search.rng.integers(2**31, size=settings.workers).tolist():
            ours, theirs = context.Pipe()
            assignment = Assignment(
                search.task, settings, self.environments, gamma, seed, search.device, self.network
            )
            inherited = [*self.workers, ours] if self.start_method == "fork" else []
            process = context.Process(target=work, args=(assignment, theirs, inherited), daemon=True)
            process.start()
            self.workers[ours] = process
            theirs.close()
            ours.send(search.curriculum.state())

    def _share_network(self) -> None:
        self.network.share_memory()
        for weight in self.network.parameters():
            # Adam would make its moments at its first step, in each worker's own memory.
            for tensor in self.network.optimizer.moments(weight).values():
                tensor.share_memory_()
