"""Building the Python of test answers."""

import textwrap

from qiskit import qasm3


def function(body, arguments="circuit, aer_sim"):
    return f"def run_and_analyze({arguments}):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"


def after_a_run(body, arguments="circuit, aer_sim", shots=1):
    """`body` can use `counts`, and `outcome`, the most frequent."""
    run = f"counts = aer_sim.run(circuit, shots={shots}).result().get_counts()\n"
    return function(f"{run}outcome = max(counts, key=counts.get)\n{textwrap.dedent(body)}", arguments)


def in_qiskit(item, hidden="", qasm=None):
    """The reference circuit or `qasm`, as Qiskit reads it, with the hidden gates defined."""
    return qasm3.loads((qasm or item.qasm).replace(f'include "{item.include_name}";', item.given + hidden))
