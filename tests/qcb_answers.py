"""Building the Python of test answers."""

import textwrap


def function(body, arguments="circuit, aer_sim"):
    return f"def run_and_analyze({arguments}):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"


def after_a_run(body, arguments="circuit, aer_sim", shots=1):
    """`body` can use `counts`, and `outcome`, the most frequent."""
    run = f"counts = aer_sim.run(circuit, shots={shots}).result().get_counts()\n"
    return function(f"{run}outcome = max(counts, key=counts.get)\n{textwrap.dedent(body)}", arguments)
