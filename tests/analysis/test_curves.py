import numpy as np
import pandas as pd
import pytest

from qarena.analysis.search.findings import on_flatness
from qarena.analysis.search.headlines import _on_circuit
from qarena.analysis.search.learning import learning_table
from qarena.analysis.search.learning_curves import CURVE_COLUMNS, POLICY_COLUMNS, curve_of, final_policy
from qarena.analysis.search.quality import qualities
from qarena.storage.parquet import write_table

SUMMARY = {"steps": 2000, "threshold": 0.1, "noise": "none"}


def write(folder, name, **columns):
    frame = pd.DataFrame(columns).assign(cx=0, depth=1, reward=0.0)
    write_table(frame.assign(success=frame["error"] <= 0.1), folder / f"{name}.parquet")


def test_one_lucky_episode_makes_no_point_and_the_best_so_far_follows_the_improvements(tmp_path):
    ends = [50, *range(300, 2001, 10)]
    write(tmp_path, "episodes", total_steps=ends, gates=[3] + [20] * 171, error=[0.0] + [1.0] * 171)
    write(tmp_path, "improvements", step=[150, 400, 1001], gates=[2, 10, 5], error=[0.5, 0.1, 0.0])
    curve = pd.DataFrame(curve_of(tmp_path, SUMMARY)[0], columns=CURVE_COLUMNS).set_index("steps")
    assert curve["gates"].dropna().to_dict() == dict.fromkeys(range(500, 2001, 100), 20)
    assert curve["best_merit"].tolist() == [0] * 3 + [0.1] * 7 + [0.2] * 10
    assert curve["best_error"].fillna(-1).tolist()[:4] == [-1, 0.5, 0.5, 0.1]


def test_a_policys_circuit_is_its_median_episode(tmp_path):
    write(tmp_path, "final", gates=[4, 2, 9, 6, 3], error=[0.0, 0.9, 0.05, 0.0, 0.2])
    policy = final_policy(tmp_path, SUMMARY)
    assert [policy[f"policy_{name}"] for name in ("gates", "success_rate", "merit")] == [9, 0.6, 1 / 9]
    assert final_policy(tmp_path, SUMMARY | {"noise": "paper", "threshold": 0.01})["policy_error"] == 0.05


def test_quality_is_relative_to_the_best_on_the_same_instance():
    runs = pd.DataFrame({"agent": list("abab"), "seed": [0, 0, 1, 1], "merit": [1 / 4, 1 / 8, 1 / 8, 0]})
    runs = runs.assign(task="t", noise="none", held_out=False, policy_merit=np.nan)
    curves = pd.concat([runs.assign(best_merit=0.0), runs.assign(best_merit=runs["merit"])])
    assert qualities(runs.assign(instance=0), curves)["best"].tolist() == [1, 0.5, 0.5, 0]
    drawn = qualities(runs.assign(instance=runs["seed"]), curves)
    assert drawn["anytime"].tolist() == pytest.approx([0.5, 0.25, 0.5, 0])


def test_a_curve_that_still_rises_or_never_rose_is_named_and_a_converged_one_is_not():
    merits = {"rising": np.linspace(0, 1, 20), "converged": np.arange(20) > 9, "stuck": np.zeros(20)}
    runs = pd.DataFrame({"task": list(merits), "noise": "none", "agent": "ppo", "base": "ppo", "seed": 0})
    runs = runs.assign(merit=1.0, held_out=False, instance=0, **dict.fromkeys(POLICY_COLUMNS, 1.0))
    curves = (
        runs.assign(merit=list(merits.values()), best_merit=1.0).explode("merit").astype({"merit": float})
    )
    assert on_flatness(learning_table(runs, curves, qualities(runs, curves)), runs) == (
        "Some learners were still improving when their budget ended, on rising (1). "
        "Some learners ended with episodes no better than their first, on stuck (1)."
    )


def test_the_report_opens_with_a_molecules_circuit_and_not_a_familys():
    runs = pd.DataFrame({"task": ["h2", "growth"], "noise": "none", "held_out": [False, True]})
    shortest = runs.assign(method="grow", gates=[6, 25], cx=3, error=1e-4, success=True)
    usual = shortest.assign(method="uccsd", gates=[40, 500])
    assert _on_circuit(runs, shortest, usual).startswith(
        "The shortest circuit for the molecule h2 has 6 gates"
    )
