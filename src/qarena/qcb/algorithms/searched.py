"""The tier `search`: circuit search's own problems, with `grow`'s circuit as the reference."""

from collections.abc import Callable

import numpy as np

from qarena.qcb.algorithms.searched_data import GROUND_STATES, STATES, Searched
from qarena.qcb.algorithms.writing import BIT_ORDER, program, qasm_request
from qarena.qcb.checks.energy import ROTATIONS, Energy, pauli_matrix
from qarena.qcb.checks.rules import Constrained, Rules
from qarena.qcb.item import Item, Key, Recipe

MAX_GATES = 1000


def ground_state(key: Key) -> Item:
    searched = GROUND_STATES[key.variant]
    goal = Energy(pauli_matrix(_terms(searched)).toarray(), searched.threshold)
    problem = (
        f"prepare a state whose energy is within {searched.threshold:g} of {goal.minimum:.6f}, the lowest "
        "eigenvalue of the sum below. The rightmost letter of a term acts on qubit 0. The angle of each "
        "rotation is then optimised for you, each by itself, by a local method that starts from your "
        "values."
    )
    return _item(key, searched, problem, goal, ("x", *ROTATIONS, "cx"))


def state_preparation(key: Key) -> Item:
    searched = STATES[key.variant]
    target = np.zeros(1 << key.n, dtype=complex)
    for label, amplitude in _terms(searched):
        target[int(label, 2)] = amplitude
    infidelity = np.eye(len(target)) - np.outer(target, target.conj()) / np.vdot(target, target)
    problem = f"prepare the state below with a fidelity of at least {1 - searched.threshold:g}. {BIT_ORDER}"
    return _item(
        key, searched, problem, Energy(infidelity, searched.threshold), ("x", "y", "z", "h", "t", "cx")
    )


def _terms(searched: Searched) -> list[tuple[str, float]]:
    return [(label, float(value)) for label, value in (term.split(":") for term in searched.terms.split())]


def _item(key: Key, searched: Searched, problem: str, goal: Energy, gates: tuple[str, ...]) -> Item:
    rules = Rules(key.n, gates, length=MAX_GATES)
    listing = "".join(f"{label} {value:+.6f}\n" for label, value in _terms(searched))
    prompt = (
        f"Starting from all zeros on {key.n} qubits, {problem}\n\n{listing}\nRules:\n{rules.describe()}"
        f"- Use as few CX gates as you can: their number is your score.\n\n{qasm_request()}.\n"
    )
    lines = [f"{line.strip()};" for line in " ".join(searched.circuit.split()).split(";")[:-1]]
    return Item(key, prompt, program(key.n, lines), Constrained(goal, rules))


def _recipe(problems: dict[str, Searched], build: Callable[[Key], Item]) -> Recipe:
    sizes = sorted({problem.qubits for problem in problems.values()})
    return Recipe(sizes, build, lambda key: [name for name in problems if problems[name].qubits == key.n])


GROUND_STATE, STATE_PREPARATION = _recipe(GROUND_STATES, ground_state), _recipe(STATES, state_preparation)
