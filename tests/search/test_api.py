import numpy as np
import pytest
from judges import size_of
from pipeline import example
from qiskit.quantum_info import SparsePauliOp, Statevector, state_fidelity

import qarena
from qarena.errors import InputError


def test_a_result_has_its_circuit_bound_and_with_parameters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    operator = SparsePauliOp(["ZZI", "IZZ", "XXX"], [-1, -1, -0.5])
    result = qarena.search(operator, objective="cx", steps=5000, seed=1)
    assert (result.success, result.cost) == (True, pytest.approx(-2.5, abs=1e-6))
    assert size_of(result.circuit).items() <= vars(result).items()
    assert result.ansatz.assign_parameters(result.angles) == result.circuit
    assert Statevector(result.circuit).expectation_value(result.operator).real == pytest.approx(result.cost)
    assert qarena.search(operator, objective="cx", steps=5000, seed=1).circuit == result.circuit
    assert list(tmp_path.iterdir()) == []


def test_a_target_state_has_no_operator():
    result = qarena.search(np.array([1, 0, 0, 1j]), steps=2000)
    assert result.operator is None
    assert state_fidelity(Statevector(result.circuit), np.array([1, 0, 0, 1j]) / 2**0.5) > 0.98


@pytest.mark.parametrize("first_line", ["import qarena", "from qarena import GateDefinition, search"])
def test_the_manuals_examples(first_line):
    names = {}
    exec(example("circuit-search.md", first_line), names)
    assert names["result"].success


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": -1}, "seconds: must be greater than 0"),
        ({"seconds": float("nan")}, "seconds"),
        ({"agent": "pop"}, "nearest is 'ppo'"),
        ({"agent": dict}, "subclass of qarena.agents.Agent"),
        ({"agent_settings": {"width": 3}}, "unknown key 'width'"),
        ({"objectiv": "cx"}, "nearest is 'objective'"),
    ],
    ids=str,
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        qarena.search("h2", **options)
