"""The files of a finished run."""

from pathlib import Path
from typing import Any

import pandas as pd

from qarena.agents.ledger import Episode
from qarena.agents.search import Search
from qarena.config.run import RunSettings
from qarena.provenance import provenance
from qarena.simulation.gates import Circuit
from qarena.storage.atomic import atomic_path
from qarena.storage.parquet import FORMAT_VERSION, read_metadata, write_table
from qarena.tasks.task import Evaluation, Task

_COUNTS = dict.fromkeys(("steps", "total_steps", "gates", "cx", "depth"), "int64")
_EPISODE_COLUMNS = [
    "episode",
    "steps",
    "error",
    "gates",
    "cx",
    "depth",
    "success",
    "reward",
    "seconds",
    "total_steps",
]


def describe(evaluation: Evaluation, task: Task) -> dict[str, Any]:
    """The columns that describe a circuit, wherever one is stored."""
    circuit = evaluation.circuit
    return {
        "cost": evaluation.error + task.problem.minimum,
        "error": evaluation.error,
        "noiseless_error": task.noiseless.error(circuit.gates, circuit.angles),
        "gates": len(circuit),
        "cx": circuit.cx,
        "depth": circuit.depth,
        "success": evaluation.error <= task.threshold,
    } | task.problem.metrics(circuit, task.noise)


def write_records(run: RunSettings, search: Search, folder: Path) -> None:
    task, ledger = search.task, search.ledger
    seconds = ledger.seconds
    assert ledger.best is not None
    circuit = ledger.best.circuit

    episodes = pd.DataFrame(ledger.episodes, columns=Episode._fields, dtype=float).astype(_COUNTS)
    episodes = episodes.assign(episode=range(len(episodes)), success=episodes["error"] <= task.threshold)
    summary = {
        **run.model_dump(include={"task", "noise", "agent", "seed"}),
        **describe(ledger.best, task),
        "steps": ledger.steps,
        "episodes": len(episodes),
        "first_success": float("nan" if ledger.first_success is None else ledger.first_success),
        "threshold": task.threshold,
        "seconds": seconds,
        "seconds_per_episode": seconds / max(1, len(episodes)),
        "device": search.used_device,
        "config_hash": run.config_hash,
        "code_hash": run.code_hash,
        "format_version": FORMAT_VERSION,
    }
    metadata = {
        "settings": run.model_dump(mode="json"),
        "provenance": provenance(),
        "noise": task.noise_settings and task.noise_settings.model_dump(),
        "circuit": {
            "qubits": circuit.qubits,
            "gates": circuit.gates.tolist(),
            "angles": circuit.angles.tolist(),
        },
    }
    # No file takes its name until all are written, and the summary, which marks a finished run, is the last.
    with (
        atomic_path(folder / "summary.parquet") as summary_file,
        atomic_path(folder / "episodes.parquet") as episodes_file,
        atomic_path(folder / "instance.parquet") as instance_file,
        atomic_path(folder / "best.qasm") as qasm_file,
    ):
        write_table(pd.DataFrame([summary]), summary_file, metadata=metadata)
        write_table(episodes[_EPISODE_COLUMNS], episodes_file)
        write_table(task.problem.instance(), instance_file, metadata={"minimum": task.problem.minimum})
        qasm_file.write_text(circuit.to_qasm(), encoding="utf-8")


def read_circuit(summary_file: str | Path) -> Circuit:
    return Circuit.from_state(read_metadata(summary_file)["circuit"])


def read_settings(summary_file: str | Path) -> RunSettings:
    return RunSettings.parse(read_metadata(summary_file)["settings"])
