"""The `qarena` program."""

import signal
import sys

import typer

from qarena.commands import estimate, llm, qcb, rank, report, search, workflow
from qarena.errors import QarenaError
from qarena.workflow.jobs import collect_garbage_rarely

app = typer.Typer(
    help="Measure how well machines design quantum circuits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (workflow, estimate, report, search, rank):
    app.add_typer(commands.app)
qcb.app.add_typer(llm.app)
app.add_typer(qcb.app, name="qcb")


def main() -> None:
    collect_garbage_rarely()
    try:
        app()
    except QarenaError as error:
        sys.exit(f"error: {error}")
    except SystemError as error:  # which is how Ctrl-C comes out of a compiled kernel
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if not isinstance(cause, KeyboardInterrupt):
            raise
        sys.exit(128 + signal.SIGINT)
