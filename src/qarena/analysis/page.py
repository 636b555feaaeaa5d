"""results/NAME/report.html: the sections of the suites, and where they came from."""

import importlib
import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from qarena.analysis.blocks import Block, Details, Listing, Paragraph, Section, Table
from qarena.analysis.report import render
from qarena.analysis.search.headlines import headlines, published_section
from qarena.storage.atomic import write_text


def write_report(
    root: Path,
    *,
    suites: Sequence[str],
    missing: Sequence[str],
    demonstration: bool,
    notices: Sequence[str] = (),
) -> None:
    """`missing` names the suites that have no results to show, and `notices` stand at the top."""
    about: list[Block] = []
    if demonstration:
        text = "This is a demonstration. Its budgets and seeds fit a laptop, and are too small to cite."
        about.append(Paragraph(text, notice=True))
    if missing:
        about.append(
            Paragraph(f"These suites have not finished, and are missing: {', '.join(missing)}.", notice=True)
        )
    about += [Paragraph(notice, notice=True) for notice in notices]
    if "search" in suites:
        about += headlines(root)
    modules = [importlib.import_module(f"qarena.analysis.{suite}.section") for suite in suites]
    about += [Paragraph(module.finding(root)) for module in modules if hasattr(module, "finding")]
    about.append(
        Paragraph(
            "Every figure here was measured by this experiment, unless it is labelled as quoted or "
            "published. The tables lie beside this page in tables/, and the figures, also as PDF, in "
            "figures/."
        )
    )
    sections = [module.section(root) for module in modules]
    if demonstration and "search" in suites:
        sections.insert(0, published_section())
    if all(
        (root / name).exists() for name in ("config.yaml", "provenance.json")
    ):  # written when a workflow ends
        sections.append(_provenance(root))
    page = render(f"qarena: {root.resolve().name}", [Section("Findings", about), *sections])
    write_text(root / "report.html", page)


def _provenance(root: Path) -> Section:
    facts = json.loads((root / "provenance.json").read_text(encoding="utf-8"))
    packages = pd.DataFrame(facts.pop("packages").items(), columns=["package", "version"])
    rows = [(name.replace("_", " "), str(value or "none")) for name, value in facts.items()]
    return Section(
        "Provenance",
        [
            Table(
                pd.DataFrame(rows, columns=["item", "value"]),
                "Where the workflow last ended. Each search stores its own.",
            ),
            Details("Resolved configuration", [Listing((root / "config.yaml").read_text(encoding="utf-8"))]),
            Details("Packages", [Table(packages, "Every installed package.")]),
        ],
    )
