"""QCircuitBench for the Inspect harness: `inspect eval qarena/qcb`."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, grouped, scorer, stderr
from inspect_ai.solver import TaskState, generate

from qarena.config.qcb import ALL_LEVELS

SECONDS = 600
"""For one answer. The verifier's own limits end nearly all far sooner."""


@task
def qcb(
    tier: str = "hard",
    count: int = 110,
    item_seed: int = 0,
    tasks: str | list[str] | None = None,
    max_n: int = ALL_LEVELS,
    allow_unconfined: bool = False,
) -> Task:
    """The items of `qarena.qcb.problems`, without examples. Accuracy is the share of answers that pass."""
    from qarena.qcb.training import problems  # Inspect imports this module whatever it is asked to run

    chosen = problems(tier, count, item_seed, tasks=[tasks] if isinstance(tasks, str) else tasks, max_n=max_n)
    samples = [
        Sample(
            id=problem["item_id"],
            input=problem["prompt"],
            target=problem["reference"],
            metadata={"item_seed": problem["item_seed"], "task": "/".join(problem["item_id"].split("/")[:2])},
        )
        for problem in chosen
    ]
    return Task(samples, solver=generate(), scorer=verifier(allow_unconfined))


@scorer(metrics=[accuracy(), stderr(), grouped(accuracy(), "task", all=False)])
def verifier(allow_unconfined: bool = False) -> Scorer:
    """A reply that is cut off, or cannot be checked, does not pass."""
    from anyio.to_thread import run_sync

    from qarena.qcb.training import Reward

    judge = Reward(seconds=SECONDS, allow_unconfined=allow_unconfined)

    async def score(state: TaskState, target: Target) -> Score:
        text = state.output.completion
        if state.output.choices and state.output.stop_reason not in ("stop", "unknown"):
            return Score(value=INCORRECT, explanation=f"the reply ended with {state.output.stop_reason}")
        (scores,) = await run_sync(
            judge.scores, [text], [str(state.sample_id)], [state.metadata["item_seed"]]
        )
        if scores is None:
            return Score(value=INCORRECT, explanation=f"not checked within {SECONDS} seconds")
        value = CORRECT if scores.passed else INCORRECT
        return Score(value=value, explanation=scores.message, metadata=scores.as_dict())

    return score
