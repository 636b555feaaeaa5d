import pandas as pd
import pytest
from judges import cost_of
from qiskit import qasm3
from searching import qarena
from typer.testing import CliRunner

from qarena.cli import app
from qarena.errors import InputError

EPISODES = ["episode", "steps", "error", "gates", "cx", "depth", "success", "reward", "seconds"]
SUMMARY = ["task", "noise", "agent", "seed", "cost", "error", "noiseless_error", "gates", "cx", "depth"]
SUMMARY += ["success", "steps", "seconds_per_episode", "device", "config_hash", "format_version"]


def search(*arguments):
    return CliRunner().invoke(app, ["search", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.mark.slow
def test_a_molecules_file_needs_no_options(tmp_path):
    (tmp_path / "hydrogen.xyz").write_text("2\n\nH 0 0 0\nH 0 0 0.742\n")
    done = qarena("search", "hydrogen.xyz", cwd=tmp_path)
    for text in (
        "2 electrons in 2 orbitals",
        "-1.13726334",
        "anneal",
        "uccsd",
        "adapt-vqe",
        "hardware-efficient",
    ):
        assert text in done.stdout, done.stderr
    file = tmp_path / done.stdout.splitlines()[-1].removeprefix("Circuit: ")
    circuit = qasm3.load(file)
    assert circuit.size() == 5
    assert cost_of(pd.read_parquet(file.with_name("instance.parquet")), circuit) < -1.13726334 + 1.6e-3


def test_the_three_files_have_the_promised_columns(tmp_path):
    search(
        "h2",
        "--agent",
        "random",
        "--seed",
        3,
        "--steps",
        300,
        "--noise",
        "paper",
        "--out",
        tmp_path,
        "--no-baselines",
    )
    assert set(EPISODES) <= set(pd.read_parquet(tmp_path / "episodes.parquet"))
    (row,) = pd.read_parquet(tmp_path / "summary.parquet")[SUMMARY].to_dict("records")
    assert (row["task"], row["noise"], row["agent"], row["seed"], row["steps"]) == (
        "h2",
        "paper",
        "random",
        3,
        300,
    )
    assert (
        qasm3.load(tmp_path / "best.qasm").size()
        == row["gates"]
        >= qasm3.load(tmp_path / "pruned.qasm").size()
    )


def test_a_device_from_options_and_a_noise_file(tmp_path):
    (tmp_path / "ising.txt").write_text("-1 ZZI\n-1 IZZ\n-0.5 XXX\n")
    (tmp_path / "lab.yaml").write_text("two_qubit: {0-2: 1e-4, default: 2e-4}")
    device = ("--coupling", "0-2,2-1", "--entangler", "cz", "--noise", tmp_path / "lab.yaml")
    search(tmp_path / "ising.txt", *device, "--steps", 3000, "--out", tmp_path)
    (row,) = pd.read_parquet(tmp_path / "summary.parquet").to_dict("records")
    assert row["noiseless_error"] + 1e-4 < row["error"] < 1.6e-3
    lines = (tmp_path / "best.qasm").read_text().splitlines()
    assert {line for line in lines if line.startswith("c")} == {"cz q[0], q[2];", "cz q[1], q[2];"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["h2", "--agent", "pop"], "the nearest is 'ppo'"),
        (["h2", "--noise", "papers"], "the nearest is 'paper'"),
        (["ghz3", "--charge", 1], "charge does not apply"),
        (["H 0 0 0; H 0 0 1", "--spin", 1], "spin"),
        (["absent.xyz"], "absent.xyz: no such file"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        search(*arguments, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_another_run_in_the_folder_is_kept_and_a_file_is_no_folder(tmp_path):
    search("ghz3", "--steps", 50, "--out", tmp_path)
    first = (tmp_path / "best.qasm").read_text()
    search("ghz3", "--steps", 60, "--seed", 1, "--out", tmp_path)
    assert [file.read_text() for file in tmp_path.glob("replaced-*/best.qasm")] == [first]
    with pytest.raises(InputError, match="cannot be written as a folder"):
        search("ghz3", "--steps", 10**9, "--out", tmp_path / "best.qasm")


def test_a_bound_that_a_circuit_beats_is_an_error_and_no_success(tmp_path):
    (tmp_path / "h.txt").write_text("-1 ZZ\n-1 XI\n-1 IX\n")
    with pytest.raises(InputError, match="is no lower bound: a circuit reaches"):
        search(tmp_path / "h.txt", "--minimum", -1.2, "--out", tmp_path)


def test_an_error_is_one_line_without_a_traceback():
    done = qarena("search", "lih5")
    assert done.returncode == 1
    assert done.stderr.startswith("error: unknown task 'lih5'; the nearest is 'lih")
    assert done.stderr.count("\n") == 1
