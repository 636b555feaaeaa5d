import contextlib

import numpy as np
import pytest
from searching import LEARNERS, search

from qarena.agents.budget import BudgetSpent
from qarena.runs.search import make_agent, new_search
from qarena.tasks.loading import make_task

BELL_STEPS = {"a2c": 10_000, "a3c": 14_000, "ppo": 24_000, "tppo": 24_000}


def bell_states_per_step(name, seed):
    """Over the last fifth of a training. The shortest circuit has two gates, so 1/2 is the most."""
    task, steps = make_task("ghz3", qubits=2, reward="success"), BELL_STEPS.get(name, 6000)
    run = new_search(task, seed=seed, device="cpu", steps=steps)
    with contextlib.closing(make_agent(name, run, {})) as agent, contextlib.suppress(BudgetSpent):
        while not run.finished:
            agent.advance()
    late = [episode for episode in run.ledger.episodes if episode.total_steps > 0.8 * steps]
    return sum(episode.error <= task.threshold for episode in late) / sum(episode.steps for episode in late)


def late_gates(folder, agent):
    gates = search(folder / agent, "h2", agent, steps=40_000)[1]["gates"]
    return np.median(gates[len(gates) * 4 // 5 :])


@pytest.mark.slow
@pytest.mark.parametrize("agent", LEARNERS)
def test_every_learner_learns_a_bell_state_with_every_seed(agent):
    """A value agent still explores, and may settle on three gates: then it has about 0.26."""
    assert min(bell_states_per_step(agent, seed) for seed in range(3)) > 0.15


def test_the_random_control_seldom_finds_a_bell_state():
    assert max(bell_states_per_step("random", seed) for seed in range(3)) < 0.03


@pytest.mark.slow
def test_the_learners_circuits_for_a_molecule_are_far_shorter_than_the_random_controls(tmp_path):
    """They have about a quarter of its gates. Here exploration takes some luck, so one may lag."""
    limit = 0.5 * late_gates(tmp_path, "random")
    lagging = [agent for agent in LEARNERS if late_gates(tmp_path, agent) > limit]
    assert len(lagging) <= 1, lagging


@pytest.mark.parametrize(("task", "gates"), [("h2", 5), ("ghz3", 3)])
@pytest.mark.slow
def test_annealing_finds_the_shortest_circuit(tmp_path, task, gates):
    summary, _, _ = search(tmp_path, task, "anneal", steps=20_000)
    assert (summary["success"], summary["gates"]) == (True, gates)
