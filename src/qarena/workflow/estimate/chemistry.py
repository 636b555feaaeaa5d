"""The cost of the chemistry suite. A trial starts with an empty cache of energies, so it errs high."""

import contextlib
import time
from collections.abc import Iterator

from threadpoolctl import threadpool_limits

from qarena.config.chemistry import TRAINING_MINUTES
from qarena.runs.chemistry.experiment import make_env
from qarena.runs.chemistry.learner import ChemistryLearner
from qarena.storage.checkpoint import state_bytes
from qarena.workflow.estimate.cost import Cost
from qarena.workflow.experiment import Experiment

_RUN_BYTES = 100_000  # of a run's records and curves


class _Enough(Exception):
    """Ends a trial between two rollouts."""


def chemistry_costs(settings: Experiment, seconds: float) -> Iterator[Cost]:
    """The cost of each experiment's training, from a trial of at least `seconds`."""
    seeds, gpus = settings.chemistry.seeds or settings.seeds, int(settings.device == "cuda")
    for name in settings.chemistry.experiments:
        experiment = settings.chemistry.definitions[name]
        make_env(experiment).reset(seed=seeds[0])  # loads the solver
        learner = ChemistryLearner(experiment, experiment.rewards[0], seeds[0], "cuda" if gpus else "cpu")
        rewards = len(experiment.rewards)
        yield Cost(
            "chemistry",
            name,
            jobs=len(seeds),
            core_seconds=rewards * experiment.steps * _step_seconds(learner, seconds),
            stored_bytes=_RUN_BYTES + rewards * state_bytes(learner.policy_state()),
            limit_minutes=TRAINING_MINUTES,
            gpus=gpus,
            checkpoint_bytes=state_bytes(learner.state()),
        )


def _step_seconds(learner: ChemistryLearner, seconds: float) -> float:
    start = time.process_time()

    def stop() -> None:
        if learner.steps and time.process_time() >= start + seconds:
            raise _Enough

    with threadpool_limits(1), contextlib.suppress(_Enough):
        learner.train(stop)
    return (time.process_time() - start) / learner.steps
