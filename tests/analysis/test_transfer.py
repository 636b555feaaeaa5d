import numpy as np
import pandas as pd
import pytest
from scipy import stats

from qarena.analysis.search.transfer import transfer_table

# For each agent, a row of CX for each seed. A negative count is that of a circuit that missed.
SIZES = {
    "ppo": [[8, 50, 30], [9, 36, -5], [10, 40, 30]],
    "greedy": [[10, 90, 40], [10, 90, 40], [10, 90, 40]],
    "greedy-tuned": [[10, 40, 40], [10, 62, 40], [16, 40, 40]],
    "greedy-hasty": [[2, 2, -2], [2, 2, 2], [2, 2, 2]],
}


def test_a_policy_is_set_against_the_best_rule_on_what_both_solve():
    unseen = pd.DataFrame(
        {"task": "t", "agent": agent, "seed": seed, "problem": problem, "cx": abs(cx), "success": cx > 0}
        for agent, rows in SIZES.items()
        for seed, row in enumerate(rows)
        for problem, cx in enumerate(row)
    )
    runs = pd.DataFrame(
        {"task": "t", "agent": list(SIZES), "base": ["ppo", *["greedy"] * 3], "objective": "cx"}
    )
    ppo = transfer_table(unseen, runs).set_index("agent").loc["ppo"]
    mine, theirs = (np.log(np.array(SIZES[name])[:, :2]).mean(axis=1) for name in ("ppo", "greedy-tuned"))
    assert ppo[["reference", "problems", "seeds"]].tolist() == ["greedy-tuned", 2, 3]
    assert ppo[["solved", "size"]].tolist() == pytest.approx([8 / 9, (20 * 18 * 20) ** (1 / 3)])
    assert ppo["reference_size"] == pytest.approx((400 * 620 * 640) ** (1 / 6))
    interval = stats.ttest_ind(mine, theirs, equal_var=False).confidence_interval()
    expected = np.exp([mine.mean() - theirs.mean(), *interval])
    assert ppo[["ratio", "low", "high"]].tolist() == pytest.approx(expected)
