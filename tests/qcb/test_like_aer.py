"""Answers in many styles get from the verifier the verdict that they earn on Aer itself."""

import networkx
import numpy as np
import pytest
from qcb_answers import in_qiskit
from qiskit_aer import AerSimulator

from qarena.qcb import answers
from qarena.qcb.catalogue import load_item
from qarena.qcb.checks.qaoa import cut

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

IMPORTS = """
import numpy as np, qiskit, qiskit_aer
from qiskit import QuantumCircuit, transpile
from qiskit.primitives import BackendEstimatorV2, BackendSamplerV2, StatevectorEstimator, StatevectorSampler
from qiskit.quantum_info import DensityMatrix, Operator, SparsePauliOp, Statevector
from qiskit.transpiler import generate_preset_pass_manager
from qiskit_aer import Aer, AerSimulator
from qiskit_aer.primitives import Estimator, EstimatorV2, Sampler, SamplerV2
from scipy.optimize import minimize

def bare(circuit):
    return circuit.remove_final_measurements(inplace=False)

def saved(circuit, kind, *arguments):
    getattr(circuit := bare(circuit), f"save_{kind}")(*arguments)
    return circuit
"""
COUNTS = {
    "run": "sim.run(qc, shots=64).result().get_counts()",
    "a list": "sim.run(transpile([qc, qc], sim), shots=8).result().get_counts(1)",
    "Aer": "Aer.get_backend('aer_simulator').run(qc).result().get_counts()",
    "options": "AerSimulator(method='statevector', seed_simulator=3, shots=9).run(qc).result().get_counts()",
    "isinstance": "isinstance(sim, AerSimulator | None) and sim.run(qc).result().get_counts(qc)",
    "pass manager": "sim.run(generate_preset_pass_manager(target=sim.target).run(qc)).result().get_counts()",
    "SamplerV2": "SamplerV2(default_shots=9, seed=1).run([qc]).result()[0].data.c.get_counts()",
    "from_backend": "SamplerV2.from_backend(sim).run([(qc, None, 9)]).result()[0].join_data().get_counts()",
    "BackendSamplerV2": "BackendSamplerV2(backend=sim).run([qc], shots=9).result()[0].data.c.get_counts()",
    "StatevectorSampler": "StatevectorSampler(seed=1).run([qc], shots=9).result()[0].data.c.get_counts()",
    "Sampler": "Sampler().run([qc], shots=9).result().quasi_dists[0].binary_probabilities(qc.num_clbits)",
    "exact Sampler": "Sampler(run_options={'shots': None}).run(qc).result().quasi_dists[0]"
    ".binary_probabilities(qc.num_clbits)",
    "probabilities": "{f'{k:02b}': p for k, p in enumerate(sim.run(saved(qc, 'probabilities', [0, 1]))"
    ".result().data()['probabilities'])}",
}
VALUES = {
    "EstimatorV2": "EstimatorV2().run([(bare(qc), op, x)]).result()[0].data.evs",
    "from_backend": "EstimatorV2.from_backend(sim).run([(bare(qc), [op], x)]).result()[0].data.evs[0]",
    "StatevectorEstimator": "StatevectorEstimator().run([(bare(qc), op, x)]).result()[0].data.evs",
    "BackendEstimatorV2": "BackendEstimatorV2(backend=sim).run([(bare(qc), op, x)], precision=0.003)"
    ".result()[0].data.evs",
    "Estimator": "Estimator().run(bare(qc), op, x, shots=100_000).result().values[0]",
    "exact Estimator": "Estimator(approximation=True).run(bare(qc), op, x, shots=None).result().values[0]",
}
STATES = {
    "Statevector": "Statevector(bare(qc).assign_parameters(x)).expectation_value(op).real",
    "DensityMatrix": "DensityMatrix(bare(qc).assign_parameters(x)).expectation_value(op).real",
    "save_statevector": "sim.run(saved(qc.assign_parameters(x), 'statevector')).result().get_statevector()"
    ".expectation_value(op).real",
    "another basis": "EstimatorV2().run([(bare(qc), op + 1e-6 * SparsePauliOp('X' * op.num_qubits), x)])"
    ".result()[0].data.evs",
}
TOP = """
def run_and_analyze(circuit: QuantumCircuit, sim: AerSimulator) -> str:
    qc = transpile(circuit, sim)
    counts = {}
    return max(counts, key=counts.get)
"""
OVERLAP = """
def run_and_analyze(circuit, sim):
    qc, op, x = transpile(circuit, sim), SparsePauliOp("ZII"), []
    return float({})
"""
QAOA = """
def run_and_analyze(circuit, sim, graph):
    qc = transpile(circuit, sim)
    op = SparsePauliOp.from_sparse_list([("ZZ", edge, 1) for edge in graph.edges], 4)
    options = dict(maxiter=8, rhobeg=0.1)
    best = minimize(lambda x: float({}), [-0.3, 0.5], method="COBYLA", options=options)
    counts = sim.run(qc.assign_parameters(best.x)).result().get_counts()
    return max(counts, key=counts.get)
"""


def on_aer(item, python, **arguments):
    """What the answer returns for a hidden case, with the real definitions and no sandbox."""
    case, scope = item.check.cases[-1], {}
    exec(python, scope)
    return scope["run_and_analyze"](
        in_qiskit(item, case.include), AerSimulator(seed_simulator=0), **arguments
    )


@pytest.mark.parametrize("item_id", ["design/bernstein_vazirani/n2", "design/superdense_coding/n2/m01"])
@pytest.mark.parametrize("style", COUNTS)
@pytest.mark.slow
def test_every_way_to_sample(verifier, item_id, style):
    item, python = load_item(item_id), IMPORTS + TOP.format(COUNTS[style])
    assert on_aer(item, python) == item.check.cases[-1].expected
    scores = verifier.verify(item, answers.write(item.qasm, python))
    assert scores.semantic == 1, scores.message


@pytest.mark.parametrize("style", VALUES | STATES)
@pytest.mark.slow
def test_every_way_to_estimate_with_black_boxes_works_or_names_the_sandbox(verifier, style):
    item, python = load_item("design/swap_test/n1"), IMPORTS + OVERLAP.format((VALUES | STATES)[style])
    assert on_aer(item, python) == pytest.approx(item.check.cases[-1].expected, abs=0.015)
    scores = verifier.verify(item, answers.write(item.qasm, python))
    assert scores.passed if style in VALUES else "the sandbox" in scores.message, scores.message


@pytest.mark.slow
@pytest.mark.parametrize("style", VALUES | STATES)
def test_every_way_to_train(verifier, style):
    item, python = load_item("design/qaoa/n4/cycle/l1"), IMPORTS + QAOA.format((VALUES | STATES)[style])
    graph = networkx.cycle_graph(4)
    assert cut(np.array(int(on_aer(item, python, graph=graph), 2)), graph.edges) == 4
    scores = verifier.verify(item, answers.write(item.qasm, python))
    assert scores.passed, scores.message
