"""The report's section on QCircuitBench's items."""

from pathlib import Path

from qarena.analysis.blocks import Block, Figure, Paragraph, Section, Table
from qarena.storage.parquet import read_table

PUBLISHED_POINTS = 120_290
MAX_FAILURES_SHOWN = 50


def finding(root: Path) -> str:
    """One sentence for the top of the report."""
    passed = read_table(root / "tables" / "qcb_items.parquet", columns=["passed"])["passed"].eq(True)
    return f"QCircuitBench: the references of {passed.sum():,} of {len(passed):,} generated items pass."


def section(root: Path) -> Section:
    items = read_table(root / "tables" / "qcb_items.parquet")
    algorithms = read_table(root / "tables" / "qcb_algorithms.parquet")
    failed = items[~items["passed"].eq(True)]
    blocks: list[Block] = [
        Paragraph(
            f"This run generated {len(items):,} items of {items['algorithm'].nunique()} algorithms. "
            f"Counting each hidden case as one, they hold {items['points'].sum():,} data points, of which "
            f"{algorithms['distinct_points'].sum():,} are distinct; the published set has "
            f"{PUBLISHED_POINTS:,}. Each reference answer went through the same verifier as a model's, and "
            f"{len(items) - len(failed):,} passed. A circuit with no gates passes "
            f"{items['empty_passes'].sum():,} of the items, so models are not scored on those."
        )
    ]
    if len(failed):
        blocks += [
            Paragraph(f"{len(failed):,} references did not pass. Do not use their items.", notice=True),
            Table(
                failed[["id", "semantic", "message"]].head(MAX_FAILURES_SHOWN),
                "References that did not pass.",
            ),
        ]
    sizes = algorithms["min_n"].astype(str) + "-" + algorithms["max_n"].astype(str)
    sizes = sizes.where(algorithms["min_n"] != algorithms["max_n"], algorithms["min_n"].astype(str))
    shown = algorithms.assign(min_n=sizes).drop(columns="max_n").rename(columns={"min_n": "n"})
    blocks += [
        Table(
            shown.rename(columns=lambda name: name.replace("_", " ")),
            "Items by algorithm. Items are distinct if different answers are right for them. Every item is "
            "a row of tables/qcb_items.csv.",
        ),
        Figure(root / "figures" / "qcb_points.png", "Data points by algorithm, on a logarithmic scale."),
    ]
    return Section("QCircuitBench: items", blocks)
