"""`qarena qcb`: generate and verify QCircuitBench items."""

import typer

app = typer.Typer(
    help="QCircuitBench: quantum algorithms as tasks for language models.", no_args_is_help=True
)
