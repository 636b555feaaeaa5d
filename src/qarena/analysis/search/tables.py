"""The steps from runs to results/NAME/tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from qarena.analysis.search import comparisons, summaries
from qarena.analysis.search.collect import collect, upgraded
from qarena.analysis.search.quoted import quoted_table
from qarena.analysis.search.ranking import ranking_table, weights_table
from qarena.analysis.search.transfer import transfer_table, unseen_table
from qarena.config.ranking import RankingSettings
from qarena.objectives import Size
from qarena.storage.export import export_table
from qarena.storage.parquet import read_table, write_table


def write_runs(
    root: Path, expected: Mapping[str, str], *, allow_missing: bool, code: Mapping[str, str] | None = None
) -> None:
    write_collected(root, *collect(expected, allow_missing=allow_missing, code=code))


def write_collected(root: Path, runs: pd.DataFrame, curves: pd.DataFrame, missing: pd.DataFrame) -> None:
    """Write what `collect` returns."""
    write_table(curves, root / "tables/curves.parquet")
    unseen = unseen_table(runs, root)
    _export(root, runs=runs, missing=missing, unseen=unseen, transfer=transfer_table(unseen, runs))


def write_rankings(root: Path, settings: RankingSettings) -> None:
    runs = table(root, "runs")
    _export(
        root,
        ranking=ranking_table(runs, settings),
        winners=comparisons.winners_table(runs, settings),
        controls=comparisons.controls_table(runs, settings),
        pairwise=comparisons.pairwise_table(runs, settings),
        weights=weights_table(runs),
        success=summaries.success_table(runs),
        variants=summaries.variants_table(runs),
        noise=summaries.noise_table(runs),
        runtime=summaries.runtime_table(runs),
    )


def write_circuits(root: Path, baseline_files: Sequence[str], pruned_file: str) -> None:
    runs, pruned = table(root, "runs"), read_table(pruned_file)
    frames = [read_table(file) for file in baseline_files]
    baselines = pd.concat(
        [frame for frame in frames if len(frame)] or [pd.DataFrame(columns=["task", "noise", "qasm"])]
    )
    objectives = dict(zip(runs["task"], runs["objective"], strict=True))
    baselines, pruned = (
        frame.assign(objective=frame["task"].map(objectives)) for frame in (baselines, pruned)
    )
    circuits = summaries.every_circuit(runs, baselines)

    best = summaries.best_first(runs).drop_duplicates(["task", "noise"]).sort_index()
    best["qasm"] = [
        (root / f"runs/{run.task}/{run.noise}/{run.agent}/seed{run.seed}/best.qasm").read_text(
            encoding="utf-8"
        )
        for run in best.itertuples()
    ]
    shortened = pruned[pruned["gates"] < pruned["gates_before"]]
    candidates = (
        summaries.every_circuit(best, baselines),
        shortened.assign(method=shortened["agent"] + " + pruning"),
    )
    _export(
        root,
        # A skipped baseline leaves gaps, which would turn the counts into floats.
        baselines=baselines.drop(columns="qasm").astype({n: "Int64" for n in Size._fields if n in baselines}),
        pruned=pruned.drop(columns="qasm"),
        classifier=summaries.classifier_table(circuits),
        pareto=summaries.pareto_table(circuits),
        shortest=summaries.shortest_table(pd.concat(candidates, ignore_index=True)),
        quoted=quoted_table(),
    )


def best_of_each_agent(root: Path) -> pd.DataFrame:
    """Each agent's best run on each task and noise."""
    return summaries.best_first(table(root, "runs")).drop_duplicates(["task", "noise", "agent"]).sort_index()


def table(root: Path, name: str) -> pd.DataFrame:
    frame = read_table(root / f"tables/{name}.parquet")
    return upgraded(frame) if name == "runs" else frame


def _export(root: Path, **tables: pd.DataFrame) -> None:
    for name, frame in tables.items():
        export_table(frame, root / f"tables/{name}.parquet", latex=True)
