import numpy as np
import pandas as pd
import pytest
from invented import run, study_of

from qarena.analysis.search.findings import on_flatness, unflattened
from qarena.analysis.search.headlines import _on_circuit
from qarena.analysis.search.learning import learning_table
from qarena.analysis.search.learning_curves import (
    CURVE_COLUMNS,
    IMPROVEMENT_COLUMNS,
    curve_of,
    final_policy,
    improvements_of,
    longest_success,
)
from qarena.analysis.search.measures import anytime_table, qualities
from qarena.errors import InputError
from qarena.storage.parquet import write_table

SUMMARY = {"steps": 2000, "threshold": 0.1, "noise": "none"}


def write(folder, name, **columns):
    frame = pd.DataFrame(columns).assign(cx=0, depth=1, reward=0.0)
    write_table(frame.assign(success=frame["error"] <= 0.1), folder / f"{name}.parquet")


def test_one_lucky_episode_makes_no_point(tmp_path):
    ends = [50, *range(300, 2001, 10)]
    write(tmp_path, "episodes", total_steps=ends, gates=[3] + [20] * 171, error=[0.0] + [1.0] * 171)
    curve = pd.DataFrame(curve_of(tmp_path, SUMMARY)[0], columns=CURVE_COLUMNS).set_index("steps")
    assert curve["gates"].dropna().to_dict() == dict.fromkeys(range(500, 2001, 100), 20)
    assert curve["episodes"][[100, 2000]].tolist() == [1, 172]


def test_a_success_that_is_only_more_accurate_is_no_improvement(tmp_path):
    found = {
        "step": [1, 150, 400, 500, 1001],
        "gates": [2, 2, 10, 10, 5],
        "error": [0.6, 0.5, 0.1, 0.05, 0.0],
    }
    write(tmp_path, "improvements", cpu_seconds=1.0, **found)
    kept = pd.DataFrame(improvements_of(tmp_path, SUMMARY), columns=IMPROVEMENT_COLUMNS)
    assert kept[["steps", "size"]].to_numpy().tolist() == [[1, 2], [150, 2], [400, 10], [1001, 5]]
    assert kept["simulations"].isna().all()


@pytest.mark.parametrize("noise", ["none", "paper"])
def test_a_policys_circuit_is_its_median_episode_by_size_among_successes(tmp_path, noise):
    write(tmp_path, "final", gates=[4, 2, 9, 6, 3], error=[0.05, 0.9, 0.0, 0.01, 0.2])
    policy = final_policy(tmp_path, SUMMARY | {"noise": noise})
    assert [policy[f"policy_{name}"] for name in ("gates", "success_rate")] == [9, 0.6]
    assert final_policy(tmp_path, SUMMARY | {"noise": noise, "threshold": 0.01})["policy_error"] == 0.05
    assert longest_success(tmp_path, SUMMARY | {"noise": "paper"}) == 9


def measured(*runs, unit="steps"):
    return qualities(*study_of(*runs)[:3], unit)


def test_quality_is_relative_to_the_best_on_the_same_instance():
    ends = [("a", 0, 0.0, 4), ("b", 0, 0.0, 8), ("a", 1, 0.0, 8), ("b", 1, 0.5, 2)]
    runs = [run(agent, (51, error, gates), seed=seed) for agent, seed, error, gates in ends]
    assert measured(*runs)["best"].tolist() == [1, 0.5, 0.5, 0]
    drawn = measured(*(one | {"instance": one["seed"]} for one in runs))
    assert drawn["anytime"].tolist() == pytest.approx([0.5, 0.25, 0.5, 0])


def test_under_noise_a_success_counts_its_size_and_a_miss_its_error_below_any_success():
    ends = {"short": (0.09, 6), "long": (0.01, 30), "near": (0.125, 2), "far": (0.5, 2)}
    runs = [run(agent, (1, *end), noise="paper") for agent, end in ends.items()]
    for measure in ("anytime", "best", "policy"):
        assert measured(*runs)[measure].tolist() == pytest.approx([1, 0.2, 0.2 * 0.8, 0.2 * 0.2])
        assert measured(*runs[2:])[measure].tolist() == pytest.approx([1, 0.25])


@pytest.mark.parametrize("unit", ["steps", "episodes"])
def test_an_arm_that_is_never_ahead_does_not_lead_by_having_another_budget(unit):
    """Over its own budget, `long` would have 0.87, and `short` 0.5."""

    def arm(agent, first, budget):
        budgets = (
            {"step_budget": budget}
            if unit == "steps"
            else {"step_budget": None, "episode_budget": budget / 10}
        )
        return run(agent, (first, 0.0, 4), steps=budget, own_budget=budget != 100, **budgets)

    base, long, short = arm("base", 31, 100), arm("long", 56, 400), arm("short", 21, 40)
    assert measured(base, long, short)["anytime"].tolist() == pytest.approx([0.7, 0.45, 0.8])
    assert measured(base)["anytime"].tolist() == pytest.approx([0.7])
    assert measured(long, short)["anytime"].tolist() == pytest.approx([0.9, 0.95])


@pytest.mark.parametrize("unit", ["simulations", "cpu_seconds"])
def test_anytime_may_count_simulations_or_cpu_seconds_up_to_the_median_runs(unit):
    """`costly` needs the fewest steps, and each takes ten times the work."""
    paces = {"cheap": (41, 1), "usual": (31, 2), "costly": (6, 20)}
    runs = [run(agent, (step, 0.0, 4), pace=pace) for agent, (step, pace) in paces.items()]
    assert measured(*runs)["anytime"].tolist() == pytest.approx([0.6, 0.7, 0.95])
    assert measured(*runs, unit=unit)["anytime"].tolist() == pytest.approx([0.8, 0.7, 0.45])
    curves = anytime_table(*study_of(*runs)[:3]).query("unit == @unit").groupby("agent", sort=False)
    assert curves["spent"].max().tolist() == pytest.approx([100, 200, 2000])
    for (_, curve), (step, pace) in zip(curves, paces.values(), strict=True):
        assert curve["quality"].tolist() == (curve["spent"] >= step * pace).tolist()
    with pytest.raises(InputError, match=r"1 runs are of a release that did not store .* \(old\); use steps"):
        measured(*runs, run("old", (1, 0.0, 4), pace=np.nan), unit=unit)


def test_a_curve_that_still_rises_or_never_rose_is_named_and_a_converged_one_is_not():
    merits = {"rising": np.linspace(0, 1, 20), "converged": np.arange(20) > 9, "stuck": np.zeros(20)}
    runs, curves, improvements, *_ = study_of(*(run("ppo", (1, 0.0, 1), task=task) for task in merits))
    curves["merit"] = np.concatenate(list(merits.values()))
    learning = learning_table(runs, curves, qualities(runs, curves, improvements))
    assert unflattened(learning, runs).to_numpy().tolist() == [
        ["rising", 1, "ppo", ""],
        ["stuck", 1, "", "ppo"],
    ]
    assert on_flatness(learning, runs) == (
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


def test_a_skipped_baseline_leaves_the_others_counts_whole():
    runs = pd.DataFrame({"task": ["h2"], "noise": "none", "held_out": False})
    shortest = runs.assign(method="grow", gates=6, cx=3, error=1e-4, success=True)
    usual = pd.concat([shortest.assign(method="uccsd", gates=40), runs.assign(method="qeb-adapt")])
    assert _on_circuit(runs, shortest, usual).endswith("has 40 gates and 3 CX.")
