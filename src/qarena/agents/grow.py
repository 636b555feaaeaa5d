"""`grow`, the control that follows gradients. `qarena.growth` has the method."""

from typing import Any

from qarena.agents.base import Agent
from qarena.agents.search import Search
from qarena.circuits.circuit import Circuit
from qarena.config.agents import GrowSettings
from qarena.growth.export import circuit_of
from qarena.growth.grow import Grower
from qarena.growth.space import Ansatz, GrowthSpace


class GrowAgent(Agent):
    """`grow`: beam searches over the moves of the steepest gradients. Each circuit optimised is a step."""

    plays_episodes = False
    settings_class = GrowSettings

    def __init__(self, search: Search, settings: GrowSettings, space: GrowthSpace | None = None) -> None:
        super().__init__(search, settings)
        self.grower = Grower(space or GrowthSpace(search.task), settings, search.seed)

    def advance(self) -> None:
        budget, task = self.search.ledger, self.search.task
        budget.require_budget()
        ansatz = self.grower.step()
        budget.steps += 1
        # The export only adds gates, so most circuits need none to be ruled out.
        if budget.is_best(ansatz.error, task.circuit(ansatz.gates).size):
            circuit = self._export(ansatz)
            is_allowed = len(circuit) <= self.grower.max_gates or budget.best is None
            if is_allowed and budget.is_best(ansatz.error, circuit.size):
                self._keep(ansatz, circuit)
        if budget.best and budget.steps % task.max_gates == 0:
            budget.end_episode(budget.best, task.max_gates, 0.0)

    def schedule(self) -> None:
        return None

    def state(self) -> dict[str, Any]:
        return self.grower.state()

    def restore(self, state: dict[str, Any]) -> None:
        self.grower.restore(state)

    def _export(self, ansatz: Ansatz) -> Circuit:
        return circuit_of(self.grower.space, ansatz)

    def _keep(self, ansatz: Ansatz, circuit: Circuit) -> None:
        self.search.ledger.offer(self.search.task.score(circuit))
