"""Grow a circuit for each problem of the tier `search`, and write the module that holds them to build/.

The module, qarena/qcb/algorithms/searched_data.py, keeps the operators as text, so that a prompt is the same
on every machine and grading needs no chemistry.
"""

import textwrap
from pathlib import Path

import numpy as np
from qiskit import qasm3

import qarena

SECONDS = 20
STATES = ["ghz3"]
GROUND_STATES = ["h2", "lih4", "beh2-bohr", "beh2", "lih6", "h2o-bohr", "h2o", "h4"]
GROUND_STATES += ["ising4", "ising6", "heisenberg4", "heisenberg6", "hubbard4"]
HEAD = '''"""The tier `search`'s problems and their circuits. benchmarks/qcb_search_tier.py writes this."""

from typing import NamedTuple


class Searched(NamedTuple):
    qubits: int
    threshold: float
    terms: str
    circuit: str

'''


def block(text: str) -> str:
    wrapped = textwrap.fill(
        text, 110, initial_indent=" " * 8, subsequent_indent=" " * 8, break_on_hyphens=False
    )
    return f'        """\n{wrapped}\n        """,\n'


def entry(name: str) -> str:
    agent = "anneal" if name == "ghz3" else "grow"  # its gates have no angles, so nothing can be grown
    result = qarena.search(name, agent=agent, objective="cx", seconds=SECONDS, seed=0)
    assert result.success
    print(f"{name:<14}{result.cx:>4} CX, {result.error:.2e} above the minimum", flush=True)
    qubits = result.circuit.num_qubits
    if result.operator is None:
        target = result.task.problem.target
        terms = [(f"{index:0{qubits}b}", target[index]) for index in np.flatnonzero(target)]
    else:
        terms = result.operator.to_list()
    listed = " ".join(f"{label}:{value.real:.6f}" for label, value in terms if abs(value) > 5e-7)
    gates = qasm3.dumps(result.circuit).partition(" q;\n")[2]
    numbers = f"        {qubits},\n        {result.task.threshold!r},\n"
    return f'    "{name}": Searched(\n{numbers}{block(listed)}{block(gates)}    ),\n'


def main() -> None:
    tables = {"STATES": STATES, "GROUND_STATES": GROUND_STATES}
    text = "".join(f"\n{table} = {{\n{''.join(map(entry, names))}}}\n" for table, names in tables.items())
    out = Path(__file__).parents[1] / "build" / "searched_data.py"
    out.parent.mkdir(exist_ok=True)
    out.write_text(HEAD + text)


if __name__ == "__main__":
    main()
