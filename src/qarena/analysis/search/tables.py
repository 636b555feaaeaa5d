"""The steps from runs to results/NAME/tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from qarena.analysis.search import aggregate, comparisons, paper, summaries
from qarena.analysis.search.claims import claims_table
from qarena.analysis.search.collect import circuits_of, collect, upgraded
from qarena.analysis.search.latex import for_a_page
from qarena.analysis.search.learning import learning_table
from qarena.analysis.search.published import Collected, published_rows, read_study
from qarena.analysis.search.quality import RUN, qualities
from qarena.analysis.search.quoted import quoted_table
from qarena.analysis.search.ranking import KEY, ranking_table, weights_table
from qarena.analysis.search.transfer import transfer_table, unseen_table
from qarena.circuits.objectives import Size
from qarena.config.ranking import RankingSettings
from qarena.storage.export import export_table, write_latex
from qarena.storage.parquet import read_table, write_table


def write_runs(
    root: Path,
    expected: Mapping[str, str],
    *,
    allow_missing: bool,
    code: Mapping[str, str] | None = None,
    reference: str | None = None,
    published: Sequence[tuple] = (),
) -> None:
    """The runs in the folders `expected`, after the runs `published` of the study `reference`."""
    parts = [read_study(reference, published)] if reference and published else []
    missing = pd.DataFrame(columns=["run", "reason"], dtype=str)
    if expected or not parts:
        runs, curves, missing = collect(expected, allow_missing=allow_missing, code=code)
        parts.append(_with_circuits(root, runs, curves))
    _write_parts(root, parts, missing)


def write_collected(root: Path, runs: pd.DataFrame, curves: pd.DataFrame, missing: pd.DataFrame) -> None:
    """Write what `collect` returns."""
    _write_parts(root, [_with_circuits(root, runs, curves)], missing)


def write_rankings(root: Path, settings: RankingSettings) -> None:
    runs, curves = table(root, "runs"), table(root, "curves")
    measures = qualities(runs, curves)
    tests = aggregate.comparisons_table(measures)
    _export(
        root,
        aggregate=aggregate.aggregate_table(measures, runs, settings.resamples),
        profile=aggregate.profile_table(measures, settings.resamples),
        comparisons=tests,
        leaders=aggregate.leaders_table(measures, runs, tests),
        learning=learning_table(runs, curves, measures),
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
    best = best.merge(table(root, "circuits").query("problem == ''").drop(columns="problem"), on=RUN)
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


def write_answers(root: Path, resamples: int) -> None:
    """The tables that set this experiment beside BenchRL-QAS."""
    runs = table(root, "runs")
    circuits = summaries.every_circuit(runs, table(root, "baselines"))
    measures = qualities(runs, table(root, "curves"))
    _export(
        root,
        claims=claims_table(measures, table(root, "comparisons"), circuits, resamples),
        paper_winners=paper.paper_winners(table(root, "winners")),
        paper_noise=paper.paper_noise(table(root, "noise")),
        paper_runtime=paper.paper_runtime(table(root, "runtime")),
    )


def runs_to_prune(root: Path, reference: str | None) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Each agent's best run if it was made here, and the pruned circuits of those that are published."""
    best = summaries.best_first(table(root, "runs")).drop_duplicates(KEY).sort_index()
    keys = best.loc[best["published"], RUN].to_numpy()
    return best[~best["published"]], published_rows(reference, "pruned", keys) if reference else None


def table(root: Path, name: str) -> pd.DataFrame:
    frame = read_table(root / f"tables/{name}.parquet")
    return upgraded(frame) if name == "runs" else frame


def _with_circuits(root: Path, runs: pd.DataFrame, curves: pd.DataFrame) -> Collected:
    return Collected(runs, curves, unseen_table(runs, root), circuits_of(runs, root))


def _write_parts(root: Path, parts: list[Collected], missing: pd.DataFrame) -> None:
    runs, curves, unseen, circuits = (
        pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
        for frames in zip(*parts, strict=True)
    )
    write_table(curves, root / "tables/curves.parquet")
    write_table(circuits, root / "tables/circuits.parquet")
    _export(root, runs=runs, missing=missing, unseen=unseen, transfer=transfer_table(unseen, runs))


def _export(root: Path, **tables: pd.DataFrame) -> None:
    for name, frame in tables.items():
        export_table(frame, root / f"tables/{name}.parquet")
        write_latex(for_a_page(name, frame), root / f"tables/{name}.tex")
