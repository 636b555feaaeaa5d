"""`grow` on 20 qubits: its steps a second against release 0.1's and with two jobs, and one energy with its
gradient against Qulacs and PennyLane Lightning. The jobs need two idle cores.
"""

import json
import sys
import time

import numpy as np
from measure import ROOT, cost_of, released_source

TASKS = {
    "n2-20": {"task": "n2-20"},
    "LiH, 3-21G": {"task": "Li 0 0 0; H 0 0 1.6", "basis": "3-21g", "symmetry": True},
}
STEPS, STEPS_A_JOB = 1000, 5000
RECORDS = {"n2-16": 16, "n2-20": 20}


def seconds_of_steps(name: str, steps: int, jobs: int) -> float:
    """From the agent's first step to its last, in either release. With one job they are CPU seconds."""
    import qarena
    from qarena.agents.grow import GrowAgent

    clock, times, advance = time.process_time if jobs == 1 else time.perf_counter, [], GrowAgent.advance
    qarena.search("ising14", agent="grow", steps=30)  # so that nothing is compiled below

    def timed(agent: GrowAgent) -> None:
        times.append(clock())
        advance(agent)

    GrowAgent.advance = timed
    qarena.search(
        **TASKS[name], agent="grow", objective="cx", steps=steps, **({"jobs": jobs} if jobs > 1 else {})
    )
    return times[-1] - times[0]


def rate(source: object, name: str, steps: int, jobs: int = 1) -> tuple[float, float]:
    """Steps a second, with that many for each job; and megabytes."""
    cost = cost_of("env", f"PYTHONPATH={source}/src", sys.executable, __file__, name, jobs * steps, jobs)
    return jobs * steps / json.loads(cost.output.splitlines()[-1]), cost.megabytes


def compare_steps() -> None:
    with released_source() as folder:
        print("| Task | Steps a second | Megabytes | Times 0.1's | Two jobs, times one |")
        for name in TASKS:
            (ours, megabytes), released = rate(ROOT, name, STEPS), rate(folder, name, STEPS)[0]
            # The best of three on each side, since wall time varies much with a shared machine's load.
            trials = [[rate(ROOT, name, STEPS_A_JOB, jobs)[0] for jobs in (1, 2)] for _ in range(3)]
            one, two = np.max(trials, axis=0)
            figures = f"{ours:.0f} | {megabytes:.0f} | {ours / released:.1f} | {two / one:.2f}"
            print(f"| {name} | {figures} |", flush=True)


def compare_gradients() -> None:
    """On the published circuits. The peers get the operator as a sparse matrix on the circuit's sector."""
    from qiskit import qasm3
    from scipy import sparse
    from search_support.peers import Lightning, Qulacs

    from qarena.circuits.circuit import CX, RY, Circuit, Gate, X
    from qarena.growth.space import GrowthSpace
    from qarena.tasks.loading import make_task

    print("| Qubits | Gates | Ours, ms | Qulacs, times ours | Lightning, times ours |")
    for name, qubits in RECORDS.items():
        task = make_task(name)
        circuit = Circuit.from_qiskit(qasm3.load(ROOT / f"results/published/fewest-cx/{name}.qasm"))
        gates, angles = circuit.gates, np.where(circuit.gates[:, 0] == X, np.pi, circuit.angles)
        gates[gates[:, 0] == X, 0] = RY
        space = GrowthSpace(task)
        block, states = space.operator.matrix.tocoo(), space.members // 2
        matrix = sparse.csr_matrix(
            (block.data + 0j, (states[block.row], states[block.col])), shape=(2**qubits,) * 2
        )
        matrix += task.problem.minimum * sparse.identity(2**qubits)
        ours = best_of(task.noiseless.gradient, gates, angles)
        expected, ratios = task.noiseless.error(gates, angles), []
        for peer in (Qulacs(task, matrix), Lightning(task, matrix)):
            for row in gates.tolist():
                peer.add(Gate(*row))
            own = angles[gates[:, 0] != CX] * (
                -1 if isinstance(peer, Qulacs) else 1
            )  # Qulacs turns the other way
            assert abs(peer.error(own) - expected) < 1e-8
            ratios.append(best_of(peer.error_and_gradient, own) / ours)
        print(
            f"| {qubits} | {len(gates)} | {1000 * ours:.2f} | {ratios[0]:.0f} | {ratios[1]:.0f} |", flush=True
        )


def best_of(function, *arguments) -> float:
    times = []
    for _ in range(3):
        began = time.process_time()
        function(*arguments)
        times.append(time.process_time() - began)
    return min(times)


match sys.argv[1:]:
    case [name, steps, jobs]:
        print(seconds_of_steps(name, int(steps), int(jobs)))
    case ["gradients"]:
        compare_gradients()
    case _:
        compare_steps()
        compare_gradients()
