"""OpenQASM text to a Qiskit circuit, against `qiskit.qasm3.loads`; and how soon hostile text is refused."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from qiskit import qasm3

from qarena import qasm

HEADER = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[12] q;\n'
DOUBLING = "".join(f"gate g{k + 1} a {{ g{k} a; g{k} a; }}" for k in range(40))
HOSTILE = {
    "size": "x q[0];\n" * 1_100_000,
    "operations": "x q;" * 1_100_000,
    "nesting": f"rx({'(' * 10**6}1{')' * 10**6}) q[0];",
    "qubits": "qubit[1000000000] r;",
    "doubling definitions": "gate g0 a { x a; }" + DOUBLING,
    "nested loops": "for int i in [0:99999] { for int j in [0:99999] { x q[0]; } }",
    "counting loop": "for int i in [0:10 ** 9] { rx(i) q[i % 12]; }",
    "nested counting loops": "for int i in [0:9999] { for int j in [0:9999] { rx(i + j) q[j % 12]; } }",
    "endless loop": "while (true) { x q[0]; }",
    "endless modifiers": "while (true) { ctrl @ inv @ x q[0], q[1]; }",
    "doubling recursion": "def f(int k) { if (k > 0) { f(k - 1); f(k - 1); } } f(40);",
}


def program(gates: int) -> str:
    """A fifth each of one-qubit, two-qubit and custom gates, distinct angles and fractions of pi."""
    rng = random.Random(0)
    lines = [HEADER, "gate pair(t) a, b { cx a, b; rz(t) b; }"]
    for _ in range(gates):
        a, b = (f"q[{qubit}]" for qubit in rng.sample(range(12), 2))
        forms = [f"h {a};", f"cx {a}, {b};", f"pair(0.5) {a}, {b};", f"rz({rng.uniform(-3, 3)}) {a};"]
        lines.append(rng.choice([*forms, f"cp(pi/{2 ** rng.randrange(12)}) {a}, {b};"]))
    return "\n".join(lines)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def refuse(text: str) -> None:
    with suppress(qasm.QasmLimitError):
        qasm.loads(text)
        raise SystemExit("a program past a limit was accepted")


def main() -> None:
    for read in (qasm.loads, qasm3.loads):
        read(program(20))
    print(f"{'reader':<20}{'gates':>8}{'CPU s':>9}{'us a gate':>11}")
    ours = {gates: seconds(partial(qasm.loads, program(gates))) for gates in (1_000, 10_000, 100_000)}
    baseline = seconds(partial(qasm3.loads, program(10_000)), repeats=1)
    rows = [("qarena.qasm.loads", *row) for row in ours.items()] + [("qiskit.qasm3.loads", 10_000, baseline)]
    for reader, gates, taken in rows:
        print(f"{reader:<20}{gates:>8}{taken:>9.3f}{1e6 * taken / gates:>11.1f}")
    print(f"speed-up at 10,000 gates: {baseline / ours[10_000]:.0f} (target: 100)")
    print(f"time for ten times the gates: {ours[100_000] / ours[10_000]:.1f} times\n")
    print(f"{'refused':<24}{'CPU s':>7}")
    for name, text in HOSTILE.items():
        print(f"{name:<24}{seconds(partial(refuse, HEADER + text), repeats=1):>7.3f}")


if __name__ == "__main__":
    main()
