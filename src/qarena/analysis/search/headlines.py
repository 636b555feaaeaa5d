"""The findings with which a report opens, and the published study beside a demonstration."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from qarena.analysis.blocks import Block, Figure, Paragraph, Section, Table
from qarena.analysis.search import findings
from qarena.analysis.search.aggregate import ALL
from qarena.analysis.search.budgets import Marks
from qarena.analysis.search.export import on_unit
from qarena.analysis.search.learning import gain
from qarena.analysis.search.quality import HEADLINE, MEASURES
from qarena.analysis.search.ranking import KEY, learners, title_of
from qarena.analysis.search.tables import anytime_unit, table
from qarena.config.studies import REFERENCE_STUDY, STUDY_CONFIG, published_folder

OVERALL = (
    "Quality over all tasks: each agent's interquartile mean, with a 95% interval from a bootstrap over "
    "seeds. 1 is the best circuit that any run found. The controls are grey or black."
)
LEARNING = "The quality of the training episodes: the median over seeds, and their middle half."


def headlines(root: Path) -> Iterator[Block]:
    """A few sentences and one picture."""
    runs, comparisons, learning = (table(root, name) for name in ("runs", "comparisons", "learning"))
    marks = Marks(runs)
    if len(published := runs[runs["published"]]):
        yield Paragraph(
            f"{len(published):,} of the {len(runs):,} searches were not made here. They are the published "
            f"runs of {', '.join(published['agent'].unique())}, from commit "
            f"{', '.join(published['commit'].str[:7].unique())}. Their times are another machine's, so "
            "compare neither times nor the score that includes them.",
            notice=True,
        )
    if len(estimated := runs[runs["estimated"]]):
        yield Paragraph(
            f"{len(estimated):,} published runs under noise are of a release that did not store the sizes of "
            "successful episodes. Their measures anytime and best are exact. Their policy's circuit is the "
            "median by error, and their learning curves take the episodes' mean size.",
            notice=True,
        )
    if marks.note:
        yield Paragraph(marks.note, notice=True)
    sentences = [
        _on_learning(runs, table(root, "curves"), learning),
        _on_circuit(runs, table(root, "shortest"), table(root, "baselines")),
    ]
    if has_verdicts := (comparisons["verdict"] != "too few seeds").any():
        leads = findings.on_ranking(table(root, "aggregate"), comparisons)
        sentences[:0] = leads + findings.on_subsets(table(root, "subsets"), comparisons)
        sentences += [on_unit(anytime_unit(root)), findings.on_flatness(learning, runs)]
    yield from (Paragraph(marks.in_text(sentence)) for sentence in sentences if sentence)
    name, caption = ("overall", OVERALL) if has_verdicts else ("learning", LEARNING)
    yield Figure(root / f"figures/search_{name}.png", caption)


def published_section() -> Section:
    """The ranking of the reference study, from the files that come with qarena."""
    folder, title = published_folder(REFERENCE_STUDY), "The published ranking"
    if not (folder / STUDY_CONFIG).exists():
        return Section(title, [Paragraph("It is missing from results/published/.", notice=True)])
    runs, aggregate, comparisons = (
        pd.read_csv(folder / f"{name}.csv") for name in ("runs", "aggregate", "comparisons")
    )
    commits = ", ".join(runs["commit"].str[:7].unique())
    return Section(
        title,
        [
            Paragraph(
                f"This section was not measured here. It is qarena's published study: {len(runs):,} runs "
                f"with up to {runs['seed'].nunique()} seeds, made at commit {commits}. To rank your own "
                f"agent among them, set `reference: {REFERENCE_STUDY}`.",
                notice=True,
            ),
            *map(Paragraph, findings.on_ranking(aggregate, comparisons)),
            Figure(folder / "search_overall.png", f"Published. {OVERALL}"),
            Table(
                leaders_shown(pd.read_csv(folder / "leaders.csv").query(f"measure == '{HEADLINE}'")),
                f"Published. The leading learner on each task, by the quality of {MEASURES[HEADLINE]}.",
            ),
        ],
    )


def leaders_shown(leaders: pd.DataFrame) -> pd.DataFrame:
    names = [
        title_of(task, noise) if noise != ALL else "all tasks" if task == ALL else task
        for task, noise in leaders[KEY[:2]].to_numpy()
    ]
    shown = leaders.assign(task=names).drop(columns=["measure", "noise"])
    return shown.rename(columns={"contenders": "learners that no other is shown to beat"})


def _on_learning(runs: pd.DataFrame, curves: pd.DataFrame, learning: pd.DataFrame) -> str:
    own = learning[learning["agent"].isin(learners(runs)["agent"])]
    gains = gain(own).dropna()
    if gains.empty or gains.max() <= 0:
        return ""
    task, noise, agent = own.loc[gains.idxmax(), KEY]
    points = curves[(curves[KEY] == [task, noise, agent]).all(axis="columns")].dropna(subset="gates")
    first, last = (
        ends[["gates", "success"]].mean()
        for ends in (points.groupby("seed").first(), points.groupby("seed").last())
    )
    return (
        f"The most is learned by {agent} on {title_of(task, noise)}: its episodes go from "
        f"{first['gates']:.0f} gates, with {first['success']:.0%} under the threshold, to "
        f"{last['gates']:.0f} gates, with {last['success']:.0%}."
    )


def _on_circuit(runs: pd.DataFrame, shortest: pd.DataFrame, baselines: pd.DataFrame) -> str:
    """On the molecule for which UCCSD is longest. A task with held-out problems is no one molecule."""
    if baselines.empty:
        return ""
    shortest = shortest[~shortest["task"].isin(runs.loc[runs["held_out"], "task"])]
    usual = baselines[(baselines["method"] == "uccsd") & (baselines["noise"] == "none")].dropna(
        subset="gates"
    )
    solved = shortest[shortest["success"]].merge(usual, on=KEY[:2], suffixes=("", "_uccsd"))
    if solved.empty:
        return ""
    row = solved.loc[solved["gates_uccsd"].idxmax()]
    return (
        f"The shortest circuit for the molecule {row['task']} has {row['gates']} gates, {row['cx']} of them "
        f"CX, and an error of {1e3 * row['error']:.2f} mHa. It is by {row['method']}. UCCSD, unpruned, has "
        f"{row['gates_uccsd']:.0f} gates and {row['cx_uccsd']:.0f} CX."
    )
