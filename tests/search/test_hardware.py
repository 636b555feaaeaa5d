import itertools

import numpy as np
import pytest
from judges import cost_of, random_circuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import SparsePauliOp, average_gate_fidelity
from qiskit.transpiler import InstructionProperties
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError, amplitude_damping_error, depolarizing_error
from searching import agent_on

from qarena.circuits.circuit import CX, RY, Circuit, Gate, as_array
from qarena.envs.circuit_search import CircuitSearchEnv
from qarena.errors import InputError
from qarena.tasks.loading import make_task


def channel(depolarizing, *dampings):
    decay = amplitude_damping_error(dampings[0])
    decay = decay.expand(amplitude_damping_error(dampings[1])) if len(dampings) == 2 else decay
    return depolarizing_error(depolarizing, len(dampings)).compose(decay)


def aer_model(singles, pairs):
    model = NoiseModel(basis_gates=["rx", "ry", "rz", "cx", "cz"])
    for qubit, error in enumerate(singles):
        model.add_quantum_error(error, ["rx", "ry", "rz"], [qubit])
    for pair, error in pairs.items():
        model.add_quantum_error(error, ["cx", "cz"], pair)
    return model


@pytest.mark.parametrize(("name", "entangler"), [("vqls3", "cx"), ("vqls3", "cz"), ("vqc3", "cx")])
@pytest.mark.slow
def test_rates_by_qubit_and_edge_and_damping_equal_aers(name, entangler):
    one, damping = [0.01, 0.02, 0.03], [0.04, 0.0, 0.06]
    noise = {"one_qubit": one, "two_qubit": {"0-1": 0.05, "2-1": 0.07, "default": 0.02}, "damping": damping}
    task = make_task(name, noise=noise, entangler=entangler)
    two = {frozenset({0, 1}): 0.05, frozenset({1, 2}): 0.07, frozenset({0, 2}): 0.02}
    pairs = {
        (a, b): channel(two[frozenset({a, b})], damping[a], damping[b])
        for a, b in itertools.permutations(range(3), 2)
    }
    circuit = random_circuit(task, 25, seed=1)
    expected = cost_of(
        task.problem.instance(), circuit.to_qiskit(), aer_model(map(channel, one, damping), pairs)
    )
    assert task.score(circuit).error + task.problem.minimum == pytest.approx(expected, abs=1e-10)


@pytest.mark.slow
def test_readout_error_and_shots_agree_with_aers_sampling():
    misreads, shots = [0.1, 0.2], 2000
    circuit = Circuit(2, as_array([Gate(RY, 0), Gate(CX, 0, 1), Gate(RY, 1)]), np.array([0.7, 0, 0.4]))
    tasks = [
        make_task(SparsePauliOp("ZZ"), noise={"readout": misreads, "shots": shots}, task_seed=s)
        for s in range(200)
    ]
    ours = np.array([task.score(circuit).measured_error - 1 for task in tasks])

    model, measured = NoiseModel(), circuit.to_qiskit()
    for qubit, misread in enumerate(misreads):
        model.add_readout_error(ReadoutError([[1 - misread, misread], [misread, 1 - misread]]), [qubit])
    measured.measure_all()
    memory = (
        AerSimulator(noise_model=model, seed_simulator=0)
        .run(measured, shots=200 * shots, memory=True)
        .result()
        .get_memory()
    )
    aers = np.array([1 - 2 * (bits.count("1") % 2) for bits in memory]).reshape(200, shots).mean(axis=1)

    assert tasks[0].score(circuit).error - 1 == pytest.approx(np.cos(0.4) * 0.8 * 0.6)
    assert ours.mean() == pytest.approx(aers.mean(), abs=4 * aers.std() / 10)
    assert ours.std() == pytest.approx(aers.std(), rel=0.25)


@pytest.mark.parametrize("entangler", ["cx", "cz"])
def test_a_target_gives_the_edges_the_entangler_and_each_gates_error(entangler):
    edges = [[0, 1], [2, 1], [2, 3], [3, 2], [3, 4]]
    backend = GenericBackendV2(5, basis_gates=["sx", "rz", entangler], coupling_map=edges, seed=4)
    properties = InstructionProperties(duration=3e-7, error=0.01)
    backend.target.update_instruction_properties(entangler, (2, 1), properties)
    task, chosen = make_task("vqls3", backend=backend, backend_qubits=[3, 2, 1], noise="backend"), [3, 2, 1]
    assert task.edges == ([(0, 1), (1, 0), (1, 2)] if entangler == "cx" else [(0, 1), (1, 2)])
    assert task.noise.readout.tolist() == [backend.target["measure"][qubit,].error for qubit in chosen]

    noise = task.noise
    singles = [channel(noise.depolarizing[q, q], noise.damping[q, q]) for q in range(3)]
    pairs = {
        (a, b): channel(noise.depolarizing[a, b], noise.damping[a, b], noise.damping[b, a])
        for a, b in task.edges
    }
    reported = backend.target[entangler][2, 1]
    assert noise.damping[1, 2] == pytest.approx(
        1 - np.exp(-reported.duration / backend.target.qubit_properties[2].t1)
    )
    assert noise.depolarizing[1, 2] > 0
    assert 1 - average_gate_fidelity(pairs[1, 2].to_quantumchannel()) == pytest.approx(reported.error)

    unread = make_task("vqls3", entangler=entangler, noise=task.noise_settings.model_dump() | {"readout": 0})
    circuit = random_circuit(task, 30, seed=0)
    expected = cost_of(task.problem.instance(), circuit.to_qiskit(), aer_model(singles, pairs))
    assert unread.score(circuit).error == pytest.approx(expected, abs=1e-10)


def test_a_coupling_map_masks_actions():
    masks = CircuitSearchEnv("h2", coupling=[[0, 1], [3, 1]], directed=True).action_masks()
    assert np.flatnonzero(masks[:12]).tolist() == [0, 10]
    assert masks[12:].all()


@pytest.mark.parametrize("entangler", ["cx", "cz"])
def test_on_a_line_the_circuit_found_uses_only_its_edges(entangler):
    agent = agent_on(make_task("h2", coupling="line", entangler=entangler), "anneal")
    while agent.search.ledger.progress < 1:
        agent.advance()
    best = agent.search.ledger.best
    circuit = best.circuit.to_qiskit()
    pairs = [step for step in circuit if len(step.qubits) == 2]
    assert best.error < 1.6e-3
    assert {step.name for step in pairs} == {entangler}
    assert {
        abs(circuit.find_bit(a).index - circuit.find_bit(b).index) for a, b in (s.qubits for s in pairs)
    } == {1}
    with pytest.raises(InputError, match=r"task\.gates"):
        agent_on(agent.task, "anneal").search.evaluate([Gate(agent.task.entangler, 0, 2)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coupling": [[0, 7]]}, r"\[0, 7\] does not join"),
        ({"noise": {"readout": [0.1, 0.1]}}, "lists 2 rates, and the task has 4"),
        ({"noise": {"two_qubit": {"0-9": 0.1}}}, "0-9 does not join"),
        ({"noise": "backend"}, "needs a backend"),
        ({"backend": "no_such_module:Backend"}, "cannot be imported"),
        ({"backend": GenericBackendV2(3)}, "needs 4 different qubits of the backend's 3"),
    ],
)
def test_a_device_that_does_not_fit_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        make_task("h2", **options)


def test_a_noise_model_must_cover_every_edge():
    noise = {"two_qubit": {"0-1": 0.01, "2-1": 0.02}}
    with pytest.raises(InputError, match="no rate for the edge 0-2"):
        make_task("vqls3", noise=noise)
    assert make_task("vqls3", noise=noise, coupling="line").noise.depolarizing[1, 2] == 0.02
