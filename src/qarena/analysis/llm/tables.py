"""Every table and figure about language models, from the graded answers."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from qarena.analysis.llm import figures, scores
from qarena.analysis.llm.browser import write_browser
from qarena.analysis.llm.quoted import quoted
from qarena.storage.export import export_table


def write_tables(
    answers: pd.DataFrame, pass_at: Sequence[int], root: Path
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Write tables/qcb_*, figures/llm_* and answers.html, and return the scores and their averages."""
    answers = scores.with_every_column(answers)
    by_algorithm = scores.scores(answers, pass_at)
    tables = {
        "answers": answers,
        "scores": by_algorithm,
        "averages": scores.averages(by_algorithm),
        "failures": scores.failures(answers),
        "usage": scores.usage(answers),
        "quoted": quoted(),
    }
    for name, table in tables.items():
        export_table(table, root / "tables" / f"qcb_{name}.parquet")
    figures.plot_scores(by_algorithm, root / "figures" / "llm_scores.png")
    figures.plot_bleu(answers, root / "figures" / "llm_bleu.png")
    write_browser(answers, root / "answers.html")
    return by_algorithm, tables["averages"]
