"""`grow`, the control that follows gradients. `qarena.growth` has the method."""

from typing import Any

from qarena.agents.base import Agent
from qarena.agents.budget import Budget
from qarena.agents.front import Front
from qarena.agents.grow_jobs import Jobs
from qarena.agents.search import Search
from qarena.circuits.circuit import Circuit
from qarena.config.agents import GrowSettings
from qarena.growth.export import circuit_of
from qarena.growth.grow import Grower
from qarena.growth.space import Ansatz, GrowthSpace
from qarena.simulation import meter
from qarena.tasks.task import Evaluation

_WORTH_SCORING = 0.01
"""Under noise, the share by which a circuit's estimated error must beat the earlier ones'."""


class GrowAgent(Agent):
    """`grow`: beam searches over the moves of the steepest gradients. Each circuit optimised is a step."""

    plays_episodes = False
    settings_class = GrowSettings

    def __init__(self, search: Search, settings: GrowSettings, space: GrowthSpace | None = None) -> None:
        super().__init__(search, settings)
        if space is None:
            space = GrowthSpace(search.task)
            space.refits = search.task.settings.is_refitted and space.offset == 0
            if search.task.is_noisy:
                space.count_noise()
        self.grower = Grower(space, settings, search.seed)
        self._estimates: Front[None] = Front()
        self._jobs = Jobs(self, jobs) if (jobs := settings.jobs or 1) > 1 else None

    def advance(self) -> None:
        budget, episode = self.search.ledger, self.search.task.max_gates
        budget.require_budget()
        found, simulations = self._jobs.step(budget) if self._jobs else self.step(budget)
        budget.steps += 1
        budget.simulations += simulations
        if found is not None:
            budget.offer(found)
        if budget.best and budget.steps % episode == 0:
            budget.end_episode(budget.best, episode, 0.0)

    def step(self, budget: Budget) -> tuple[Evaluation | None, int]:
        """Optimise the next circuit. Returns it if the budget may keep it, and its simulations."""
        with meter.Meter(budget) as spent:
            ansatz = self.grower.step()
        with meter.free():  # the search never sees this score
            return self._for_the_record(budget, ansatz), spent.simulations

    def _for_the_record(self, budget: Budget, ansatz: Ansatz) -> Evaluation | None:
        space = self.grower.space
        if space.is_noisy:
            size = space.measure(ansatz.gates)
            is_near = ansatz.error <= space.task.threshold and budget.would_keep(
                ansatz.error, space.size_of(ansatz.gates)
            )
            if not is_near and not self._estimates.admits(size, ansatz.error * (1 + _WORTH_SCORING)):
                return None
            if self._estimates.admits(size, ansatz.error):
                self._estimates.add(size, ansatz.error, None)
        # The export only adds gates, so most circuits need none to be ruled out.
        elif not budget.would_keep(ansatz.error, space.size_of(ansatz.gates)):
            return None
        circuit = self._export(ansatz)
        if len(circuit) > self.grower.max_gates and budget.best is not None:
            return None
        return self._scored(ansatz, circuit)

    def schedule(self) -> None:
        return None

    def state(self) -> dict[str, Any]:
        return self._jobs.state() if self._jobs else self.own_state()

    def restore(self, state: dict[str, Any]) -> None:
        (self._jobs.restore if self._jobs else self.restore_own)(state)

    def own_state(self) -> dict[str, Any]:
        """Of this process's search."""
        return self.grower.state() | {"estimates": [self._estimates.sizes[:], self._estimates.errors[:]]}

    def restore_own(self, state: dict[str, Any]) -> None:
        self.grower.restore(state)
        for size, error in zip(*state.get("estimates", ()), strict=True):
            self._estimates.add(size, error, None)

    def close(self) -> None:
        if self._jobs:
            self._jobs.close()

    def _export(self, ansatz: Ansatz) -> Circuit:
        return circuit_of(self.grower.space, ansatz)

    def _scored(self, ansatz: Ansatz, circuit: Circuit) -> Evaluation:
        task = self.search.task
        return task.score(circuit) if task.is_noisy else task.measured(circuit, ansatz.error)
