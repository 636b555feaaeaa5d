"""Circuits in fitted and tapered encodings."""

import pandas as pd
from cells import Rows, listed, published
from circuits import MOLECULES

from qarena.config.qencode import QENCODE

COUPLINGS = {"all": "", "line": ", on a line"}
SUBSPACES = {"HCN": "HCN, STO-3G", "BeH2": "BeH2, 6-31G", "Li2": "Li2, 6-31G"}


def fitted_records() -> Rows:
    searches = _searches("records")
    for task in [task for task in MOLECULES if task in searches.index]:
        own = searches.loc[task]
        fitted = own.query("encoding == 'fitted' and coupling == 'all'")
        cells = {"Molecule": MOLECULES[task], "Qubits": fitted["qubits"].iloc[0]}
        for coupling, words in COUPLINGS.items():
            tapered, seeds = _tapered_and_fitted(own, coupling)
            cells |= {f"Tapered{words}": tapered["cx"], f"Fitted{words}": f"{seeds['cx'].median():g}"}
        weights = f"{_tapered_and_fitted(own, 'all')[0]['weight']:.1f}, {fitted['weight'].median():.1f}"
        yield cells | {"Best baseline": _best_baseline(task), "Weight: tapered, fitted": weights}


def fitted_seeds() -> Rows:
    searches = _searches("records")
    for task in published("growth")["task"].unique():
        if task in searches.index:
            own = searches.loc[task]
            cells = {"Task": f"`{task}`", "Qubits": f"{own['modes'].iloc[0]:g} to {own['qubits'].iloc[0]}"}
            for coupling, words in COUPLINGS.items():
                tapered, seeds = _tapered_and_fitted(own, coupling)
                cells[f"Tapered{words}"] = _linked(tapered)
                cells[f"Fitted{words}"] = _linked(seeds.iloc[0], listed(seeds["cx"]))
            yield cells | {"Best baseline": _best_baseline(task)}


def qencode() -> Rows:
    for task, own in _searches("qencode").groupby(level=0):
        entry, (tapered, seeds) = QENCODE[str(task)], _tapered_and_fitted(own, "all")
        yield {
            "Task": f"`{task}`",
            "Qubits": tapered["qubits"],
            "CPU seconds": tapered["seconds"],
            "QEncode (quoted)": f"{entry.two_qubit_gates:,} at {entry.error:.2f}",
            **{
                heading: f"{_linked(row)} at {1e3 * row['error']:.2f}"
                for heading, row in {"Tapered": tapered, "Fitted": seeds.iloc[0]}.items()
            },
        }


def subspaces() -> Rows:
    headings = {
        "fitted-natural": "Fitted, natural orbitals",
        "fitted": "Fitted, Hartree-Fock's",
        "natural": "Tapered active space, natural orbitals",
    }
    for task, molecule in SUBSPACES.items():
        own = published("fitted").query(f"study == 'subspaces' and task == '{task}'")
        rows = {row["encoding"]: row for _, row in own.iterrows()}
        yield {
            "Molecule": molecule,
            "Qubits": f"{rows['fitted']['modes']:g}",
            "CPU seconds": rows["fitted"]["seconds"],
            **{heading: _in_subspace(rows[encoding]) for encoding, heading in headings.items()},
        }


def _searches(study: str) -> pd.DataFrame:
    searches = published("fitted").query("study == @study and method == 'grow'")
    assert searches["success"].all(), "these tables have no way to show a miss"
    return searches.set_index("task", drop=False)


def _tapered_and_fitted(searches: pd.DataFrame, coupling: str) -> tuple[pd.Series, pd.DataFrame]:
    """The better of the two tapered mappings, and every seed of the fitted one."""
    own = searches[searches["coupling"] == coupling]
    return own.query("encoding != 'fitted'").sort_values("cx").iloc[0], own.query("encoding == 'fitted'")


def _best_baseline(task: str) -> str:
    """In the fitted encoding, or with a star under Jordan-Wigner, where that is shorter."""
    fitted = published("fitted").query("task == @task and method == 'baselines' and success")["cx"].min()
    plain = published("baseline_records").query("task == @task and success")["cx"].min()
    return f"{fitted:g}" if fitted <= plain else f"{plain}\\*"


def _in_subspace(row: pd.Series) -> str:
    size = f"{_linked(row)} CX" if row["success"] else "Misses"
    return f"{size} on {row['qubits']} qubits ({1e3 * row['floor']:.2f})"


def _linked(row: pd.Series, text: str = "") -> str:
    name = "-".join(row[["task", "study", "encoding", "coupling", "method"]])
    return f"[{text or row['cx']}](../results/published/fitted/{name}.qasm)"
