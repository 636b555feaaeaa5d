"""Design answers in a batch: the verifier with its sandbox, against Qiskit and Aer used the plain way."""

import os
import resource
import time

os.environ["OMP_NUM_THREADS"] = "1"

from qiskit import qasm3, transpile
from qiskit_aer import AerSimulator

from qarena.qcb.catalogue import load_item
from qarena.qcb.item import Item
from qarena.qcb.verifier import Verifier

IDS = ["design/bernstein_vazirani/n6", "design/simon/n5", "design/grover/n5"]
BATCH = 100


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def plain(item: Item, *, decomposes: bool) -> float:
    """The same cases, calls and post-processing, with one `qasm3.loads` a case.

    The reference transpiles on every call. With `decomposes`, each case is transpiled once instead.
    """
    start, scope = cpu_seconds(), {}
    exec(item.python, scope)
    simulator, right = AerSimulator(), 0
    for case in item.check.cases:
        circuit = qasm3.loads(item.qasm.replace('include "oracle.inc";', item.given + case.include))
        if decomposes:
            circuit = transpile(circuit, simulator, optimization_level=0)
            scope["transpile"] = lambda circuit, *_, **__: circuit
        right += sum(
            scope["run_and_analyze"](circuit, simulator) == case.expected for _ in range(item.check.calls)
        )
    assert right >= 95
    return cpu_seconds() - start


def ours(item: Item) -> float:
    """The mean over answers that all differ, with the start of the sandbox and the reference's run."""
    start = cpu_seconds()
    with Verifier() as verifier:
        for number in range(BATCH):
            answer = item.reference.replace("qubit[", f"// {number}\nqubit[").replace(
                "def ", f"# {number}\ndef "
            )
            assert verifier.verify(item, answer).passed
    return (cpu_seconds() - start) / BATCH


def main() -> None:
    print(f"{'CPU seconds an answer':<32}{'qarena':>8}{'each call':>11}{'ratio':>7}{'once':>8}{'ratio':>7}")
    for item in map(load_item, IDS):
        fast, slow, once = ours(item), plain(item, decomposes=False), plain(item, decomposes=True)
        print(f"{item.id:<32}{fast:>8.4f}{slow:>11.2f}{slow / fast:>7.0f}{once:>8.2f}{once / fast:>7.1f}")


if __name__ == "__main__":
    main()
