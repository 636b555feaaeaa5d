"""One worker process of A3C."""

import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
import torch

from qarena.agents.actor_critic import MaskedActorCritic, backpropagate_advantages
from qarena.agents.budget import Budget
from qarena.agents.learner import configure_torch, network_options
from qarena.agents.networks.adam import ADAMS, shared_step
from qarena.agents.networks.tables import share_rows
from qarena.agents.rollouts import Rollout
from qarena.agents.search import Search
from qarena.agents.vec_env import MaskedVecEnv
from qarena.config.agents import A3CSettings
from qarena.tasks.task import Evaluation, Task

Step = tuple[Evaluation, float, tuple[int, float, list[int]] | None]
"""An evaluation, the simulations since the last, and an ended episode's length, reward and actions."""


class Report(NamedTuple):
    steps: list[Step]
    losses: dict[str, float]
    cpu_seconds: float
    """Since the last report."""
    other_steps: int
    """Those that a user's reward or observation has spent since then."""
    offered: list[Evaluation]
    """The circuits that it met."""


class Assignment(NamedTuple):
    task: Task
    settings: A3CSettings
    environments: int
    gamma: float
    seed: int
    device: str
    shared: Any
    """The network with its optimiser's moments, in memory that all workers share, on their device."""


class Outbox(Budget):
    """A worker's budget only collects steps. The run's own budget counts them."""

    keeps_actions = True

    def __init__(self) -> None:
        super().__init__(0.0, steps=None, episodes=None)
        self.pending: list[Step] = []
        self.offered: list[Evaluation] = []

    def is_best(self, error: float, size: Any) -> bool:
        return True  # only the run can tell, so every circuit is recorded

    def offer(self, evaluation: Evaluation) -> None:
        self.offered.append(evaluation)

    def record(self, evaluation: Evaluation) -> None:
        self.pending.append((evaluation, self.simulations, None))
        self.simulations = 0

    def end_episode(
        self, evaluation: Evaluation, steps: int, reward: float, actions: Sequence[int] = ()
    ) -> None:
        self.pending[-1] = (*self.pending[-1][:2], (steps, reward, list(actions)))


def make_network(task: Task, settings: A3CSettings, device: str) -> Any:
    """The actor and the critic, with their optimiser."""
    envs = MaskedVecEnv(Search(task, Outbox(), seed=0), 1)
    options: dict[str, Any] = network_options(task, settings) | {"optimizer_class": ADAMS[settings.adam]}
    network = MaskedActorCritic(
        envs.observation_space, envs.action_space, lambda _: settings.learning_rate, **options
    )
    return network.to(device)


class Worker:
    def __init__(self, assignment: Assignment) -> None:
        configure_torch()
        torch.manual_seed(assignment.seed)
        np.random.seed(assignment.seed)
        self.assignment = assignment
        self.outbox = Outbox()
        self.search = Search(assignment.task, self.outbox, seed=assignment.seed)
        self.envs = MaskedVecEnv(self.search, assignment.environments)
        self.observations: Any = self.envs.reset()
        self.local = make_network(assignment.task, assignment.settings, assignment.device)
        self.losses: dict[str, float] = {}
        self._weights = list(zip(self.local.parameters(), assignment.shared.parameters(), strict=True))
        for local, shared in self._weights:
            share_rows(local, shared)

    def explore(self) -> list[Step]:
        """Copy the shared weights, take a few steps with them, and leave their gradient in the copy."""
        settings, rows = self.assignment.settings, []
        with torch.no_grad():
            for local, shared in self._weights:
                local.copy_(shared)
            for _ in range(settings.rollout_steps):
                rows.append(self._step())
            last_values = self.local.predict_values(self._tensor(self.observations)).cpu().numpy()
        seen, taken, values, rewards, ended = map(np.array, zip(*rows, strict=True))
        returns = discounted_returns(rewards, ended, last_values.ravel(), self.assignment.gamma).ravel()
        parts: Any = np.concatenate(seen), taken.ravel(), returns - values.ravel(), returns
        if not self.local.trains_on_arrays:
            parts = map(self._tensor, parts)
        self.losses = backpropagate_advantages(self.local, Rollout(*parts), settings).figures()
        steps, self.outbox.pending = self.outbox.pending, []
        return steps

    def update(self) -> None:
        """Apply the gradient to the shared network, with no lock."""
        for local, shared in self._weights:
            shared.grad = local.grad
        if self.local.trains_on_arrays:
            self.assignment.shared.optimizer.step()
        else:
            shared_step(self.assignment.shared.optimizer)

    def _step(self) -> tuple[np.ndarray, ...]:
        """The observations, the actions and the values there, the rewards, and which episodes have ended."""
        seen = self.observations
        actions, values = (part.cpu().numpy() for part in self.local(self._tensor(seen))[:2])
        self.observations, rewards, ended, _ = self.envs.step(actions)
        return seen, actions, values, rewards, ended

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(self.assignment.device)


def discounted_returns(rewards: np.ndarray, ended: np.ndarray, last: np.ndarray, gamma: float) -> np.ndarray:
    """The return from each step (a row) of each environment, with the value `last` after the final row."""
    returns = np.empty_like(rewards)
    for step in reversed(range(len(rewards))):
        returns[step] = last = rewards[step] + gamma * ~ended[step] * last
    return returns


def work(assignment: Assignment, run: Connection) -> None:
    """Explore and update without end. The run answers each message with the state of its curriculum."""
    worker = Worker(assignment)
    run.send("ready")
    worker.search.curriculum.restore(run.recv())
    reported, outbox = time.process_time(), worker.outbox
    while True:
        with worker.search.meter.listening():
            steps, since, reported = worker.explore(), reported, time.process_time()
        run.send(Report(steps, worker.losses, reported - since, outbox.steps, outbox.offered))
        outbox.steps, outbox.offered = 0, []
        worker.search.curriculum.restore(run.recv())  # the steps were within the budget
        worker.update()
