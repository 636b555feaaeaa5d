"""The terminal's side of `qarena search`: the problem, the progress and the outcome."""

import logging
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from qarena.agents.ledger import Ledger
from qarena.baselines.methods import baselines
from qarena.baselines.pruning import prune
from qarena.commands.terminal import show_table
from qarena.config.run import RunSettings
from qarena.errors import InputError
from qarena.fingerprint import settings_hash
from qarena.runs.progress import ProgressLog, best_so_far
from qarena.runs.records import describe
from qarena.runs.search import load_task, run_search
from qarena.storage.atomic import write_text
from qarena.storage.parquet import read_table
from qarena.tasks.task import Task
from qarena.tasks.vqe import EnergyProblem

_RUN_FILES = ("summary.parquet", "episodes.parquet", "instance.parquet", "best.qasm", "pruned.qasm")


def perform(
    run: RunSettings,
    out: Path | None,
    *,
    device: str,
    checkpoint_seconds: float,
    pruned: bool,
    compared: bool,
) -> None:
    logger = logging.getLogger("qarena")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    task = load_task(run)
    run = run.model_copy(update={"steps": run.steps or default_steps(task, run.agent)})
    folder = out or Path("results/search", f"{run.task}-{run.agent}-{run.config_hash[:8]}")
    _prepare(folder, run)
    print(description(run, task), flush=True)

    best = _search(run, task, folder, device, checkpoint_seconds).best
    assert best is not None
    found, file = {run.agent: best}, folder / "best.qasm"
    (folder / "pruned.qasm").unlink(missing_ok=True)  # it would be an earlier run's
    if pruned and len((shorter := prune(task, best.circuit)).circuit) < len(best.circuit):
        found[f"{run.agent} + pruning"] = best = shorter
        file = folder / "pruned.qasm"
        write_text(file, best.circuit.to_qasm())
    print(best.circuit.to_qiskit().draw("text", fold=110), flush=True)

    if compared:
        found |= {name: task.score(circuit) for name, circuit in baselines(task).items()}
    table = pd.DataFrame(
        [{"method": name} | describe(evaluation, task) for name, evaluation in found.items()]
    )
    table["cost"] = table["cost"].map("{:.8f}".format)
    show_table(table if task.noisy else table.drop(columns="noiseless_error"))
    if best.error > task.threshold:
        print(f"No circuit reached the threshold of {task.threshold:g}. More --steps may help.")
    print(f"Circuit: {file}")


def default_steps(task: Task, agent: str) -> int:
    """About a minute's work, or less on a small task."""
    if task.noisy is not None:
        return 20_000 if task.qubits <= 6 else 5000
    if agent != "anneal":
        return 40_000
    return 50_000 if task.qubits <= 4 else 200_000


def description(run: RunSettings, task: Task) -> str:
    name = f"{run.task} ({task.settings.kind})"
    lines = [f"{name}: {task.qubits} qubits, noise {run.noise}, {run.steps:,} steps of {run.agent}."]
    goal = f"an error of at most {task.threshold:g}"
    if isinstance(task.problem, EnergyProblem):
        hamiltonian = task.problem.hamiltonian
        goal = f"within {task.threshold:g} of the minimum, {hamiltonian.minimum:.8f}"
        if details := hamiltonian.details:
            orbitals = details["active_orbitals"]
            lines.append(
                f"Active space: {details['active_electrons']} electrons in {len(orbitals)} orbitals "
                f"{orbitals}, {task.settings.mapping} mapping. "
                f"Hartree-Fock gives {details['hartree_fock']:.8f} Ha."
            )
            goal += " Ha, which is exact within this active space"
        if details.get("penalty"):
            lines.append(
                f"A penalty of {details['penalty']:g} Ha on other electron counts keeps this state lowest."
            )
    return "\n".join([*lines, f"Goal: {goal}."])


def _prepare(folder: Path, run: RunSettings) -> None:
    """Fail now if the folder cannot be written, and keep a copy of another run that it holds."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        if (folder / "summary.parquet").exists():
            earlier = read_table(folder / "summary.parquet")["config_hash"][0]
            if earlier != run.config_hash:
                copy = folder / f"replaced-{settings_hash(earlier)[:8]}"
                copy.mkdir(exist_ok=True)
                for name in set(_RUN_FILES) & {file.name for file in folder.iterdir()}:
                    shutil.copy2(folder / name, copy)
                print(f"{folder} holds another run; a copy of it is in {copy}", file=sys.stderr)
    except OSError as error:
        raise InputError(f"--out {folder}: cannot be written as a folder ({error.strerror})") from None


def _search(run: RunSettings, task: Task, folder: Path, device: str, checkpoint_seconds: float) -> Ledger:
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    interactive = sys.stderr.isatty()
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, disable=not interactive
    ) as progress:
        bar = progress.add_task("", total=1)

        def draw(ledger: Ledger) -> None:
            progress.update(bar, completed=ledger.progress, description=best_so_far(ledger), refresh=True)

        report = draw if interactive else ProgressLog(run, seconds=5)
        return run_search(
            run, task, folder, device=device, checkpoint_seconds=checkpoint_seconds, report=report
        )
