"""`grow` with its beam guided by a trained policy, against `grow` alone, at equal CPU time.

It takes the policies of `./run --configfile config/growth.yaml`, and that study's unseen problems.
"""

import contextlib
import sys
import time
from unittest import mock

import numpy as np
import pandas as pd
from measure import ROOT
from scipy import special

from qarena.analysis.search.comparisons import advantage
from qarena.envs.growth.family import tasks_of
from qarena.envs.growth.features import features_of
from qarena.growth.beam import Beam
from qarena.runs.search import make_agent, new_search
from qarena.storage.policy import read_policy
from qarena.tasks.loading import make_task

RUNS = ROOT / "results/growth/runs/growth/none/ppo"
SEEDS, SECONDS = range(5), 5
WEIGHT = 0.02
"""Of a move's log probability, beside its lookahead score. The best of 0.005, 0.02 and 0.08 in training."""


def guided_beam(folder, weight):
    """The policy's layers run in NumPy, so that PyTorch's overhead does not count against it."""
    state = read_policy(folder)[1]["state"]
    names = "features_extractor.layer", "mlp_extractor.policy_net.0", "action_net"
    *hidden, (head, _) = (
        (state[f"{name}.weight"].numpy().T, state[f"{name}.bias"].numpy()) for name in names
    )

    class GuidedBeam(Beam):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self._last_gains = {}

        def candidates(self, ansatz, moves):
            if not (found := super().candidates(ansatz, moves)):
                return found
            rows = features_of(self._space, ansatz, moves, found, self._last_gains.get(ansatz.error, 0.0))
            for matrix, bias in hidden:
                rows = np.maximum(rows @ matrix + bias, 0)
            logs = special.log_softmax((rows @ head).ravel())
            return [
                m._replace(lookahead=m.lookahead + weight * log) for m, log in zip(found, logs, strict=True)
            ]

        def _optimised(self, ansatz, **limits):
            result = super()._optimised(ansatz, **limits)
            self._last_gains[result.error] = max(ansatz.error - result.error, 0.0)
            return result

    return GuidedBeam


def fewest_cx(task, seed, beam):
    """NaN if the time ends before a success."""
    search = new_search(task, seed=seed, device="cpu", steps=10**12)
    with (
        mock.patch("qarena.growth.grow.Beam", beam),
        contextlib.closing(make_agent("grow", search, {})) as agent,
    ):
        end = time.process_time() + SECONDS
        while time.process_time() < end:
            agent.advance()
    best = search.ledger.best
    return best.circuit.cx if best.error <= task.threshold else np.nan


def main():
    if not RUNS.exists():
        print("Skipped: it needs the runs of config/growth.yaml.")
        sys.exit()
    family = make_task("growth")
    tasks = tasks_of(family, family.settings.growth.test)
    table = pd.DataFrame(
        {"problem": name, "seed": seed, "beam": label, "cx": fewest_cx(task, seed, beam)}
        for seed in SEEDS
        for name, task in tasks.items()
        for label, beam in (("plain", Beam), ("guided", guided_beam(RUNS / f"seed{seed}", WEIGHT)))
    ).pivot(index="problem", columns=["beam", "seed"], values="cx")
    print(table.sort_index(axis="columns").to_string())
    logs = np.log(table.dropna()).mean()
    ratio, low, high = np.exp(advantage(logs["plain"].to_numpy(), logs["guided"].to_numpy()))
    print(f"guided / plain: {ratio:.3f} ({low:.3f} to {high:.3f}), on {len(table.dropna())} solved problems")


if __name__ == "__main__":
    main()
