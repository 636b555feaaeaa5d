"""`qarena qcb import` against the first release, on files shaped like the costly part of the published set.

That part is Grover's oracles over one decomposed gate, and the ternary Simon oracles, which have one call of
such a gate for each bit of their table. The first release leaves those unchecked, as too costly.
"""

import itertools
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from measure import ROOT, cost_of, python_of, released_tree

HEADER = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'

Body = list[tuple[str, Iterable[int]]]


def operands(qubits: Iterable[int]) -> str:
    return ", ".join(f"_gate_q_{qubit}" for qubit in qubits)


def gate(name: str, width: int, body: Body) -> str:
    lines = "".join(f"  {call} {operands(qubits)};\n" for call, qubits in body)
    return f"gate {name} {operands(range(width))} {{\n{lines}}}\n"


def controlled_z(width: int) -> Body:
    """A controlled phase on each parity of the controls, in the order of a Gray code."""
    body: Body = []
    for step in range(1, 1 << width - 1):
        top, changed = step.bit_length() - 1, (step & -step).bit_length() - 1
        body += [("cx", (min(changed, top - 1), top))] * (top > 0)
        body.append((f"cp({'-' * (1 - step % 2)}pi/{1 << width - 2})", (top, width - 1)))
    return body


def program(definitions: str, width: int) -> str:
    return f"{HEADER}{definitions}qubit[{width}] q;\nOracle {', '.join(f'q[{k}]' for k in range(width))};\n"


def write_grover(folder: Path, count: int, n: int = 14) -> None:
    (folder / "customgates.inc").write_text(gate(f"c{n - 1}z", n, controlled_z(n)))
    for marked in range(count):
        flips = [("x", [qubit]) for qubit in range(n) if not marked >> qubit & 1]
        oracle = gate("Oracle", n, [*flips, (f"c{n - 1}z", range(n)), *flips])
        text = program(f'include "customgates.inc";\n{oracle}', n)
        (folder / f"grover_n{n}_m{marked:0{n}b}.qasm").write_text(text)


def write_ternary(folder: Path, count: int, n: int = 5) -> None:
    bits, frame = 2 * n, [("h", [2 * n])]
    text = gate("mcx_gray", bits + 1, [*frame, *controlled_z(bits + 1), *frame])
    calls = []
    for number, trits in enumerate(itertools.product(range(3), repeat=n)):
        flips = [("x", [bit]) for bit in range(bits) if not trits[bit // 2] >> bit % 2 & 1]
        text += gate(f"mcx_o{number}", bits + 1, [*flips, ("mcx_gray", range(bits + 1)), *flips])
        calls += [(f"mcx_o{number}", [*range(bits), bits + k]) for k in range(n - 1) if trits[k]]
    for key in itertools.islice(itertools.product("012", repeat=n), count):
        name = f"ternary_simon_n{n}_s{'1' * n}_k{''.join(key)}.qasm"
        (folder / name).write_text(program(text + gate("Oracle", 2 * bits - 1, calls), 2 * bits - 1))


def seconds_a_file(tree: Path, write: Callable[[Path, int], None], count: int) -> float:
    """Less what the first file costs."""
    seconds = []
    for files in (1, 1, 1 + count):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), files)
            command = "-m", "qarena", "qcb", "import", folder, "--out", f"{folder}/items.parquet"
            seconds.append(cost_of(*python_of(tree), *command).cpu_seconds)
    return (seconds[2] - seconds[1]) / count


def main() -> None:
    print(f"{'CPU seconds a file':<28}{'release':>9}{'now':>9}{'ratio':>7}")
    for name, write, few, many in [
        ("Grover, n = 14", write_grover, 10, 3000),
        ("ternary Simon, n = 5", write_ternary, 5, 50),
    ]:
        before, now = seconds_a_file(released_tree(), write, few), seconds_a_file(ROOT, write, many)
        print(f"{name:<28}{before:>9.3f}{now:>9.4f}{before / now:>7.1f}", flush=True)


if __name__ == "__main__":
    main()
