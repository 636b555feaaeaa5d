"""What of each table goes into its LaTeX file, which is made to fit a page."""

from collections.abc import Callable

import pandas as pd

from qarena.analysis.search.quality import MEASURES
from qarena.analysis.search.ranking import KEY

_SIGNS = {"better": "+", "worse": "-", "not separated": "=", "too few seeds": "?"}


def for_a_page(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """The compact form of the table `name`. Its CSV file has everything."""
    view = _VIEWS[name](table) if name in _VIEWS and len(table) else table
    return view.drop(columns="qasm", errors="ignore")


def grid(table: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Agents down and tasks across. A heading is a pair of the task and its noise."""
    noise = table["noise"].replace({"none": "", "unspecified": ""})
    cells = pd.DataFrame(
        {"agent": table["agent"], "task": zip(table["task"], noise, strict=True), "value": values}
    )
    wide = cells.pivot(index="agent", columns="task", values="value")
    return wide.loc[cells["agent"].unique(), cells["task"].unique()].reset_index()


def _of(column: str, form: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda table: grid(table, table[column].map(form.format, na_action="ignore"))


def _only(*columns: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda table: table.filter(columns)


def _against_random(table: pd.DataFrame) -> pd.DataFrame:
    rows = table[
        table["control"] == ("random" if "random" in set(table["control"]) else table["control"].iloc[0])
    ]
    return grid(rows, rows["chance_to_beat"].map("{:.2f} ".format) + rows["verdict"].map(_SIGNS))


def _aggregate(table: pd.DataFrame) -> pd.DataFrame:
    bounds = [
        f" [{low:.2f}, {high:.2f}]" if pd.notna(low) else ""
        for low, high in table[["low", "high"]].to_numpy()
    ]
    cells = table.assign(cell=table["iqm"].map("{:.2f}".format) + bounds)
    wide = cells.pivot(index="agent", columns="measure", values="cell").filter(MEASURES)
    return table.drop_duplicates("agent")[["rank", "agent", "tasks"]].join(wide, on="agent")


_VIEWS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "aggregate": _aggregate,
    "ranking": _of("score_at_threshold", "{:.2f}"),
    "controls": _against_random,
    "success": _of("gates", "{:.1f}"),
    "learning": _of("policy", "{:.2f}"),
    "runtime": _of("cpu_seconds", "{:.1f}"),
    "runs": _only(*KEY, "seed", "error", "gates", "cx", "depth", "success", "cpu_seconds"),
    "unseen": _only("agent", "seed", "problem", "qubits", "error", "gates", "cx", "success"),
    "winners": _only("task", "noise", "leader", "winner", "contenders"),
    "leaders": _only("measure", "task", "noise", "leader", "quality", "contenders"),
    "claims": _only("claim", "measure", "verdict", "effect", "low", "high", "p_holm"),
    "comparisons": _only("measure", *KEY, "opponent", "verdict", "p_holm"),
    "noise": _only(*KEY, "best_error", "best_gates", "best_depth", "mean_error", "mean_gates"),
    "variants": _only("task", "noise", "base", "settings", "success_rate", "error", "gates"),
    "baselines": _only("task", "noise", "seed", "method", "error", "gates", "cx", "depth"),
    "pruned": _only(*KEY, "seed", "gates_before", "gates", "cx", "error"),
    "shortest": _only("task", "noise", "method", "error", "gates", "cx", "depth"),
}
