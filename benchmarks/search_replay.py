"""Can a learner build `anneal`'s published circuits? Each is replayed gate by gate in their environment:
as it is stored, and in other orders of the gates that share no qubit.
"""

import random

import pandas as pd

from qarena import qasm
from qarena.analysis.search.published import read_study
from qarena.circuits.circuit import Circuit, Gate
from qarena.config.studies import REFERENCE_STUDY
from qarena.envs.circuit_search import CircuitSearchEnv

ORDERS = 200


def succeeds(env: CircuitSearchEnv, gates: list[Gate]) -> bool:
    env.reset()
    for gate in gates:
        *_, ended, _, info = env.step(env.episodes.actions.first_of[gate])
        if ended:
            break
    return info["success"]


def reordered(gates: list[Gate], rng: random.Random) -> list[Gate]:
    """The same circuit, by drawing each next gate from those that no earlier one blocks."""
    left, order = gates.copy(), []
    while left:
        free, blocked = [], set()
        for index, gate in enumerate(left):
            qubits = set(gate.qubits)
            free += [index] * blocked.isdisjoint(qubits)
            blocked |= qubits
        order.append(left.pop(rng.choice(free)))
    return order


study = read_study(REFERENCE_STUDY)
runs = study.runs.query("agent == 'anneal' and noise == 'none' and success")
rows = []
for run in runs.merge(study.circuits).itertuples():
    env, rng = CircuitSearchEnv(run.task, seed=run.seed), random.Random(0)
    gates = [Gate(*row) for row in Circuit.from_qiskit(qasm.loads(run.qasm)).gates.tolist()]
    share = sum(succeeds(env, reordered(gates, rng)) for _ in range(ORDERS)) / ORDERS
    rows.append(
        {"task": run.task, "as stored": succeeds(env, gates), "in some order": share > 0, "orders": share}
    )
print(pd.DataFrame(rows).groupby("task").mean().round(2).to_string())
