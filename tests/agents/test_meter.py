"""Whatever an agent simulates is paid for, by every route."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numba
import numpy as np
import pandas as pd
import pytest
from judges import cost_of
from pipeline import ROOT, example
from searching import agent_on, search

import qarena
from qarena.agents import Agent, BudgetSpent
from qarena.baselines.pruning import prune
from qarena.circuits.circuit import CX, RY, Gate
from qarena.errors import InputError
from qarena.runs.api import until_interrupted
from qarena.runs.search import make_agent, new_search, spend_budget
from qarena.simulation import bfgs, meter
from qarena.tasks.loading import make_task

H2 = [Gate(RY, 0), Gate(RY, 1), Gate(CX, 1, 0), Gate(CX, 0, 2), Gate(CX, 1, 3)]
"""It reaches the ground state."""


@pytest.fixture(scope="module")
def task():
    return make_task("h2")


def spent_by(work, task, *, steps=None, episodes=None):
    """The ledger of an agent that does nothing but `work`, and how often that came to its end."""
    done = []

    class Worker(Agent):
        def advance(self):
            work(self.search)
            done.append(True)

    run = new_search(task, seed=0, device="cpu", steps=steps, episodes=episodes)
    agent = make_agent(Worker, run, {})
    with until_interrupted(run.ledger) as signals:
        spend_budget(agent, signals)
    return run.ledger, len(done)


def play(env):
    env.reset()
    moves = [gate for gate, _ in env.unwrapped.episodes.actions.moves]
    for gate in H2:
        env.step(moves.index(gate))


def play_many(envs):
    envs.reset()
    moves = [gate for gate, _ in envs.episodes.actions.moves]
    for gate in H2:
        envs.step([moves.index(gate)] * envs.num_envs)


def in_a_thread(search):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(search.task.evaluate, H2).result()


def minimise(search):
    circuit = search.task.circuit(H2)
    search.task.noiseless.minimise(circuit.gates, circuit.angles, 0.0, 0)


class Replay(Agent):
    def advance(self):
        self.search.evaluate(H2)


ROUTES = {
    "evaluate": (1, lambda search: search.evaluate(H2)),
    "task": (1, lambda search: search.task.evaluate(H2)),
    "copied task": (1, lambda search: copy.deepcopy(search.task).evaluate(H2)),
    "own task": (1, lambda search: make_task(search.task.operator, optimiser="cobyla").evaluate(H2)),
    "simulator": (1, minimise),
    "thread": (1, in_a_thread),
    "copied env": (5, lambda search: play(copy.deepcopy(search.make_env()))),
    "pickled env": (5, lambda search: play(pickle.loads(pickle.dumps(search.make_env())))),
    "unwrapped env": (5, lambda search: play(search.make_env().unwrapped)),
    "gym.make": (5, lambda search: play(gym.make("qarena/CircuitSearch-v0", task=search.task))),
    "gym.make_vec": (10, lambda s: play_many(gym.make_vec("qarena/CircuitSearch-v0", 2, task=s.task))),
    "inner search": (
        4,
        lambda search: qarena.search(search.task, agent=Replay, steps=4, prune=False, progress=False),
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_each_optimised_circuit_is_a_step_and_may_be_the_result(task, route):
    circuits, work = ROUTES[route]
    ledger, done = spent_by(work, task, steps=20)
    assert (ledger.steps, done) == (20, 20 // circuits)
    assert ledger.simulations > 20
    energy = cost_of(task.problem.instance(), ledger.best.circuit.to_qiskit())
    assert energy - task.problem.minimum == pytest.approx(ledger.best.error, abs=1e-10)
    assert ledger.best.error < task.threshold


@pytest.mark.parametrize("route", ["copy", "task"])
def test_a_lookahead_pays_for_every_circuit_and_gets_none_past_the_budget(task, route):
    tried = []

    def look_ahead(search):
        env = search.make_env()
        while True:
            tried.append(copy.deepcopy(env).step(13) if route == "copy" else search.task.evaluate(H2))

    assert spent_by(look_ahead, task, steps=60)[0].steps == len(tried) == 60


def test_the_manuals_tree_search_pays_for_its_steps_alone(task):
    exec(example("agents.md", "# lookahead.py"), names := {})
    result = qarena.search(task, agent=names["Lookahead"], steps=1000, progress=False)
    ended, tried = result.episodes.iloc[0], len(task.gates) - 4  # at most one gate a qubit is illegal
    assert tried * (ended["steps"] - 1) < ended["total_steps"] <= len(task.gates) * ended["steps"]


def test_pruning_and_growing_count(task):
    padded = task.evaluate([*H2, Gate(RY, 3)]).circuit
    ledger, done = spent_by(lambda search: prune(search.task, padded), task, steps=30)
    assert done <= 30 // len(H2)  # it tries to take out each gate
    assert len(ledger.best.circuit) == len(H2)

    env = gym.make("qarena/CircuitGrowth-v0", task="h2")
    ledger, done = spent_by(lambda search: (env.reset(), env.step(0)), task, steps=3)
    assert (done, ledger.best.error) == (3, pytest.approx(env.unwrapped.evaluation.error, abs=1e-10))


def test_a_circuit_that_the_task_does_not_allow_is_paid_for_and_is_no_result(task):
    other = make_task("h2", gate_set=["rx", "cx"])
    ledger, done = spent_by(lambda search: task.evaluate(H2), other, steps=5)
    assert (ledger.steps, done, len(ledger.best.circuit)) == (5, 5, 0)


@pytest.mark.parametrize("agent", ["random", "a3c"])
def test_a_reward_that_looks_ahead_pays_for_it(task, agent):
    def reward(step):
        return -task.evaluate(H2).error

    peeking = make_task("h2", reward=reward, max_gates=5)
    settings = {"workers": 1, "environments": 1} if agent == "a3c" else {}
    result = qarena.search(peeking, agent=agent, agent_settings=settings, steps=41, progress=False)
    assert (result.steps, result.success) == (41, True)
    assert result.episodes["steps"].sum() == 20


@pytest.mark.parametrize("method", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_an_agents_own_process_is_refused(task, method):
    def in_a_process(search):
        with multiprocessing.get_context(method).Pool(1) as pool:
            pool.apply(search.task.evaluate, (H2,))

    with pytest.raises(InputError, match="own process"):
        spent_by(in_a_process, task, steps=5)


def test_work_in_the_constructor_counts(task):
    class Early(Replay):
        def __init__(self, search, settings):
            super().__init__(search, settings)
            for _ in range(7):
                search.task.evaluate(H2[:2])

    assert not qarena.search(task, agent=Early, steps=7, progress=False).success
    assert qarena.search(task, agent=Early, steps=8, progress=False).success
    with pytest.raises(InputError, match="__init__"):
        qarena.search(task, agent=Early, steps=6, progress=False)


BARE = {
    "cost": lambda search, circuit: search.cost(circuit.gates, circuit.angles),
    "gradient": lambda search, circuit: search.gradient(circuit.gates, circuit.angles),
    "score": lambda search, circuit: search.task.score(circuit),
    "error": lambda search, circuit: search.task.noiseless.error(circuit.gates, circuit.angles),
    "adjoint": lambda search, circuit: search.task.noiseless.gradient(circuit.gates, circuit.angles),
}


@pytest.mark.parametrize("route", BARE)
def test_a_bare_cost_pays_at_the_tasks_rate_and_may_be_the_result(task, route):
    circuit = task.evaluate(H2).circuit
    ledger, done = spent_by(lambda search: BARE[route](search, circuit), task, steps=3)
    assert done == ledger.simulations == 3 * task.simulations_per_step
    assert (ledger.first_success, ledger.improvements[-1].simulations) == (1, 1)


def test_a_charge_pays_at_that_rate_and_ends_a_budget_in_episodes(task):
    run, rate = agent_on(task, "random", steps=10).search, task.simulations_per_step
    run.charge(2.5 * rate)
    run.charge(rate / 2)
    assert run.ledger.steps == 3
    run.charge(100 * rate)
    assert run.ledger.steps == 10
    with pytest.raises(BudgetSpent):
        run.charge(1)
    for bad in (-1, float("nan"), float("inf"), "3"):
        with pytest.raises(InputError, match="number of simulations"):
            run.charge(bad)
    ledger, _ = spent_by(lambda search: search.charge(10**9), task, episodes=3)
    assert [episode.total_steps for episode in ledger.episodes] == [40, 80, 120]


@pytest.mark.parametrize("options", [{}, {"start": "hartree-fock", "gate_set": ["ry", "givens", "cx"]}])
def test_the_cost_and_its_gradient_are_qiskits(options):
    run, rng = agent_on(make_task("h2", **options), "random").search, np.random.default_rng(0)
    task = run.task
    gates, angles = [task.gates[i] for i in rng.integers(len(task.gates), size=8)], rng.normal(size=8)

    def judged(angles):
        circuit = task.after_start(gates, angles).to_qiskit()
        return cost_of(task.problem.instance(), circuit) - task.problem.minimum

    error, gradient = run.gradient(gates, angles)
    assert error == run.cost(gates, angles) == pytest.approx(judged(angles))
    differences = [(judged(angles + step) - judged(angles - step)) / 2e-5 for step in 1e-5 * np.eye(8)]
    assert gradient == pytest.approx(differences, abs=1e-7)
    for bad in (angles[:3], [np.nan] * 8):
        with pytest.raises(InputError, match="one finite angle"):
            run.cost(gates, bad)


def test_the_optimisers_count_is_the_number_of_its_calls():
    """The same loop around a function that counts its own calls."""

    @numba.njit
    def error(calls, angles):
        calls[0] += 1
        return np.sum(np.arange(10, 40, 10) * (1 + np.cos(angles - 1)))

    @numba.njit
    def differentiate(calls, angles, gradient):
        calls[1] += 1
        for index in range(3):
            gradient[index] = -10 * (index + 1) * np.sin(angles[index] - 1)

    calls, minimise = np.zeros(2), bfgs.build_minimiser(error, differentiate)
    outcome = numba.njit(lambda *given: minimise(*given))(
        calls, np.array([0, 0, 2.0]), np.array([1, 0, 1]), 0.0, 0
    )
    assert outcome == (pytest.approx(0, abs=1e-9), calls[0])
    # Two new angles and the start take 12 calls. The slope is so steep that some steps overshoot.
    trials, gradients = calls[0] - 12, calls[1]
    assert 0 < gradients < trials - 1


def test_a_circuit_from_the_cache_counts_what_it_first_took(task):
    envs, totals = gym.make_vec("qarena/CircuitSearch-v0", 2, task=make_task("h2")), []
    for played in (lambda: play_many(envs), lambda: play_many(envs)):
        with meter.Meter() as spent:
            played()
        totals.append(spent.simulations)
    with meter.Meter() as alone:
        play(gym.make("qarena/CircuitSearch-v0", task=task))
    assert totals == [2 * alone.simulations] * 2


def test_the_manual_states_each_tasks_rate():
    """Another CPU's rounding may end an optimisation a simulation sooner or later."""
    lines = (ROOT / "docs/agents.md").read_text().splitlines()
    heading = next(place for place, line in enumerate(lines) if line.startswith("| Simulations a step"))
    names, _, rates = (line.replace("`", "").split("|")[2:-1] for line in lines[heading : heading + 3])
    found = [make_task(name.strip()).simulations_per_step for name in names]
    assert found == pytest.approx(list(map(int, rates)), rel=0.15)


def test_the_rate_is_the_same_for_every_seed():
    assert len({make_task("vqsd2", seed=seed).simulations_per_step for seed in range(4)}) == 1
    assert make_task("vqsd2", optimiser="none").simulations_per_step == 1


@pytest.mark.parametrize(
    ("agent", "settings"),
    [("random", {}), ("anneal", {}), ("grow", {}), ("grow", {"jobs": 2}), ("a3c", {"workers": 1})],
)
def test_a_run_stores_its_simulations(tmp_path, agent, settings):
    summary, episodes, _ = search(tmp_path, "h2", agent, steps=200, **settings)
    improvements = pd.read_parquet(tmp_path / "improvements.parquet")["simulations"]
    assert 200 < sum(episodes["simulations"]) <= summary["simulations"] < 200 * 100
    assert improvements.is_monotonic_increasing
    assert 0 < improvements.iloc[-1] <= summary["simulations"]
    assert (summary["simulations_per_step"] > 1) == (agent != "grow")
