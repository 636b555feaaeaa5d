import pandas as pd
import pytest
from searching import qarena
from typer.testing import CliRunner

from qarena.analysis.search.own_table import read_results
from qarena.cli import app
from qarena.errors import InputError

CLEAN = "task,agent,error,gates,depth\nh2,ppo,0.001,10,4\nh2,dqn,0.003,6,4\nh2,a2c,0.002,7,8\n"
WEIGHTS = ["--weights", "0.6", "0.1", "0.3", "0"]


def rank(file):
    out = file.with_name("ranking.csv")
    CliRunner().invoke(app, ["rank", str(file), *WEIGHTS, "--out", str(out)], catch_exceptions=False)
    return pd.read_csv(out)


def test_the_papers_table_4(shared_data, tmp_path):
    done = qarena("rank", shared_data / "benchrl-qas-table4.csv", *WEIGHTS, "--out", tmp_path / "r.csv")
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(tmp_path / "r.csv").round(4)
    first = table[table["rank"] == 1]
    assert list(zip(first["agent"], first["score"], strict=True)) == [
        ("ddqn", 0.102),
        ("a3c", 0.119),
        ("tppo", 0.0391),
    ]
    last = table[table["task"].str.startswith("beh2")].iloc[-1]
    assert (last["agent"], last["score"]) == ("ppo", 0.6)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.upper().encode(),
        CLEAN.replace("task", "Molecule").encode(),
        ("My results, May\n\n" + CLEAN.replace("\n", "\n,,,,\n")).encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, saved):
    (tmp_path / "t.csv").write_bytes(saved)
    table = rank(tmp_path / "t.csv")
    assert table["agent"].tolist() == ["ppo", "dqn", "a2c"]
    assert table["score"].tolist() == pytest.approx([0.1, 0.6, 0.625])
    assert table["score_at_threshold"].tolist() == pytest.approx([0.1, 0.6, 0.6 * 4 / 14 + 0.325])


def test_parquet_gives_the_same_ranking(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN)
    pd.read_csv(tmp_path / "t.csv").to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(rank(tmp_path / "t.parquet"), rank(tmp_path / "t.csv"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.003", "", "line 3, column error: the value is missing"),
        ("0.003", "nan", "line 3, column error: 'nan' is not a finite number"),
        ("0.003", "inf", "line 3, column error: 'inf' is not a finite number"),
        (",6,", ",-6,", "line 3, column gates: -6 is negative"),
        ("dqn", "", "line 3, column agent: the value is missing"),
        ("depth", "layers", "has no column 'depth'"),
        ("agent", "who", "has no header row"),
    ],
)
def test_a_fault_is_named_and_nothing_is_ranked(tmp_path, old, new, message):
    (tmp_path / "t.csv").write_text(CLEAN.replace(old, new))
    with pytest.raises(InputError, match=message):
        rank(tmp_path / "t.csv")
    assert not (tmp_path / "ranking.csv").exists()


@pytest.mark.parametrize(
    ("budgets", "warning"),
    [
        (("100,7", "100,9"), ""),
        (("100,7", "120,7"), ""),
        (("100,7", "5000,9"), "unequal budgets are ranked together on all: a had 100 steps, and b had 5,000"),
        (("100,7", ",9"), "not known whether the runs had equal budgets"),
    ],
)
def test_runs_of_unequal_budgets_are_ranked_with_a_warning(tmp_path, caplog, budgets, warning):
    file = tmp_path / "runs.csv"
    file.write_text("agent,error,steps,episodes\na,0.1,{}\nb,0.2,{}\nrandom,0.3,1,1\n".format(*budgets))
    assert len(read_results(file, (1, 0, 0, 0), None)) == 3
    assert warning in caplog.text
    assert bool(caplog.text) == bool(warning)
