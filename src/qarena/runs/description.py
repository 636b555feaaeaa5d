"""A problem in words, so that nothing about it is chosen in silence."""

from typing import Any

import numpy as np

from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.config.tasks import FITTED
from qarena.tasks.task import Task
from qarena.tasks.vqe import EnergyProblem

_MULTIPLETS = ("singlet", "doublet", "triplet", "quartet", "quintet", "sextet", "septet", "octet")
_MINIMA = {
    "problem": "the whole problem's minimum",
    "symmetry": "the whole problem's minimum in the symmetry of its reference",
    "given": "the minimum that is given",
    "subspace": "the subspace's minimum",
}


def problem_lines(task: Task) -> list[str]:
    """The device's qubits, the active space, the state that is wanted, and what counts as success."""
    lines, goal = [], f"an error of at most {task.threshold:g}"
    if task.target is not None:
        lines.append(f"On the backend's qubits {task.settings.backend_qubits}, in this order.")
    if isinstance(task.problem, EnergyProblem):
        hamiltonian = task.problem.hamiltonian
        details = hamiltonian.details
        goal = f"within {task.threshold:g} of the minimum, {hamiltonian.minimum:.8f}"
        if "active_orbitals" in details:
            lines += _active_space(details, task.settings.mapping)
            goal += " Ha, which is exact within this active space"
        lines += [*_state(hamiltonian), *_encoding(task, hamiltonian)]
        if "minimum_of" in details:
            goal = f"within {task.threshold:g} of {_MINIMA[details['minimum_of']]}, {hamiltonian.minimum:.8f}"
        if "sector" in details and task.settings.least_fidelity:
            goal += f", at a fidelity of {task.settings.least_fidelity:g} or more"
    most = "" if task.settings.max_cx is None else f" and at most {task.settings.max_cx} two-qubit gates"
    return [*lines, f"Goal: {goal}, with the fewest {task.objective.unit}{most}."]


def _encoding(task: Task, hamiltonian: Hamiltonian) -> list[str]:
    lines, details = [], hamiltonian.details
    if task.settings.mapping == FITTED:
        x, z = hamiltonian.terms.masks
        weights = np.bitwise_count(x | z)
        chooser = "selected CI and the search" if task.settings.is_refitted else "the settings"
        lines.append(
            f"Fitted encoding, from {chooser}: {hamiltonian.own_encoding.modes} qubits become {task.qubits}. "
            f"The operator has {len(x):,} terms, of mean weight {weights.mean():.1f}."
        )
    if details.get("minimum_of") == "subspace":
        lines.append(
            "The whole problem's minimum is not known, so errors are against the subspace's, and no result "
            "is a success. `minimum` gives it."
        )
    elif (floor := details.get("floor", hamiltonian.minimum) - hamiltonian.minimum) > 1e-3 * task.threshold:
        is_canonical = task.settings.geometry and task.settings.orbitals in (None, "hartree-fock")
        mend = "a larger max_qubits" + (", or `orbitals: natural`" if is_canonical else "")
        advice = f", so the threshold needs {mend}" if floor > task.threshold else ""
        lines.append(f"No circuit in this subspace has an error under {floor:.3g}{advice}.")
    return lines


def _active_space(details: dict[str, Any], mapping: str) -> list[str]:
    orbitals = details["active_orbitals"]
    heading = (
        f"Active space: {details['active_electrons']} electrons in {len(orbitals)} orbitals {orbitals}, "
        f"{mapping} mapping. Hartree-Fock gives {details['hartree_fock']:.8f} Ha."
    )
    rows = [
        "  {orbital:>7}  {symmetry!s:<8}  {occupation:>10.4g}  {atomic_orbitals}".format_map(row)
        for row in details.get("orbitals", ())
    ]
    lines = [heading, "  orbital  symmetry  occupation  atomic orbitals", *rows] if rows else [heading]
    if (shift := details.get("shift", 0)) > 1e-8:
        lines.append(
            f"The geometry is symmetrised, by {shift:.1g} angstrom at most; symmetry: false keeps it."
        )
    return lines


def _state(hamiltonian: Hamiltonian) -> list[str]:
    details, lines = hamiltonian.details, []
    name = f"excited state {details['state']}" if details.get("state") else "the lowest state"
    if details.get("is_any_sector"):
        lines.append(
            f"The operator conserves the number of electrons (qubits at 1). Over all numbers, {name} has "
            f"{details['electrons']} electrons; give `electrons` for another sector."
        )
    elif (spin := details.get("spin")) is not None:
        multiplet = f" ({_MULTIPLETS[spin]})" if spin < len(_MULTIPLETS) else ""
        lines.append(f"State: {name} of {details['electrons']} electrons with spin {spin}{multiplet}.")
    elif "electrons" in details:
        lines.append(f"State: {name} of {details['electrons']} electrons.")
    elif details.get("state"):
        lines.append(f"State: {name}.")
    if details.get("penalty"):
        lines.append(f"A penalty of {details['penalty']:g} on other electron counts keeps this state lowest.")
    if hamiltonian.penalty:
        lines.append(
            "Other states lie close or below, so the search penalises them. The cost is the true energy."
        )
    return lines
