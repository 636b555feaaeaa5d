"""How often the verdicts separate agents that are one and the same.

Each trial gives nine made-up agents ten seeds each, drawn with replacement from one learner's published runs.
"""

import numpy as np
from scipy import stats

from qarena.analysis.search.aggregate import by_seed
from qarena.analysis.search.claims import LEARNERS
from qarena.analysis.search.measures import qualities
from qarena.analysis.search.published import read_study
from qarena.analysis.search.quality import MEASURES
from qarena.analysis.search.significance import compare_all
from qarena.config.studies import REFERENCE_STUDY

TRIALS = 1000


def has_false_verdict(seeds: np.ndarray, rng: np.random.Generator) -> bool:
    tests = compare_all({label: rng.choice(seeds, len(seeds)) for label in "abcdefghi"})
    return (tests["verdict"] == "better").any()


measured = qualities(*read_study(REFERENCE_STUDY)[:3])
grids = [by_seed(measured, measure)[agent] for measure in MEASURES for agent in LEARNERS]
# Seeds that all tie can give no verdict, and would flatter the share.
columns = [column for grid in grids for column in grid.T if np.ptp(column)]
rng = np.random.default_rng(0)
for scope, samples in {"on one task": columns, "over all tasks": grids}.items():
    false = sum(has_false_verdict(samples[index], rng) for index in rng.integers(len(samples), size=TRIALS))
    low, high = stats.binomtest(false, TRIALS).proportion_ci()
    print(f"{scope}: a false verdict in {false / TRIALS:.1%} of {TRIALS:,} trials [{low:.1%}, {high:.1%}]")
