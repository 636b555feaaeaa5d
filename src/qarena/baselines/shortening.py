"""A baseline, shortened by all that shortens the agents' circuits: `grow`'s pruning, and pruning."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from qarena.baselines.methods import Baseline
from qarena.baselines.pruning import prune, pruning_progress
from qarena.baselines.watch import Unfinished, Watch
from qarena.circuits.circuit import Circuit
from qarena.growth import pruning
from qarena.growth.export import circuit_of
from qarena.growth.space import Ansatz, GrowthSpace
from qarena.tasks.problem import Problem
from qarena.tasks.task import Evaluation, Task
from qarena.tasks.vqe import EnergyProblem

if TYPE_CHECKING:
    from qarena.baselines.pool import Pool, Product

MAX_WORK = 2e10
"""Of pruning one circuit gate by gate, as `_work` estimates it: about 20 seconds."""
_SECOND_TRY = 0.25  # its share of that


class _Candidate(NamedTuple):
    found: Evaluation
    is_pruned: bool
    """Gate by gate."""


def pruned_baseline(task: Task, baseline: Baseline, watch: Watch) -> Baseline:
    """The shortest circuit that keeps the threshold, or the baseline's own error if it missed that."""
    assert baseline.circuit is not None
    given = Evaluation(baseline.circuit, baseline.error, baseline.error)
    # Whatever the task's noise and optimiser, the bulk goes in the quickest way.
    plain = _plain(task, task.problem, threshold=max(task.threshold, baseline.error + 1e-9))
    candidates, interruptions = [_Candidate(given, False)], watch.interruptions
    with contextlib.suppress(Unfinished):
        for candidate in _candidates(plain, baseline, watch):
            if candidate.found.error <= plain.threshold:
                candidates.append(candidate)
    best = min(candidates, key=lambda one: (task.objective.key(one.found.circuit.size), not one.is_pruned))
    if task.noisy:
        best = _under_noise(task, given.circuit, best, watch)

    note = "" if best.is_pruned else "too long to prune gate by gate"
    if watch.interruptions > interruptions:
        note = "pruning cut short by the time limit"
    circuit, error, _ = best.found
    error = plain.score(circuit).error if task.noisy else error
    return Baseline(f"{baseline.method} + pruning", circuit, error, note)


def _candidates(task: Task, baseline: Baseline, watch: Watch) -> Iterator[_Candidate]:
    """Neither the ladders nor Qiskit's circuit always prunes to the shorter, so a small case tries both."""
    watch.check("not begun")
    if baseline.excitations is None:
        assert baseline.circuit is not None
        yield _pruned(task, baseline.circuit, 2 << task.qubits, watch)
        return

    from qarena.baselines.compiling import as_written, compiled, joins_all

    pool, product = baseline.excitations
    product = pool.pruned(product, task.threshold, watch)
    if as_grown := _pruned_as_grown(task, pool, product, watch):
        placed = as_written(as_grown.found.circuit.to_qiskit(), task)
        again = _pruned(task, placed, 2 << task.qubits, watch, _SECOND_TRY if joins_all(task) else 1.0)
        yield again._replace(is_pruned=again.is_pruned or (as_grown.is_pruned and joins_all(task)))
    watch.check("not compiled")
    yield _pruned(task, compiled(pool.circuit(product), task), 2 << task.qubits, watch, _SECOND_TRY)


def _pruned_as_grown(task: Task, pool: Pool, product: Product, watch: Watch) -> _Candidate | None:
    """As a grown circuit: of RY, CX and X gates, on any pair of qubits."""
    from qarena.baselines.ladders import ladders

    assert isinstance(task.problem, EnergyProblem)
    hamiltonian = dataclasses.replace(task.problem.hamiltonian, details={"sector": pool.space.reference})
    free = _plain(task, EnergyProblem(hamiltonian), coupling="all", directed=False, entangler="cx")
    space, (gates, angles) = GrowthSpace(free), ladders(pool, product)
    best = space.optimised(Ansatz(gates, angles, np.eye(len(angles)), math.inf), iterations=0)
    if best.error > task.threshold:  # `grow` leaves out terms that barely break a symmetry
        return None
    with contextlib.suppress(Unfinished):
        for ansatz in _removals(space, best):
            best = ansatz if ansatz.error <= task.threshold else best
            watch.check(pruning_progress(free, free.circuit(best.gates)))
    return _pruned(free, circuit_of(space, best), 2 * space.size, watch)


def _removals(space: GrowthSpace, ansatz: Ansatz) -> Iterator[Ansatz]:
    """First the rotations that are redundant, so that the error that is left to spend goes on CX gates."""
    for rise in (0.01 * space.task.threshold, math.inf):
        ansatz = yield from pruning.without_rotations(space, ansatz, rise=rise)
        ansatz = yield from pruning.without_entanglers(space, ansatz)
    yield ansatz


def _under_noise(task: Task, given: Circuit, noiseless: _Candidate, watch: Watch) -> _Candidate:
    """Pruning without noise may have spent what the noise needs."""
    if task.score(noiseless.found.circuit).error > max(task.threshold, task.score(given).error):
        return _pruned(task, given, 4**task.qubits, watch)
    again = _pruned(task, noiseless.found.circuit, 4**task.qubits, watch)
    return again._replace(is_pruned=again.is_pruned or noiseless.is_pruned)


def _pruned(task: Task, circuit: Circuit, amplitudes: int, watch: Watch, share: float = 1.0) -> _Candidate:
    if _work(task, circuit, amplitudes) > share * MAX_WORK:
        return _Candidate(task.score(circuit), False)
    return _Candidate(prune(task, circuit, watch=watch), True)


def _work(task: Task, circuit: Circuit, amplitudes: int) -> float:
    """About a trial for each gate, and a BFGS iteration for each angle; eight amplitudes go at once."""
    problem, angles = task.problem, int(circuit.library.has_angle[circuit.gates[:, 0]].sum())
    terms = len(problem.hamiltonian.terms.labels) if isinstance(problem, EnergyProblem) else 0
    return len(circuit) * angles * (3 * angles**2 + amplitudes / 8 * (3 * angles + terms))


def _plain(task: Task, problem: Problem, **changes: Any) -> Task:
    """Without noise or a start circuit, with the usual gates and optimiser."""
    usual = {"start": None, "gate_set": None, "max_gates": None}
    return Task(problem, task.settings.model_copy(update=usual | changes), seed=task.seed)
