"""One worker process of A3C."""

import contextlib
import copy
import signal
from dataclasses import dataclass
from multiprocessing.connection import Connection

import numpy as np
import torch

from qarena.agents.actor_critic import MaskedActorCritic, backpropagate, chosen
from qarena.agents.encoder import WithMask
from qarena.agents.learner import configure_torch
from qarena.agents.ledger import Ledger
from qarena.agents.search import Search
from qarena.config.agents import A3CSettings
from qarena.tasks.task import Evaluation, Task

Step = tuple[Evaluation, tuple[int, float] | None]
"""An evaluation, with the length and the reward of the episode if it ended there."""


@dataclass
class Assignment:
    task: Task
    settings: A3CSettings
    environments: int
    gamma: float
    seed: int
    device: str
    shared: MaskedActorCritic
    """With its optimiser's moments, in shared memory."""


class Outbox(Ledger):
    """A worker's ledger only collects steps. The run's own ledger counts them."""

    def __init__(self) -> None:
        super().__init__(0.0, steps=None, episodes=None)
        self.pending: list[Step] = []

    def record(self, evaluation: Evaluation) -> None:
        self.pending.append((evaluation, None))

    def end_episode(self, evaluation: Evaluation, steps: int, reward: float) -> None:
        self.pending[-1] = (evaluation, (steps, reward))


class Worker:
    def __init__(self, assignment: Assignment) -> None:
        configure_torch()
        torch.manual_seed(assignment.seed)
        self.assignment = assignment
        self.outbox = Outbox()
        self.search = Search(assignment.task, self.outbox, seed=assignment.seed)
        self.envs = [
            WithMask(self.search.make_env(observation="cells")) for _ in range(assignment.environments)
        ]
        self.observations = self._tensor([env.reset()[0] for env in self.envs])
        self.local = copy.deepcopy(assignment.shared).to(assignment.device)
        self._weights = list(zip(self.local.parameters(), assignment.shared.parameters(), strict=True))

    def explore(self) -> list[Step]:
        """Copy the shared weights, take a few steps with them, and leave their gradient in the copy."""
        settings = self.assignment.settings
        seen, taken, outcomes = [], [], []
        with torch.no_grad():
            for local, shared in self._weights:
                local.copy_(shared)
            for _ in range(settings.rollout_steps):
                seen.append(self.observations)
                taken.append(self.local(self.observations)[0])
                outcomes.append(self._step(taken[-1].tolist()))
            last_values = self.local.predict_values(self.observations).flatten()
        rewards, ended = self._tensor(outcomes).unbind(dim=2)
        returns = discounted_returns(rewards, ended, last_values, self.assignment.gamma).flatten()
        logs, values = self.local.log_probabilities_and_values(torch.cat(seen))
        advantages = returns - values.detach().flatten()
        backpropagate(
            self.local, chosen(logs, torch.cat(taken)) * advantages, logs, values, returns, settings
        )
        steps, self.outbox.pending = self.outbox.pending, []
        return steps

    def update(self) -> None:
        """Apply the gradient to the shared network, with no lock."""
        for local, shared in self._weights:
            shared.grad = None if local.grad is None else local.grad.cpu()
        self.assignment.shared.optimizer.step()

    def _step(self, actions: list[int]) -> list[tuple[float, bool]]:
        observations, outcomes = [], []
        for env, action in zip(self.envs, actions, strict=True):
            observation, reward, ended, _, _ = env.step(action)
            observations.append(env.reset()[0] if ended else observation)
            outcomes.append((float(reward), ended))
        self.observations = self._tensor(observations)
        return outcomes

    def _tensor(self, values: list) -> torch.Tensor:
        return torch.as_tensor(np.array(values, dtype=np.float32), device=self.assignment.device)


def discounted_returns(
    rewards: torch.Tensor, ended: torch.Tensor, last: torch.Tensor, gamma: float
) -> torch.Tensor:
    """The return from each step (a row) of each environment, with the value `last` after the final row."""
    returns = torch.empty_like(rewards)
    for step in reversed(range(len(rewards))):
        returns[step] = last = rewards[step] + gamma * (1 - ended[step]) * last
    return returns


def work(assignment: Assignment, run: Connection, inherited: list[Connection]) -> None:
    """Explore and update until the run's end of the pipe closes, as it does even when the run is killed."""
    for connection in inherited:
        connection.close()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        signal.signal(
            number, signal.SIG_IGN
        )  # a scheduler signals every process; the run saves, then ends us
    worker = Worker(assignment)
    with contextlib.suppress(EOFError, ConnectionError):
        worker.search.curriculum.restore(run.recv())
        while True:
            run.send(worker.explore())
            worker.search.curriculum.restore(run.recv())  # the steps were within the budget
            worker.update()
