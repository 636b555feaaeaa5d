"""The cost of some jobs that are alike, and the table of many."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd


class Cost(NamedTuple):
    part: str
    """A task and noise, or a suite."""
    name: str
    jobs: int
    core_seconds: float
    """Of one job, as are the fields below."""
    stored_bytes: float
    limit_minutes: int
    cores: int = 1
    gpus: int = 0
    checkpoint_bytes: int | None = None
    """None for a job that cannot resume."""
    network_seconds: float = 0
    """The part of `core_seconds` that a GPU speeds up, where that is known."""

    @property
    def minutes(self) -> float:
        return self.core_seconds / self.cores / 60


def cost_table(costs: list[Cost]) -> pd.DataFrame:
    """A row for each part, and one for all."""
    rows = pd.DataFrame(
        {
            "part": cost.part,
            "jobs": cost.jobs,
            "core_hours": cost.jobs * cost.core_seconds / 3600,
            "of_which_networks": cost.jobs * cost.network_seconds / 3600,
            "GPU_hours": cost.jobs * cost.gpus * cost.minutes / 60,
            "disk_MB": cost.jobs * cost.stored_bytes / 1e6,
            "longest_job_hours": cost.minutes / 60,
            "largest_checkpoint_MB": (cost.checkpoint_bytes or 0) / 1e6,
        }
        for cost in costs
    )
    how = {
        column: "max" if column.startswith(("longest", "largest")) else "sum" for column in rows.columns[1:]
    }
    return pd.concat([rows, rows.assign(part="total")]).groupby("part", sort=False).agg(how).reset_index()


def outlasting(costs: list[Cost]) -> Iterator[str]:
    """Lines that name the jobs which would take longer than their limits under SLURM."""
    late = (cost for cost in costs if cost.minutes > cost.limit_minutes)
    for (part, resumes), found in itertools.groupby(late, lambda c: (c.part, c.checkpoint_bytes is not None)):
        group = list(found)
        minutes, limit = max(cost.minutes for cost in group), group[0].limit_minutes
        outcome = (
            f"goes on through up to {math.ceil(minutes / limit):,} jobs"
            if resumes
            else "keeps no checkpoint, so it cannot finish under that"
        )
        names = ", ".join(cost.name for cost in group)
        yield f"{part} ({names}) takes up to {minutes:,.0f} minutes, with a limit of {limit:,}: it {outcome}."
