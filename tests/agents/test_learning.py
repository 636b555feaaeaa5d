import numpy as np
import pytest
from searching import LEARNERS, search

STEPS = 40_000


def late_gates(folder, agent, seed):
    gates = search(folder, "h2", agent, steps=STEPS, seed=seed)[1]["gates"]
    return np.median(gates[len(gates) * 4 // 5 :])


@pytest.fixture(scope="module")
def random_gates(tmp_path_factory):
    return late_gates(tmp_path_factory.mktemp("random"), "random", 0)


@pytest.mark.slow
@pytest.mark.parametrize("agent", LEARNERS)
def test_every_learner_learns(tmp_path, random_gates, agent):
    """It stops at the first seed that learns; docs/study.md has the curves of ten."""
    assert any(late_gates(tmp_path, agent, seed) <= 0.6 * random_gates for seed in range(3))


@pytest.mark.parametrize(("task", "gates"), [("h2", 5), ("ghz3", 3)])
@pytest.mark.slow
def test_annealing_finds_the_shortest_circuit(tmp_path, task, gates):
    summary, _, _ = search(tmp_path, task, "anneal", steps=20_000)
    assert (summary["success"], summary["gates"]) == (True, gates)
