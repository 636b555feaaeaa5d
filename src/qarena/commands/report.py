"""`qarena report`: tables and report from the runs that are there."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from qarena.config.files import merged_config
from qarena.jobs import import_from_here

app = typer.Typer()


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="An experiment's folder, such as results/default.")],
    configfile: Annotated[
        list[Path] | None, typer.Option(help="Changes to the experiment's own config, such as other weights.")
    ] = None,
) -> None:
    """Write the tables and the report from the runs that are there, of any release. Nothing is trained."""
    from qarena import reporting

    import_from_here()
    logging.basicConfig(format="%(message)s")
    reporting.report(folder, merged_config([*folder.glob("config.yaml"), *(configfile or ())]))
    print(f"The report is {folder / 'report.html'}")
