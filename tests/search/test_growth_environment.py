import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from qiskit.quantum_info import SparsePauliOp, Statevector

import qarena  # noqa: F401
from qarena.envs.growth.episodes import SCALE, STEP_COST
from qarena.envs.growth.features import greedy_scores
from qarena.envs.growth.growing import MOVES, Pace
from qarena.errors import InputError
from qarena.growth.space import GrowthSpace


def make(task="h4", **options):
    return gym.make("qarena/CircuitGrowth-v0", task=task, **options)


def greedy(observation, mask):
    scores = greedy_scores(observation.reshape(MOVES, -1), offset=0.003, lookahead_weight=2)
    return np.where(mask, scores, -np.inf).argmax()


def play(env, seed=0):
    (observation, _), steps = env.reset(seed=seed), []
    while not steps or not steps[-1][2]:
        steps.append(env.step(greedy(observation, env.unwrapped.action_masks())))
        observation = steps[-1][0]
    return steps


def test_it_is_a_gymnasium_environment_of_one_shape_for_every_problem():
    small, large = make("h2"), make("lih12")
    check_env(large.unwrapped, skip_render_check=True)
    assert (small.observation_space, small.action_space) == (large.observation_space, large.action_space)


@pytest.mark.parametrize(
    "options", [{"objective": "cx"}, {}, {"objective": "depth", "coupling": "line", "entangler": "cz"}]
)
def test_the_info_is_that_of_the_exported_circuit(options):
    env = make(**options)
    steps = play(env)
    circuit, info = env.unwrapped.to_qiskit(), steps[-1][4]
    energy = Statevector(circuit).expectation_value(env.unwrapped.task.operator).real
    assert info["success"]
    assert energy == pytest.approx(info["cost"], abs=1e-9)
    assert energy + 1.99615033 == pytest.approx(info["error"], abs=1e-7)
    assert [info[key] for key in ("gates", "cx", "depth")] == [
        circuit.size(),
        circuit.num_nonlocal_gates(),
        circuit.depth(),
    ]
    assert np.all(np.diff([step[4]["error"] for step in steps]) <= 1e-12)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


def test_the_return_is_the_share_of_the_greedy_circuit_that_is_saved():
    env = make(objective="cx")
    steps, usual = play(env, seed=3), Pace(GrowthSpace(env.unwrapped.task)).total
    saved = usual - steps[-1][4]["cx"] - STEP_COST * len(steps)
    assert sum(step[1] for step in steps) == pytest.approx(SCALE * saved / usual)


def test_the_features_do_not_depend_on_the_unit_of_energy():
    operator = make().unwrapped.task.operator
    plain, scaled = (
        make(operator).reset(seed=0)[0],
        make(1024 * operator, threshold=1024 * 1.6e-3).reset(seed=0)[0],
    )
    assert plain.any()
    assert scaled == pytest.approx(plain, abs=1e-4)


def test_an_action_that_is_not_on_offer_costs_a_step_and_changes_nothing():
    env = make("h2")
    _, before = env.reset(seed=0)
    assert not env.unwrapped.action_masks()[-1]
    _, reward, ended, _, after = env.step(MOVES - 1)
    assert (reward, ended, after, env.unwrapped.episodes.steps[0]) == (-1, False, before, 1)


def test_an_episode_ends_at_the_limit_or_at_once_where_nothing_is_to_gain():
    *_, (_, reward, _, _, info) = play(make(max_gates=16))
    assert (info["success"], info["gates"] <= 16, reward < -SCALE / 2) == (False, True, True)
    ((_, _, _, _, info),) = play(make(SparsePauliOp(["ZZ", "IZ"])))
    assert info["success"]


def test_a_family_draws_a_problem_for_each_episode():
    envs = gym.make_vec("qarena/CircuitGrowth-v0", num_envs=8, task="h4", growth={"train": ["h2", "lih4"]})
    observations, info = envs.reset(seed=0)
    assert set((info["cost"] - info["error"]).round(2)) == {-1.14, -7.79}
    for _ in range(20):
        observations, _, _, _, info = envs.step(list(map(greedy, observations, envs.action_masks())))
    assert {circuit.num_qubits for circuit in envs.to_qiskit()} == {4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "vqc3"}, "needs an operator or a target state"),
        ({"noise": "paper"}, "noise does not apply"),
        ({"observe_angles": True}, "observe_angles does not apply"),
        ({"growth": {"train": ["h44"]}}, "growth: h44: unknown task"),
        (
            {"growth": {"train": {"a": {"kind": "ising", "qubits": 4, "coupling": "line"}}}},
            "coupling is the task's",
        ),
    ],
)
def test_what_cannot_be_grown_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)
