import numpy as np
import pandas as pd
import pytest
from scipy import stats

from qarena.analysis.search import comparisons, findings, significance, summaries
from qarena.analysis.search.ranking import ranking_table, weights_table
from qarena.config.ranking import RankingSettings

SETTINGS = RankingSettings()


def runs_of(task="t", **agents):
    """Each agent's runs, as (error, gates). The depth is the gates, and the threshold 1e-3."""
    rows = [
        {
            "agent": agent,
            "objective": "gates",
            "seed": seed,
            "error": error,
            "gates": gates,
            "depth": gates,
            "success": error <= 1e-3,
        }
        for agent, runs in agents.items()
        for seed, (error, gates) in enumerate(runs)
    ]
    return pd.DataFrame(rows).assign(task=task, noise="none", threshold=1e-3, seconds_per_episode=1.0, cx=0)


def exact(*gates):
    return [(0.0, count) for count in gates]


def ranked(runs):
    return ranking_table(runs, SETTINGS).set_index("agent")


def test_the_papers_score_rewards_needless_accuracy_and_ours_does_not():
    table = ranked(runs_of(long=[(1e-8, 20)], short=[(9e-4, 7)], random=[(1.0, 99)]))
    assert table["score"].to_dict() == pytest.approx({"long": 0.4, "short": 0.5})
    assert table["score_at_threshold"].to_dict() == pytest.approx({"long": 0.4, "short": 0.0})


def test_rounding_decides_no_rank_and_equal_scores_share_one():
    table = ranked(runs_of(a=[(1e-15, 5)], b=[(9e-9, 5)], c=[(1e-12, 6)]))
    assert table["rank"].to_dict() == {"a": 1, "b": 1, "c": 3}
    assert table["score"].to_dict() == pytest.approx({"a": 0, "b": 0, "c": 0.4})


def test_the_bootstrap_separates_only_what_the_seeds_do():
    runs = runs_of(best=exact(5, 5, 6, 5), one=exact(10, 20, 12, 18), other=exact(11, 19, 13, 18))
    table = ranked(runs)
    assert table[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 1], [2, 3], [2, 3]]
    assert (table["score_low"] <= table["score"]).all()
    assert (table["score"] <= table["score_high"] + 1e-12).all()
    pd.testing.assert_frame_equal(ranked(runs[::-1]).sort_index(), table.sort_index())
    assert ranked(runs[runs["seed"] == 0])["score_low"].isna().all()


def test_the_interval_of_an_advantage_is_welchs():
    scores, others = np.array([0.1, 0.3, 0.2]), np.array([0.9, 0.4, 0.7, 1.2])
    expected = stats.ttest_ind(others, scores, equal_var=False).confidence_interval()
    assert comparisons.advantage(scores, others) == pytest.approx((0.6, *expected))


def test_the_chance_to_beat_counts_a_tie_half():
    assert significance.probability_of_win(np.array([2, 3]), np.array([1, 2])) == 3.5 / 4


@pytest.mark.parametrize(
    ("b", "random", "winner", "verdict", "contenders"),
    [
        (exact(*[9] * 5), exact(30, 31, 32, 30, 30), "a", "better", "a"),
        (exact(5, 9, 9, 9, 5), exact(30, 31, 32, 30, 30), "", "better", "a, b"),
        (exact(*[9] * 5), exact(5, 31, 9, 5, 30), "", "not separated", "a"),
        (exact(*[9] * 5), exact(30, 30), "", "too few seeds", "a"),
    ],
)
def test_a_leader_wins_only_if_it_beats_random_and_every_learner(b, random, winner, verdict, contenders):
    runs = runs_of(a=exact(5, 6, 5, 5, 5), b=b, random=random)
    (row,) = comparisons.winners_table(runs, SETTINGS).to_dict("records")
    assert (row["leader"], row["winner"], row["gates"], row["accuracy"]) == ("a", winner, "a", "a, b")
    assert (comparisons.controls_table(runs, SETTINGS)["verdict"][0], row["contenders"]) == (
        verdict,
        contenders,
    )


def test_runs_that_do_not_vary_have_no_interval_and_three_of_them_no_verdict():
    scores, others = np.zeros(3), np.ones(3)
    assert np.isnan(comparisons.advantage(scores, others)[1:]).all()
    assert significance.compare_all({"a": scores, "b": others})["verdict"][0] == "too few seeds"


@pytest.mark.parametrize(("second", "answer"), [(5, "Yes, on these 2 tasks: a"), (20, "No learner")])
def test_whether_an_agent_wins_everywhere_is_answered_from_the_data(second, answer):
    others = {"b": exact(*[9] * 5), "random": exact(*[30] * 5)}
    runs = pd.concat(
        [runs_of("t", a=exact(*[5] * 5), **others), runs_of("u", a=exact(*[second] * 5), **others)]
    )
    assert answer in findings.on_winning_everywhere(comparisons.winners_table(runs, SETTINGS))


def test_the_leader_moves_with_the_weights():
    table = weights_table(runs_of(accurate=[(1e-3, 20)], short=[(0.1, 5)]))
    # Of the 66 weightings, 15 give the error more than half and 6 exactly half.
    assert table.groupby("agent")["share"].sum().to_dict() == pytest.approx(
        {"accurate": 18 / 66, "short": 48 / 66}
    )


def test_the_pareto_front_drops_what_is_dominated():
    runs = runs_of(a=[(0.1, 3), (0.2, 4), (0.01, 6), (0.05, 6), (1e-12, 8), (1e-15, 9)])
    front = summaries.pareto_table(runs.rename(columns={"agent": "method"}))
    assert list(zip(front["gates"], front["error"], strict=True)) == [(3, 0.1), (6, 0.01), (8, 1e-12)]


def test_a_run_that_never_succeeds_counts_as_the_latest():
    runs = runs_of(a=[(0, 5), (0, 5), (1, 5)], b=[(0, 5), (1, 5), (1, 5)])
    table = summaries.success_table(runs.assign(late_gates=5, first_success=[10, 30, None, 10, None, None]))
    assert table["success_rate"].tolist() == [2 / 3, 1 / 3]
    assert table["steps_to_first_success"].fillna(-1).tolist() == [30, -1]
