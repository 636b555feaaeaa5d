"""`grow` in fitted and tapered encodings, on one core: the large tasks, QEncode's problems and subspaces.

Arguments choose among the studies `records`, `qencode` and `subspaces`. Each search adds its row to
results/published/fitted.csv, and one that has a row is not run again. Several may run at once.
"""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from measure import ROOT, cost_of
from threadpoolctl import threadpool_limits

from qarena.baselines.watch import Watch
from qarena.chemistry.molecule import Molecule
from qarena.config.families import UNLISTED
from qarena.config.qencode import QENCODE
from qarena.errors import InputError
from qarena.runs.comparison import compare
from qarena.runs.records import describe
from qarena.runs.search import make_agent, new_search
from qarena.storage.atomic import write_text
from qarena.storage.lock import FolderInUse, claimed
from qarena.storage.provenance import provenance
from qarena.tasks.files.encodings import stated_encoding
from qarena.tasks.loading import make_task
from qarena.tasks.stated_encoding import qasm_of

PUBLISHED, LOCKS = ROOT / "results/published", ROOT / "build/fitted"
TABLE = PUBLISHED / "fitted.csv"
KEY = ["study", "task", "encoding", "coupling", "method", "seed"]
ENCODINGS = {
    "fitted": {"mapping": "fitted"},
    "fitted-natural": {"mapping": "fitted", "orbitals": "natural"},
    "tapered": {"mapping": "jordan-wigner", "taper": "full"},
    "parity-tapered": {"mapping": "parity", "taper": "full"},
}
LISTED = {"h4": 60, "lih12": 60, "beh2-14": 60, "beh2-14-stretched": 60, "h2o14": 60, "h6": 300, "n2-16": 300}
"""With the CPU seconds of a search, which include building its problem."""
QENCODE_SECONDS = {"qencode-h6": 60, "qencode-h8": 300, "qencode-h10": 1200, "qencode-benzene": 180}
LARGE = {
    "HCN": ({"task": "H 0 0 -1.064; C 0 0 0; N 0 0 1.156"}, 14, 600),
    "BeH2": ({"task": "H 0 0 -1.316; Be 0 0 0; H 0 0 1.316", "basis": "6-31g"}, 12, 300),
    "Li2": ({"task": "Li 0 0 0; Li 0 0 2.673", "basis": "6-31g"}, 10, 300),
}
"""With all their electrons; and the subspace's qubits, and the seconds."""
THRESHOLD = 1.59e-3


class Case(NamedTuple):
    study: str
    task: str
    encoding: str
    coupling: str
    method: str
    seed: int
    seconds: float
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return "-".join(map(str, self[: len(KEY)]))


def cases() -> Iterator[Case]:
    for name, entry in QENCODE.items():
        seconds, theirs = QENCODE_SECONDS.get(name, 20), {"threshold": max(entry.error, 0.01) / 1000}
        yield Case("qencode", name, "parity-tapered", "all", "grow", 0, seconds, {"task": name} | theirs)
        at_ten = name in ("qencode-h6", "qencode-h8", "qencode-h10")
        yield Case(
            "qencode", name, "fitted", "all", "grow", 0, seconds, {"task": name} | ({} if at_ten else theirs)
        )
    molecules = {name: {"task": name} for name in LISTED} | {
        n: o | {"threshold": THRESHOLD} for n, o in UNLISTED.items()
    }
    for seed in range(5):
        for name in molecules if seed == 0 else LISTED:
            for coupling in ("all", "line"):
                for encoding in ["fitted", "tapered", "parity-tapered"] if seed == 0 else ["fitted"]:
                    yield Case(
                        "records",
                        name,
                        encoding,
                        coupling,
                        "grow",
                        seed,
                        LISTED.get(name, 60),
                        molecules[name],
                    )
    for name, options in molecules.items():
        yield Case("records", name, "fitted", "all", "baselines", 0, 2 * LISTED.get(name, 60), options)
    for name, (options, qubits, seconds) in LARGE.items():
        options = options | {"frozen_core": False, "threshold": THRESHOLD}
        for encoding in ("fitted", "fitted-natural"):
            yield Case(
                "subspaces", name, encoding, "all", "grow", 0, seconds, options | {"max_qubits": qubits}
            )
        yield Case("subspaces", name, "natural", "all", "grow", 0, seconds, options)


def search(case: Case) -> tuple[dict[str, Any], str]:
    """A search is a function of its seed and steps, so `qarena search --steps` repeats it."""
    exact = full_ci(case.options) if case.study == "subspaces" else None
    options = (
        natural_space(case, exact) if case.encoding == "natural" else case.options | ENCODINGS[case.encoding]
    )
    start = time.process_time()
    task = make_task(**options, coupling=case.coupling, objective="cx")
    run = new_search(task, seed=case.seed, device="cpu", steps=10**12)
    with contextlib.closing(make_agent("grow", run, {})) as agent, threadpool_limits(1):
        run.ledger.start_clock()
        while time.process_time() < start + case.seconds or not run.ledger.steps:
            agent.advance()
    task, best = task.settled(run.ledger.best)
    hamiltonian = task.problem.hamiltonian
    row = {"modes": hamiltonian.own_encoding.modes, "qubits": task.qubits, "steps": run.ledger.steps}
    row |= {"weight": np.bitwise_count(np.bitwise_or(*hamiltonian.terms.masks)).mean()} | describe(best, task)
    if exact is not None:
        error, floor = row["cost"] - exact, hamiltonian.details.get("floor", hamiltonian.minimum) - exact
        row |= {"error": error, "floor": floor, "success": error <= THRESHOLD}
    return row, qasm_of(task, best.circuit)


def baselines(case: Case) -> tuple[dict[str, Any], str]:
    """The fewest CX of any baseline, in the encoding of `grow`'s shortest circuit, and in twice its time."""
    encoding = stated_encoding(circuit_file(case._replace(method="grow")).read_text())
    task = make_task(**case.options, mapping="fitted", encoding=encoding, objective="cx")
    rows = compare(task, watch=Watch(case.seconds)).dropna(subset="cx")
    best = rows.sort_values(["success", "cx"], ascending=[False, True]).iloc[0].to_dict()
    return {"qubits": task.qubits, "baseline": best.pop("method")} | best, best["qasm"]


def full_ci(options: dict[str, Any]) -> float:
    from pyscf import fci, gto, scf

    molecule = gto.M(atom=options["task"], basis=options.get("basis", "sto-3g"), symmetry="C2v", verbose=0)
    return fci.FCI(scf.RHF(molecule).run(conv_tol=1e-12)).kernel()[0]


def natural_space(case: Case, exact: float) -> dict[str, Any]:
    """The best space of natural orbitals that tapers to as many qubits, with the error that it leaves."""
    qubits, tasks = LARGE[case.task][1], []
    electrons = Molecule.parse(case.options["task"]).electrons
    for active in range(2, electrons + 1, 2):
        for orbitals in range(qubits // 2, min(qubits // 2 + 4, 11)):
            options = case.options | ENCODINGS["parity-tapered"] | {"orbitals": "natural"}
            options |= {"active_electrons": active, "active_orbitals": orbitals}
            with contextlib.suppress(InputError):  # the count cuts a level, or the electrons do not fit
                if (task := make_task(**options)).qubits <= qubits:
                    tasks.append((task.problem.minimum, options))
    minimum, options = min(tasks, key=lambda pair: pair[0])
    left = THRESHOLD - (minimum - exact)
    return options | {"threshold": left if left > 0 else THRESHOLD, "min_fidelity": 0}


def circuit_file(case: Case):
    return PUBLISHED / f"fitted/{case.task}-{case.study}-{case.encoding}-{case.coupling}-{case.method}.qasm"


def rows() -> pd.DataFrame:
    return pd.read_csv(TABLE) if TABLE.exists() else pd.DataFrame(columns=[*KEY, "success", "cx"])


def keep(case: Case, row: dict[str, Any], qasm: str) -> None:
    """Add the row, and the circuit if no other seed's is shorter."""
    row = {key: value for key, value in row.items() if key not in ("qasm", "note", "noiseless_error")}
    row = (
        {key: getattr(case, key) for key in (*KEY, "seconds")} | row | {"commit": provenance()["commit"][:7]}
    )
    while True:
        with contextlib.suppress(FolderInUse), claimed(LOCKS / "table"):
            table = rows()
            others = table[
                (table[KEY[:-1]] == list(case[: len(KEY) - 1])).all(axis=1) & table["success"].astype(bool)
            ]
            if others.empty or (row["success"] and row["cx"] < others["cx"].min()):
                write_text(circuit_file(case), qasm)
            table = pd.concat([table, pd.DataFrame([row])]) if len(table) else pd.DataFrame([row])
            write_text(TABLE, table.sort_values(KEY).to_csv(index=False, float_format="%.12g"))
            return


def main(studies: list[str]) -> None:
    for case in sorted(cases(), key=lambda case: (case.method != "grow", case.seconds)):
        if case.study in studies:
            with contextlib.suppress(FolderInUse), claimed(LOCKS / case.name):
                if not (rows()[KEY] == list(case[: len(KEY)])).all(axis=1).any():
                    cost_of(sys.executable, __file__, "--one", case.name)
    print(rows().to_string(index=False))


if sys.argv[1:2] == ["--one"]:
    (chosen,) = (case for case in cases() if case.name == sys.argv[2])
    keep(chosen, *(search if chosen.method == "grow" else baselines)(chosen))
else:
    main(sys.argv[1:] or ["qencode", "records", "subspaces"])
