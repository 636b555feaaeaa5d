"""One environment step under a random policy, against a Qulacs circuit driven by COBYLA."""

import time
from contextlib import suppress

import gymnasium as gym
import nlopt
import numpy as np
import qulacs

import qarena  # noqa: F401
from qarena.envs.actions import Actions
from qarena.simulation.gates import CX, NAMES, Gate
from qarena.tasks.task import Task

BASELINE_EPISODES = {"h2": 100, "beh2-bohr": 30, "h2o-bohr": 6}
OUR_EPISODES = 300


def random_actions(task: Task, episode: int) -> list[int]:
    """Legality depends on the gates alone, so both sides can play the same episodes."""
    rng, actions, chosen = np.random.default_rng(episode), Actions(task), []
    for _ in range(task.max_gates):
        chosen.append(int(rng.choice(np.flatnonzero(actions.mask))))
        actions.place(actions.moves[chosen[-1]][0])
    return chosen


def our_episode(env: gym.Env, actions: list[int]) -> tuple[int, bool]:
    env.reset()
    for action in actions:
        _, _, ended, _, info = env.step(action)
        env.unwrapped.action_masks()
        if ended:
            break
    return info["gates"], info["success"]


def usual_episode(task: Task, matrix: np.ndarray, gates: list[Gate]) -> tuple[int, bool]:
    circuit, state = qulacs.ParametricQuantumCircuit(task.qubits), qulacs.QuantumState(task.qubits)
    angles = np.empty(0)

    def error(values: np.ndarray, gradient: np.ndarray | None = None) -> float:
        for index, value in enumerate(values):
            circuit.set_parameter(index, value)
        state.set_zero_state()
        circuit.update_quantum_state(state)
        vector = state.get_vector()
        return np.vdot(vector, matrix @ vector).real - task.problem.minimum

    for steps, gate in enumerate(gates, start=1):
        if gate.kind == CX:
            circuit.add_CNOT_gate(gate.qubit, gate.target)
        else:
            getattr(circuit, f"add_parametric_{NAMES[gate.kind].upper()}_gate")(gate.qubit, 0.0)
            angles = np.append(angles, 0.0)
        if len(angles):
            optimiser = nlopt.opt(nlopt.LN_COBYLA, len(angles))
            optimiser.set_min_objective(error)
            optimiser.set_maxeval(task.settings.cobyla_iterations)
            optimiser.set_initial_step(1.0)
            optimiser.set_xtol_abs(1e-4)
            with suppress(nlopt.RoundoffLimited):
                angles = optimiser.optimize(angles)
        if error(angles) <= task.threshold:
            return steps, True
    return len(gates), False


print("task       baseline ms  ours ms  ratio  successes on the same episodes (baseline, ours)")
for name, count in BASELINE_EPISODES.items():
    env = gym.make("qarena/CircuitSearch-v0", task=name)
    task = env.unwrapped.task
    episodes = [random_actions(task, episode) for episode in range(OUR_EPISODES)]
    moves, matrix = Actions(task).moves, task.operator.to_matrix()
    our_episode(env, episodes[0])

    # The sides take turns, so that a change in the machine's load falls on both.
    usual, ours, seconds = [], {}, np.zeros(2)
    for episode in range(count):
        start = time.process_time()
        usual.append(usual_episode(task, matrix, [moves[action][0] for action in episodes[episode]]))
        middle = time.process_time()
        ours |= {index: our_episode(env, episodes[index]) for index in range(episode, OUR_EPISODES, count)}
        seconds += middle - start, time.process_time() - middle

    slow, fast = 1000 * seconds / [sum(steps for steps, _ in side) for side in (usual, ours.values())]
    wins = sum(won for _, won in usual), sum(ours[episode][1] for episode in range(count))
    print(
        f"{name:<10} {slow:>11.2f} {fast:>8.3f} {slow / fast:>6.0f}  {wins[0]}, {wins[1]} of {count}",
        flush=True,
    )
