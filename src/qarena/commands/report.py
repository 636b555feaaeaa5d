"""`qarena report` and `publish`: what is made from the runs that are there."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from qarena.config.files import merged_config
from qarena.workflow.jobs import import_from_here

app = typer.Typer()


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="An experiment's folder, such as results/default.")],
    configfile: Annotated[
        list[Path] | None, typer.Option(help="Changes to the experiment's own config, such as other weights.")
    ] = None,
) -> None:
    """Write the tables and the report from the runs that are there, of any release. Nothing is trained."""
    from qarena.workflow import folder_report

    import_from_here()
    logging.basicConfig(format="%(message)s")
    folder_report.report(folder, merged_config([*folder.glob("config.yaml"), *(configfile or ())]))
    print(f"The report is {folder / 'report.html'}")


@app.command()
def publish(
    folder: Annotated[Path, typer.Argument(help="An experiment's folder, such as results/standard.")],
    out: Annotated[Path, typer.Option(help="Where to write the study.")],
) -> None:
    """Write a circuit-search experiment as a small study, which others can join with `reference: OUT`."""
    from qarena.analysis.search import published

    published.publish(folder, out)
    print(f"Wrote {out}")
