import contextlib
import itertools
import math

import numpy as np
import pytest
import torch
from qiskit.quantum_info import Statevector
from scipy import special, stats
from searching import agent_on, search

import qarena
from qarena.agents import BudgetSpent
from qarena.agents.dqas import structure_gradient
from qarena.agents.evolve import crowding_distances, ranking
from qarena.agents.gqe import grpo_loss, matching_loss
from qarena.agents.mcts import Node, best_child
from qarena.agents.networks.transformer import Transformer
from qarena.agents.tensorrl import error_operator
from qarena.agents.warm_start.brickwork import fitted
from qarena.agents.warm_start.dmrg import dmrg
from qarena.tasks.loading import make_task

GHZ = np.array([0.6, 0, 0, 0, 0, 0, 0, 0.8])  # which takes a rotation and two CX


def spent(agent):
    with contextlib.suppress(BudgetSpent), agent.search.meter.listening():
        while True:
            agent.advance()
    return agent.search.ledger


def test_crlqas_halts_at_negative_binomial_limits_as_a_failure():
    task = make_task("lih4", optimiser="none", curriculum={"kind": "fixed"})  # no episode can succeed
    agent = agent_on(task, "crlqas", steps=6000, halting=0.25, learning_starts=10**6)
    episodes = spent(agent).episodes
    limit = stats.nbinom(task.horizon, 0.8)
    assert limit.mean() == pytest.approx(task.horizon / 4)
    lengths = [episode.steps for episode in episodes]
    assert np.mean(lengths) == pytest.approx(limit.mean(), rel=0.06)
    assert np.var(lengths) == pytest.approx(limit.var(), rel=0.25)


def test_crlqas_learns_that_a_halt_ends_the_episode_with_the_failure_reward():
    task = make_task("lih4", optimiser="none", curriculum={"kind": "fixed"})
    agent = agent_on(task, "crlqas", steps=400, halting=0.1, environments=1, learning_starts=10**6)
    episodes, replay = spent(agent).episodes, agent.model.replay_buffer
    ends = [episode.total_steps - 1 for episode in episodes]
    assert np.flatnonzero(replay.dones[:399]).tolist() == [end for end in ends if end < 399]
    assert set(replay.rewards[ends[:-1], 0]) == {-5} == {episode.reward for episode in episodes}


@pytest.mark.parametrize(("name", "moves"), [("crlqas", True), ("ddqn", False)])
def test_crlqas_alone_moves_its_threshold_to_the_best_error_without_noise(name, moves):
    task = make_task("lih4", max_gates=3, curriculum={"period": 5, "successes": 1000})
    agent = agent_on(task, name, steps=300, learning_starts=10**6)
    best = spent(agent).best.error
    assert best > 10 * task.threshold
    assert agent.search.curriculum.threshold == pytest.approx(best + 5e-4 if moves else task.threshold)


def test_crlqas_optimises_with_adam_spsa_under_shots():
    task = make_task("h2", noise={"shots": 1000}, spsa_evaluations=20, gate_set=["ry"])
    budget = spent(agent_on(task, "crlqas", steps=8, environments=1))
    assert task.environment.optimiser == "spsa"
    assert 8 * 20 <= budget.simulations <= 8 * 24


@pytest.mark.parametrize("name", ["lih4", "ising5"])
def test_dmrg_is_exact_at_full_bond_and_else_keeps_to_its_bond(name):
    task = make_task(name)
    matrix, rng = task.operator.to_matrix().real, np.random.default_rng(0)
    energies = []
    for bond in (1, 2, 4):
        energy, state = dmrg(matrix.__matmul__, rng.normal(size=len(matrix)), bond=bond, sweeps=3)
        ranks = [np.linalg.matrix_rank(state.reshape(2**cut, -1), 1e-9) for cut in range(1, task.qubits)]
        assert max(ranks) <= bond
        assert energy == pytest.approx(state @ matrix @ state)
        energies.append(energy)
    assert energies[0] > energies[1] > energies[2] == pytest.approx(np.linalg.eigvalsh(matrix)[0])


@pytest.mark.parametrize("source", ["lih4", "H 0 0 0; H 0 0 3", np.exp(1j * np.arange(8)) / 8**0.5])
def test_the_warm_start_minimises_the_tasks_own_error(source):
    task, rng = make_task(source), np.random.default_rng(0)
    gates = [task.gates[index] for index in rng.integers(len(task.gates), size=30)]
    circuit = task.circuit(gates, rng.normal(size=30))
    state, (apply, _) = Statevector(circuit.to_qiskit()).data, error_operator(task.problem)
    assert np.vdot(state, apply(state[:, None])) == pytest.approx(task.score(circuit).error)


def test_the_brickwork_prepares_a_state_that_it_can_hold_without_idle_bricks():
    pair = np.array([0.6, 0, 0, 0.8])
    state = np.kron([0, 1, 0, 0], pair)
    circuit = fitted(make_task("ising4"), state, 1, np.random.default_rng(0))
    assert abs(np.vdot(Statevector(circuit.to_qiskit()).data, state)) ** 2 > 1 - 2e-4
    assert circuit.cx == 1


def test_tensorrl_counts_its_warm_start_in_gates_steps_and_simulations():
    task = make_task("ising4")
    agent = agent_on(task, "tensorrl", steps=300, learning_starts=10**6)
    budget, start = agent.search.ledger, agent.search.task.start
    assert start.cx > 0 == len(task.start)
    assert budget.steps > len(start)  # a fit for each gate that it tried to drop
    assert budget.simulations > 4 * 2 * 5 * 8  # guesses, sweeps, sites and the least vectors at each
    _, product_state = dmrg(task.operator.to_matrix().real.__matmul__, np.ones(16), bond=1, sweeps=3)
    product_energy = Statevector(product_state).expectation_value(task.operator).real
    assert Statevector(start.to_qiskit()).expectation_value(task.operator).real < product_energy
    before = len(budget.episodes)
    assert {episode.gates - episode.steps for episode in spent(agent).episodes[before:]} == {len(start)}


def test_a_kept_tensorrl_policy_plays_behind_its_warm_start(tmp_path):
    search(tmp_path, "lih4", "tensorrl", steps=120, width=8)
    start = agent_on("lih4", "tensorrl").search.task.start
    for result in qarena.load_policy(tmp_path).sample(episodes=2):
        assert result.gates == len(start) + result.steps


def test_the_transformer_draws_by_its_logits_given_the_earlier_tokens_alone():
    torch.manual_seed(0)
    model = Transformer(torch.zeros(3), 3, width=8, layers=2)
    torch.nn.init.normal_(model.head.weight, std=0.3)
    every = torch.tensor(list(itertools.product(range(3), repeat=3)))
    with torch.no_grad():
        chances = (-2 * model(every)).softmax(dim=2).gather(2, every[:, :, None]).prod(dim=1).ravel()
    assert chances.sum() == pytest.approx(1)  # which needs causal attention
    noise = torch.tensor(np.random.default_rng(0).gumbel(size=(4000, 3, 3)), dtype=torch.float32)
    counts = np.bincount(model.generate(-2, noise).numpy() @ [9, 3, 1], minlength=27)
    assert counts / 4000 == pytest.approx(chances.numpy(), abs=0.02)


def test_gqes_losses_on_paper():
    costs = torch.tensor([1.0, 7.0, 2.0])  # the advantages are 1, -1 and 0
    ratios = torch.tensor([[1.5], [1.5], [1.5]])
    assert grpo_loss(ratios.log(), 0 * ratios, costs) == pytest.approx(-(1.2 - 1.5) / 3, abs=1e-5)
    assert matching_loss(torch.tensor([[0.5, 0.5], [2.0, 3.0], [1.0, 2.0]]), costs) == pytest.approx(5 / 3)


@pytest.mark.parametrize(("loss", "epochs"), [("grpo", 1), ("matching", 3)])
def test_gqe_learns_to_write_better_circuits_without_optimising_an_angle(loss, epochs):
    task = make_task(np.array([1, -1, 1, -1]) / 2, gate_set=["ry", "cx"], optimiser="none")
    fixed = {"fixed_angles": 1, "largest_angle": math.pi / 2, "length": 1, "learning_rate": 0.01}
    agent = agent_on(task, "gqe", steps=1500, loss=loss, epochs=epochs, width=16, **fixed)

    def successes():
        return np.mean([agent.cost(sequence) < 1 for sequence in agent.generate(100).numpy()])

    before = successes()
    for _ in range(25):
        agent.advance()
    assert before < 0.1
    assert successes() > 0.3
    assert agent.search.ledger.simulations == 200 + 25 * 50
    assert sorted(agent.search.ledger.best.circuit.angles) == [-math.pi / 2, math.pi / 2]


@pytest.mark.parametrize(("spread", "beta"), [(0, 1.02**3), (100, 1.02**-3)])
def test_gqe_cools_while_its_costs_differ(spread, beta):
    agent = agent_on("h2", "gqe", spread=spread, batch_size=10, gate_cost=0.05)
    for _ in range(3):
        agent.advance()
    assert agent.beta == pytest.approx(beta)


def test_dqas_estimates_the_gradient_of_the_mean_loss():
    rng = np.random.default_rng(0)
    logits, losses = torch.tensor(rng.normal(size=(2, 3)), requires_grad=True), rng.normal(size=(3, 3))
    first, second = logits.softmax(dim=1)
    (first @ torch.tensor(losses) @ second).backward()
    chances = special.softmax(logits.detach().numpy(), axis=1)
    choices = np.column_stack([rng.choice(3, 50_000, p=row) for row in chances])
    drawn = losses[*choices.T]
    assert structure_gradient(chances, choices, drawn - drawn.mean()) == pytest.approx(logits.grad, abs=0.01)


def test_dqas_trains_its_structure_and_its_shared_angles_together():
    task = make_task(np.array([0.6, 0, 0, 0.8]), gate_set=["ry", "cx"], threshold=0.02)
    agent = agent_on(task, "dqas", length=1.5, fine_tuned=1, batch_size=32, gate_cost=0.01)
    for _ in range(80):
        agent.advance()
    likeliest = agent.logits.argmax(axis=1)
    places = agent.pool.placed(likeliest)
    circuit = task.circuit(agent.pool.gates[likeliest[places]], agent.angles[places, likeliest[places]])
    assert abs(Statevector(circuit.to_qiskit()).data @ [0.6, 0, 0, 0.8]) ** 2 > 0.98
    assert agent.search.ledger.steps == 80 + 80 * 32 // task.simulations_per_step


def test_evolve_ranks_by_front_and_then_by_crowding_with_copies_last():
    front = np.array([[0, 10], [1, 9], [5, 3], [10, 0]], dtype=float)
    assert crowding_distances(front) == pytest.approx([np.inf, 1.2, 1.8, np.inf])
    dominated, copy, dominated_twice = [6, 4], [0, 10], [7, 7]
    assert ranking(np.array([dominated_twice, dominated, *front, copy])).tolist() == [2, 5, 4, 3, 1, 0, 6]


def test_evolve_never_loses_the_ends_of_its_front_and_finds_the_shortest_circuit():
    agent, ends = agent_on(make_task(GHZ), "evolve", population=32), []
    for _ in range(40):
        agent.advance()
        ends.append(np.min([one.objectives for one in agent.population], axis=0))
    assert (np.diff(ends, axis=0) <= 0).all()
    assert agent.search.ledger.steps == 40 * 32
    assert min(len(one.genome) for one in agent.population if one.objectives[0] == 0) == 3


def test_evolve_keeps_circuits_of_many_sizes_where_all_have_the_same_error():
    agent = agent_on(make_task("h2", optimiser="none"), "evolve", population=8)
    for _ in range(30):
        agent.advance()
    assert len({one.objectives[0] for one in agent.population}) == 1
    assert len({len(one.genome) for one in agent.population}) == 8


def test_evolves_first_generation_gets_below_hartree_fock():
    task = make_task("lih6", start="hartree-fock", gate_set=["ry", "cx"])
    agent = agent_on(task, "evolve")
    agent.advance()
    assert agent.search.ledger.best.error < 0.5 * task.score(task.start).error


def test_mcts_selects_by_the_upper_confidence_bound():
    known, doubtful = Node({}, 0, [], visits=99, total=99), Node({}, 0, [], visits=1, total=0)
    parent = Node({}, 0, [], [known, doubtful], visits=100)
    even = 1 / (math.sqrt(2 * math.log(100)) * (1 - 99**-0.5))
    assert best_child(parent, 0.99 * even) is known
    assert best_child(parent, 1.01 * even) is doubtful


def test_mcts_pays_a_step_for_each_node_and_its_nodes_are_the_learners_episodes():
    task = make_task("h2")
    agent = agent_on(task, "mcts", rollout=0)
    for _ in range(120):
        agent.search_round()

    def below(node, actions):
        for child in node.children:
            assert child.snapshot["steps"] == actions + 1
            yield child
            yield from below(child, actions + 1)

    nodes = list(below(agent.root, 0))
    assert len(nodes) == agent.search.ledger.steps == agent.root.visits == 120
    assert agent.root.total == pytest.approx(sum(child.total for child in agent.root.children))
    deepest = max(nodes, key=lambda node: node.snapshot["steps"])
    assert deepest.snapshot["steps"] > 1
    agent.env.restore(deepest.snapshot)
    circuit, error, _ = agent.env.circuit_env.evaluation
    energy = Statevector(circuit.to_qiskit()).expectation_value(task.operator).real
    assert energy - task.problem.minimum == pytest.approx(error)


def test_mcts_finds_the_shortest_circuit_and_goes_on_in_a_tree_that_it_knows_to_its_end():
    budget = spent(agent_on(make_task(GHZ), "mcts", steps=4000, rounds=400, rollout=3))
    assert (len(budget.best.circuit), budget.steps) == (3, 4000)
    assert budget.best.error < 1e-9
    assert spent(agent_on(make_task("ghz3", max_gates=2), "mcts", steps=1500, rounds=1000)).steps == 1500
