"""`qarena search` with `--scan` or `--also`: one ansatz for a curve, its files and its picture."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from qiskit import qasm3
from qiskit.circuit import Parameter

from qarena.analysis.search.dissociation import plot_curve
from qarena.commands.progress_display import search_progress
from qarena.commands.terminal import show_table
from qarena.errors import InputError
from qarena.runs.scan import MAX_POINTS, CurveResult, search_curve
from qarena.storage.atomic import write_text
from qarena.storage.export import export_table
from qarena.storage.hashes import settings_hash
from qarena.storage.parquet import write_table
from qarena.storage.provenance import provenance


def perform_curve(
    task: str, also: list[str], scan: str | None, out: Path | None, options: dict[str, Any]
) -> None:
    """Search, write and print. `options` are those of `search_curve`."""
    request = {"task": task, "also": also, "scan": scan} | options
    folder = out or Path("results/search", f"curve-{settings_hash(request)[:8]}")
    if out and (out.is_file() or any(out.glob("*"))):
        raise InputError(f"--out {out}: is not empty; a curve needs a folder of its own")
    with search_progress("curve") as report:
        curve = search_curve(
            [task, *also] if also else task,
            scan=scan_values(scan) if scan else None,
            report=report,
            **options,
        )
    _write(curve, folder, request)
    table = curve.table().drop(
        columns=["geometry", "hartree_fock", "noiseless_error", "gates", "cx", "depth"]
    )
    show_table(table.assign(**{name: table[name].map("{:.8f}".format) for name in ("exact", "cost")}))
    if not curve.success:
        print("No circuit reached the threshold at every geometry. More --steps may help.")
    print(f"One ansatz of {curve.cx} CX and {curve.gates} gates: {folder / 'ansatz.qasm'}")
    print(f"Its angles: {folder / 'curve.csv'}\nPicture: {folder / 'curve.png'}")


def scan_values(text: str) -> list[float]:
    """A list, or a range with both its ends.

    >>> scan_values("1:2:0.5"), scan_values("0.7, 1.4")
    ([1.0, 1.5, 2.0], [0.7, 1.4])
    """
    try:
        if ":" not in text:
            return [float(item) for item in text.replace(",", " ").split()]
        first, last, step = map(float, text.split(":"))
        count = math.floor((last - first) / step + 1e-9) + 1
    except (ValueError, ArithmeticError):
        raise InputError(f"--scan takes values like 1,1.5,3 or a range like 1:3:0.25, not {text!r}") from None
    if count > MAX_POINTS:
        raise InputError(f"--scan {text} gives {count} geometries, and a curve takes at most {MAX_POINTS}")
    return (first + step * np.arange(count)).round(10).tolist()


def _write(curve: CurveResult, folder: Path, request: dict[str, Any]) -> None:
    table = curve.table()
    names = [f"theta_{index:0{len(str(curve.angles.shape[1]))}}" for index in range(curve.angles.shape[1])]
    ansatz = curve.ansatz.assign_parameters([Parameter(name) for name in names])
    write_text(folder / "ansatz.qasm", qasm3.dumps(ansatz))
    operators = [
        point.task.problem.instance().assign(point=index) for index, point in enumerate(curve.points)
    ]
    write_table(
        pd.concat(operators),
        folder / "operators.parquet",
        metadata={"request": request, "provenance": provenance()},
    )
    export_table(table.join(pd.DataFrame(curve.angles, columns=names)), folder / "curve.parquet")
    plot_curve(table, folder / "curve.png", label=curve.label, threshold=curve.points[0].task.threshold)
