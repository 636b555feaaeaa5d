"""Seeded random programs, in the part of the language that Qiskit also reads."""

import random

from qarena.qasm.names import ALIASES, LIBRARIES, STANDARD

HEADER = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'


def angle(rng, names=(), depth=2):
    if depth == 0 or rng.random() < 0.4:
        return rng.choice([f"{rng.uniform(0.1, 3):.4f}", "pi", "2", "1.5e-1", ".5", *names])
    left, right = angle(rng, names, depth - 1), angle(rng, names, depth - 1)
    forms = [
        f"{left} + {right}",
        f"{left}-{right}",
        f"({left})*{right}",
        f"-({left})",
        f"({left})/4.0",
        "pi/8",
    ]
    return rng.choice(forms)


def call(rng, gates, qubits, names=(), modifiers=True):
    name = rng.choice([name for name, (_, width) in gates.items() if width <= len(qubits)])
    num_params, width = gates[name]
    prefix = ""
    while modifiers and rng.random() < 0.2:
        modifier = rng.choice(["inv", "ctrl", "negctrl", "pow(2)", "pow(-1)"])
        if "ctrl" not in modifier or width < min(3, len(qubits)):
            prefix += f"{modifier} @ "
            width += "ctrl" in modifier
    params = f"({', '.join(angle(rng, names) for _ in range(num_params))})" if num_params else ""
    comma = rng.choice([", ", ",", " ,\n  "])
    return f"{prefix}{name}{params} {comma.join(rng.sample(qubits, width))};" + rng.choice(
        ["", " // c;", " /* ; */"]
    )


def program(seed, version=3):
    rng = random.Random(seed)
    library = "stdgates.inc" if version == 3 else "qelib1.inc"
    gates = {name: STANDARD[ALIASES.get(name, name)] for name in sorted(LIBRARIES[library])}
    if version == 3:
        lines = [HEADER, "qubit[2] q;", "qubit lone;", "qubit[2] r;"]
    else:
        lines = ['OPENQASM 2.0;\ninclude "qelib1.inc";', "qreg q[3];", "qreg r[2];"]
    for index in range(2):
        names, wires = ["a", "b"][: rng.randint(0, 2)], ["u0", "v0", "w0"][: rng.randint(1, 3)]
        body = [call(rng, gates, wires, names, modifiers=False) for _ in range(rng.randint(0, 3))]
        params = f"({', '.join(names)})" if names else ""
        lines += [f"gate g{index}{params} {', '.join(wires)} {{", *body, "}"]
        gates[f"g{index}"] = len(names), len(wires)
    qubits = ["q[0]", "q[1]", "lone" if version == 3 else "q[2]", "r[0]", "r[1]"]
    lines += [call(rng, gates, qubits, modifiers=version == 3) for _ in range(8)]
    lines += [call(rng, {name: gates[name]}, qubits, modifiers=False) for name in ("g0", "g1")]
    lines.append(rng.choice(["h q;", "cx q[0], r;", "rz(0.3) r;"]))
    return "\n".join(lines).replace(" /* ; */", "" if version == 2 else " /* ; */") + "\n"
