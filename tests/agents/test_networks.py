"""The CPU's compiled paths against the libraries' own, and the path of other devices."""

import copy

import numpy as np
import pytest
import torch
from gradients import dense_gradient
from sb3_contrib import MaskablePPO
from searching import agent_on, settings_of
from stable_baselines3 import A2C

from qarena.agents.a3c_worker import Assignment, Worker, make_network
from qarena.agents.networks.adam import RowAdam, moments, shared_step
from qarena.agents.networks.tables import Table, row_gradient
from qarena.config.agents import A3CSettings
from qarena.config.chemistry import ChemistryExperiment
from qarena.errors import InputError
from qarena.runs.chemistry.experiment import training_settings
from qarena.runs.chemistry.learner import ChemistryLearner
from qarena.tasks.loading import make_task


def seen(agent):
    agent.model.train = lambda: None
    agent.advance()
    return torch.as_tensor(agent.model.rollout_buffer.observations).flatten(end_dim=-2)


@pytest.mark.parametrize("angles", [False, True])
def test_the_compiled_encoder_equals_pytorchs_with_its_gradient(angles):
    agent = agent_on(make_task("h2", observe_angles=angles), "ppo")
    observations, encoder = seen(agent), agent.model.policy.features_extractor
    plain, weights = copy.deepcopy(encoder), torch.randn(len(observations), 128)
    outputs = encoder(observations), plain.on_any_device(observations)
    torch.testing.assert_close(*outputs)
    for output in outputs:
        (output * weights).sum().backward()
    assert encoder.cells.weight.grad is None
    for ours, theirs in zip(encoder.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(dense_gradient(ours), theirs.grad, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["ppo", "dqn", "dueling-dqn"])
def test_acting_without_a_gradient_gives_what_training_sees(name):
    agent = agent_on("h2", name, **{} if name == "ppo" else {"learning_starts": 0})
    for _ in range(3):
        agent.advance()
    model, observations = agent.model, torch.as_tensor(agent.model._last_obs)
    network = (lambda seen: model.policy(seen, deterministic=True)) if name == "ppo" else model.q_net
    with torch.no_grad():
        acted = network(observations)
    torch.testing.assert_close(acted, network(observations))


def test_actions_are_drawn_with_the_policys_chances():
    model = agent_on("vqsd2", "ppo").model
    model.policy.action_net.bias.data.copy_(torch.arange(8.0) / 3)
    observations = np.tile(model.env.reset()[:1], (40_000, 1))
    observations[:, -1] = 0
    with torch.no_grad():
        shares = np.bincount(model.policy(torch.as_tensor(observations))[0], minlength=8) / 40_000
    np.testing.assert_allclose(shares, model.policy.action_chances(observations[:1])[0], atol=0.01)
    assert shares[-1] == 0


def test_adam_on_rows_follows_adam_on_the_whole_table():
    torch.manual_seed(0)
    rng, table, bias = np.random.default_rng(0), Table(40, 8).weight, torch.nn.Parameter(torch.zeros(8))
    start, copies = table.detach().clone(), [torch.nn.Parameter(w.detach().clone()) for w in (table, bias)]
    ours, theirs = RowAdam([table, bias], 1e-3), torch.optim.Adam(copies, 1e-3)
    for step in range(300):
        # Row 0 is in every batch. The last batch has every row, with no slope, so that each catches up.
        rows = np.arange(40) if step == 299 else np.array([0, rng.integers(1, 40)])
        slopes = rng.normal(size=(len(rows), 8)).astype(np.float32) * (step < 299)
        row_gradient(table).add(np.float32(rows + 1)[:, None], 1, 0, slopes)
        copies[0].grad = torch.zeros(40, 8).index_add_(0, torch.tensor(rows), torch.tensor(slopes))
        bias.grad = copies[1].grad = torch.tensor(slopes[0])
        ours.step()
        theirs.step()
    torch.testing.assert_close([table[0], bias], [copies[0][0], copies[1]])
    assert (table - copies[0]).norm() < 0.03 * (copies[0] - start).norm()


@pytest.mark.parametrize(("kind", "step"), [(RowAdam, RowAdam.step), (torch.optim.Adam, shared_step)])
def test_the_guard_for_shared_moments_changes_no_step_of_one_process(kind, step):
    """Slopes that grow by β₂/β₁ a step give Adam its longest step, so they come closest to the guard."""
    weights = [torch.nn.Parameter(torch.zeros(3)) for _ in range(2)]
    ours, theirs = kind(weights[:1], 1e-3), torch.optim.Adam(weights[1:], 1e-3)
    for count in range(100):
        weights[0].grad = weights[1].grad = torch.tensor([(0.999 / 0.9) ** count, np.sin(count), 0.0]).float()
        step(ours)
        theirs.step()
    torch.testing.assert_close(*weights)


@pytest.mark.parametrize("path", ["dense", "rows", "idle rows", "pytorch"])
def test_a_gradient_that_reached_the_first_moment_alone_moves_no_weight_far(path):
    """As when A3C's workers collide. Unguarded, the weights would move by 10 million times the rate."""
    weight = Table(1, 2).weight if "rows" in path else torch.nn.Parameter(torch.zeros(1, 2))
    optimiser = (torch.optim.Adam if path == "pytorch" else RowAdam)([weight], 1e-3)
    state, before = moments(optimiser, weight), weight.detach().clone()
    state["exp_avg"] += 0.1
    state["step"] += 1000
    if "rows" in path:
        state["row_steps"] += 999 if path == "idle rows" else 1000
        row_gradient(weight).add(np.ones((1, 1), np.float32), 1, 0, np.zeros((1, 2), np.float32))
    else:
        weight.grad = torch.zeros(1, 2)
    shared_step(optimiser) if path == "pytorch" else optimiser.step()
    assert 0 < (before - weight).min() <= (before - weight).max() < 15e-3


@pytest.mark.parametrize("name", ["ddqn", "a2c", "ppo"])
def test_with_pytorchs_adam_an_idle_row_moves_at_every_update(name):
    agent = agent_on("h2", name, adam="pytorch", **{"learning_starts": 0} if name == "ddqn" else {})
    for _ in range(3):
        agent.advance()
    optimiser = agent.model.policy.optimizer
    (table,) = (weight for weight in optimiser.state if getattr(weight, "is_table", False))
    moving, before = optimiser.state[table]["exp_avg"].abs() > 1e-6, table.detach().clone()
    table.grad.zero_()
    optimiser.step()
    assert type(optimiser) is torch.optim.Adam
    assert moving.any()
    assert (table != before)[moving].all()


def test_chemistry_learns_the_same_with_either_adam():
    weights = []
    for adam, kind in (("compiled", RowAdam), ("pytorch", torch.optim.Adam)):
        experiment = ChemistryExperiment(environment="Dissociation", steps=256, parallel_envs=8, adam=adam)
        learner = ChemistryLearner(experiment, "energy_drop", 0, "cpu")
        learner.train()
        assert type(learner._model.policy.optimizer) is kind
        weights.append(learner.policy_state()["network"])
    torch.testing.assert_close(*weights, rtol=0, atol=1e-4)


def test_only_pytorchs_adam_is_in_the_hash_of_a_runs_settings():
    default, compiled, pytorch = (
        settings_of("h2", "ppo", steps=1, **given)
        for given in ({}, {"adam": "compiled"}, {"adam": "pytorch"})
    )
    assert "adam" not in default.agent_settings
    assert "adam" not in training_settings(ChemistryExperiment(environment="Dissociation"))
    assert default.config_hash == compiled.config_hash != pytorch.config_hash


def test_a_table_still_learns_under_another_optimiser():
    agent = agent_on("h2", "ppo")
    policy = agent.model.policy
    policy.optimizer = torch.optim.SGD(policy.parameters(), 0.1)
    before = policy.features_extractor.cells.weight.detach().clone()
    agent.advance()
    assert not torch.equal(policy.features_extractor.cells.weight, before)


@pytest.mark.parametrize(
    ("name", "library", "settings"),
    [("ppo", MaskablePPO, {"epochs": 1, "batch_size": 512}), ("a2c", A2C, {})],
)
def test_an_update_has_the_clipped_gradient_of_the_librarys_own(name, library, settings):
    agent = agent_on("h2", name, max_gradient_norm=0.05, **settings)
    model, train = agent.model, agent.model.train
    seen(agent)
    model.rollout_buffer.log_probs += np.random.default_rng(0).uniform(
        -0.5, 0.5, model.rollout_buffer.log_probs.shape
    )
    plain = copy.deepcopy(model.policy)
    model.policy.optimizer.step = plain.optimizer.step = lambda: None
    train()
    ours = list(map(dense_gradient, model.policy.parameters()))
    model.policy = plain
    library.train(model)
    torch.testing.assert_close(ours, [weight.grad for weight in plain.parameters()], rtol=1e-3, atol=1e-7)
    assert torch.cat([part.flatten() for part in ours]).norm() == pytest.approx(0.05, rel=1e-3)


@pytest.mark.parametrize("name", ["ppo", "dueling-dqn"])
def test_off_the_cpu_no_forward_pass_reads_a_value(name):
    """A tensor on the device `meta` has none, so NumPy, a copy to the host or a wait would all fail."""
    model = agent_on(make_task("h2", observe_angles=True), name).model
    observations = torch.as_tensor(model.env.reset()).to("meta")
    network = (model.policy if name == "ppo" else model.q_net).to("meta")
    with torch.no_grad():
        assert network(observations)[0].is_meta
    assert network(observations)[-1].requires_grad


def test_an_a3c_update_keeps_the_gradient_on_the_workers_device():
    task, settings = make_task("vqsd2"), A3CSettings()
    shared = make_network(task, settings, "meta")
    shared.optimizer.step = lambda: None
    worker = Worker(Assignment(task, settings, 1, 0.9, 0, "meta", shared))
    for weight in worker.local.parameters():
        weight.grad = torch.zeros_like(weight)
    worker.update()
    assert all(
        a.grad is b.grad and a.is_meta
        for a, b in zip(shared.parameters(), worker.local.parameters(), strict=True)
    )


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("ppo", "width", 10**6),
        ("dqn", "layers", 10**8),
        ("dqn", "buffer_size", 10**11),
        ("a3c", "workers", 10**5),
    ],
)
def test_a_learner_that_cannot_fit_is_refused_by_name(name, key, value):
    with pytest.raises(InputError, match=rf"agent_settings.{name}: .*{value}.* cannot fit"):
        agent_on("h2", name, **{key: value})
