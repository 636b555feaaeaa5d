import pickle
import zipfile

import numpy as np
import pytest
from qiskit.quantum_info import SparsePauliOp, Statevector
from searching import LEARNERS, search

import qarena
from qarena.config.chemistry import ChemistryExperiment
from qarena.errors import InputError
from qarena.runs.chemistry.job import run_experiment
from qarena.storage.parquet import read_table


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ppo")
    search(folder, "h2", "ppo", steps=30_000)
    return folder


@pytest.mark.slow
def test_a_kept_policy_builds_what_it_learned_also_on_another_geometry(trained):
    policy = qarena.load_policy(trained)
    for task, energy in ((None, -1.13726334), ("H 0 0 0; H 0 0 0.9", -1.12056028)):
        results = policy.sample(task, episodes=40, seed=0)
        assert len(results) == 40
        assert np.median([result.gates for result in results]) <= 15  # a random policy's is 26
        for result in results:
            assert Statevector(result.circuit).expectation_value(result.operator).real == pytest.approx(
                result.cost
            )
        assert min(result.cost for result in results) == pytest.approx(energy, abs=1e-6)


def test_sampling_follows_its_seed(trained):
    policy = qarena.load_policy(trained / "policy.npz")
    first, again, other = ([r.circuit for r in policy.sample("h2", 300, seed)] for seed in (1, 1, 2))
    assert first == again != other
    assert len({r.evaluation.circuit.to_qasm() for r in policy.sample(episodes=3, deterministic=True)}) == 1


@pytest.mark.parametrize("agent", LEARNERS)
def test_every_learner_keeps_a_policy_of_plain_arrays(tmp_path, agent):
    search(tmp_path, "vqsd2", agent, steps=300, seed=3, width=16)
    with (
        zipfile.ZipFile(tmp_path / "policy.npz") as archive,
        np.load(tmp_path / "policy.npz", allow_pickle=False) as arrays,
    ):
        assert all(arrays[name.removesuffix(".npy")].dtype != object for name in archive.namelist())
    for result in qarena.load_policy(tmp_path).sample(episodes=4):
        assert result.gates == result.steps  # no action was illegal
        np.testing.assert_array_equal(
            result.task.problem.instance(), read_table(tmp_path / "instance.parquet")
        )


def test_another_geometry_takes_the_runs_active_space(tmp_path):
    search(tmp_path, "lih6", "a2c", steps=50)
    policy = qarena.load_policy(tmp_path)
    (result,) = policy.sample("Li 0 0 0; H 0 0 1.6", episodes=1)
    assert result.task.problem.hamiltonian.details["active_orbitals"] == [1, 2, 5]
    assert policy.sample(SparsePauliOp("ZZZZZZ"), episodes=1)[0].circuit.num_qubits == 6
    with pytest.raises(InputError, match=r"trained for 6 qubits.*this task has 4 qubits"):
        policy.sample("h2")


@pytest.mark.parametrize("fault", ["control", "truncated", "pickle", "checkpoint"])
def test_what_is_no_policy_is_refused_by_name(tmp_path, trained, fault):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (tmp_path / "policy.npz").write_bytes((trained / "policy.npz").read_bytes()[:-300])
    if fault == "control":
        search(tmp_path, "ghz3", "random", steps=20)  # it removes the earlier run's policy
    elif fault == "pickle":
        (tmp_path / "policy.npz").write_bytes(pickle.dumps(Trap()))
    elif fault == "checkpoint":
        qarena.storage.checkpoint.save_checkpoint(tmp_path / "policy.npz", {}, config_hash="")
    with pytest.raises(InputError, match=r"policy\.npz: "):
        qarena.load_policy(tmp_path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("algorithm", ["ppo", "sac", "dqn"])
def test_a_chemistry_policy_plays_its_scored_episodes_again_and_takes_another_geometry(tmp_path, algorithm):
    settings = {
        "environment": "GeometryOpt",
        "options": {"geometry": "H 0 0 0; H 0 0 1.0", "steps": 4},
        "controls": [],
    }
    settings |= {
        "algorithm": algorithm,
        "steps": 32,
        "parallel_envs": 2,
        "rollouts": 1,
        "rewards": ["zero", "energy_drop"],
    }
    run_experiment(
        ChemistryExperiment.parse(settings | {"hyperparameters": {"ppo": {"n_steps": 8, "batch_size": 16}}}),
        0,
        tmp_path,
    )
    policy = qarena.load_policy(tmp_path, reward="energy_drop")
    (again,) = policy.sample(episodes=1, seed=2**40)
    scored = read_table(tmp_path / "paths.parquet").query("reward == 'energy_drop'")
    assert [visit.energy for visit in again.path] == scored["energy"].tolist()
    (stretched,) = policy.sample("H 0 0 0; H 0 0 2.0", episodes=1)
    assert stretched.path[0].coordinate > 1.6
    with pytest.raises(InputError, match="unknown reward 'barrier'"):
        qarena.load_policy(tmp_path, reward="barrier")


def test_a_dissociation_policy_starts_from_another_bond(tmp_path):
    settings = {"environment": "Dissociation", "options": {"steps": 3}, "controls": [], "rollouts": 1}
    settings |= {
        "steps": 16,
        "parallel_envs": 2,
        "hyperparameters": {"ppo": {"n_steps": 8, "batch_size": 16}},
    }
    run_experiment(ChemistryExperiment.parse(settings), 0, tmp_path)
    policy = qarena.load_policy(tmp_path)
    starts = [result.path[0].coordinate for result in policy.sample("H 0 0 0; H 0 0.72 0.96", episodes=2)]
    assert starts == pytest.approx([1.2, 1.2])
    with pytest.raises(InputError, match="give two atoms, not H4"):
        policy.sample("H 0 0 0; H 0 0 1; H 0 0 2; H 0 0 3")
