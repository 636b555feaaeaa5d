"""The circuits that stand beside the agents' own: baselines, and pruned ones."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from qarena.baselines.methods import baselines
from qarena.baselines.pruning import prune
from qarena.config.run import RunSettings
from qarena.runs.records import describe, read_circuit, read_settings
from qarena.runs.search import load_task
from qarena.simulation.gates import Circuit
from qarena.tasks.task import Task


def baseline_table(runs: Iterable[RunSettings], hamiltonian_file: str | None = None) -> pd.DataFrame:
    """The baselines of one task, for each run's noise and seed. A fixed problem is done once."""
    rows, done = [], set()
    circuits: dict[str, dict[str, Circuit]] = {}
    for run in runs:
        task = load_task(run, hamiltonian_file)
        instance = task.problem.instance().to_json(double_precision=15)
        if instance not in circuits:
            circuits[instance] = baselines(task)
        if (instance, run.noise) not in done:
            done.add((instance, run.noise))
            key = run.model_dump(include={"task", "noise", "seed"})
            rows += [
                key | {"method": name} | circuit_row(task, circuit)
                for name, circuit in circuits[instance].items()
            ]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["task"], dtype=str)


def pruned_table(best: pd.DataFrame, root: Path, hamiltonian_files: Mapping[str, str]) -> pd.DataFrame:
    """Prune the circuit of each run in `best`."""
    rows = []
    for run in best.itertuples():
        summary = root / f"runs/{run.task}/{run.noise}/{run.agent}/seed{run.seed}/summary.parquet"
        task = load_task(read_settings(summary), hamiltonian_files.get(run.task))
        key = {
            "task": run.task,
            "noise": run.noise,
            "agent": run.agent,
            "seed": run.seed,
            "gates_before": run.gates,
        }
        circuit = read_circuit(summary)
        is_trimmed = getattr(run, "base", run.agent) == "grow"  # it does so itself, and far faster
        rows.append(key | circuit_row(task, circuit if is_trimmed else prune(task, circuit).circuit))
    return pd.DataFrame(rows)


def circuit_row(task: Task, circuit: Circuit) -> dict[str, Any]:
    return describe(task.score(circuit), task) | {"qasm": circuit.to_qasm()}
