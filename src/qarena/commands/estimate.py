"""`qarena estimate`: what an experiment will cost, before it is started."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qarena.commands.workflow import packaged_files
from qarena.config.files import merged_config
from qarena.workflow.jobs import import_from_here

if TYPE_CHECKING:
    from qarena.workflow.estimate.cost import Cost
    from qarena.workflow.experiment import Experiment

app = typer.Typer()


@app.command()
def estimate(
    configfile: Annotated[
        list[Path] | None, typer.Option(help="Merged into the default config. More files may follow.")
    ] = None,
    more: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")] = None,
    seconds: Annotated[
        float, typer.Option(min=0.01, help="The shortest trial. Longer ones are surer.")
    ] = 0.5,
) -> None:
    """Price an experiment in core-hours, GPU-hours and disk, from short trials on this machine."""
    from qarena.commands.terminal import show_table
    from qarena.config.studies import with_reference
    from qarena.runs.chemistry.experiment import check_experiments
    from qarena.workflow.estimate.cost import cost_table, outlasting
    from qarena.workflow.experiment import Experiment

    import_from_here()
    files = [Path("config/config.yaml"), *(configfile or ()), *(more or ())]
    files = [file if file.exists() else packaged_files().get(str(file), file) for file in files]
    settings = Experiment.parse(with_reference(merged_config(files), merged_config(files[1:])))
    check_experiments(settings.chemistry)
    costs: list[Cost] = []
    for cost in _costs(settings, seconds):
        if not costs or costs[-1].part != cost.part:
            print(f"Timing {cost.part}", file=sys.stderr, flush=True)
        costs.append(cost)
    if costs:
        show_table(cost_table(costs).map(lambda v: float(f"{v:.2g}") if isinstance(v, float) else v))
    print("\n".join([*_notes(settings, costs), *outlasting(costs)]))


def _costs(settings: "Experiment", seconds: float) -> Iterator["Cost"]:
    from qarena.workflow.estimate import chemistry, qcb, search

    trials = {
        "search": search.search_costs(settings, seconds),
        "chemistry": chemistry.chemistry_costs(settings, seconds),
        "qcb": qcb.item_costs(settings),
        "llm": qcb.control_costs(settings),
    }
    for suite in settings.suites:
        yield from trials[suite]


def _notes(settings: "Experiment", costs: list["Cost"]) -> Iterator[str]:
    from qarena.config.torch_device import why_no_gpu

    yield "Left out: a few seconds to start each job, and the baselines, tables and report."
    if any(cost.gpus for cost in costs) and why_no_gpu():
        yield "Networks were timed on this CPU, so a GPU would take less than the hours that are shown."
    if "llm" in settings.suites and settings.llm.models:
        yield f"Not priced, since only they know their pace: the models {', '.join(settings.llm.models)}."
