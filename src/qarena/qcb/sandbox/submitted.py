"""Inside the sandbox: telling whether a circuit is the submitted one."""

from collections.abc import Hashable, Mapping
from typing import Any

from qiskit import QuantumCircuit


class ForeignCircuitError(Exception):
    """A run of something other than the submitted circuit."""


class Submitted:
    """Recognises the submitted circuit after copying, binding, and changes to its final measurements."""

    def __init__(self, circuit: QuantumCircuit) -> None:
        self._angles: dict[Hashable, dict[str, float]] = {_read(circuit)[0]: {}}

    def derive(self, source: Hashable, result: QuantumCircuit, angles: Mapping[str, float]) -> None:
        if source in self._angles:
            self._angles.setdefault(_read(result)[0], {**self._angles[source], **angles})

    def request(self, circuit: QuantumCircuit) -> dict[str, Any]:
        shape, sources = _read(circuit)
        if shape not in self._angles:
            raise ForeignCircuitError(
                "the sandbox runs black-box gates only within the submitted circuit. Python may bind its "
                "angles and change its final measurements, but every gate belongs in the QASM, a change of "
                "basis too"
            )
        if circuit.num_parameters:
            raise ValueError("the circuit has unbound parameters; use assign_parameters or parameter_binds")
        return {"angles": self._angles[shape], "bits": sources}


def _read(circuit: QuantumCircuit) -> tuple[Hashable, list[Any]]:
    """The gates, in a form that ignores the order of independent ones, and where each bit comes from."""
    qubits = {qubit: place for place, qubit in enumerate(circuit.qubits)}
    clbits = {clbit: place for place, clbit in enumerate(circuit.clbits)}
    sources: list[Any] = [None] * len(clbits)
    later = [0] * len(qubits)
    gates = []
    for instruction in reversed(circuit.data):
        name = instruction.name
        if name == "barrier" or name.startswith("save_"):
            continue
        wires = [qubits[qubit] for qubit in instruction.qubits]
        if name == "measure":
            clbit = clbits[instruction.clbits[0]]
            sources[clbit] = sources[clbit] or (["bit", clbit] if later[wires[0]] else ["qubit", wires[0]])
            if not later[wires[0]]:
                continue
        angles = () if instruction.is_control_flow() else tuple(map(_hashable, instruction.params))
        gates.append((name, angles, *[(wire, later[wire]) for wire in wires]))
        for wire in wires:
            later[wire] += 1
    return frozenset(gates), sources


def _hashable(parameter: Any) -> Hashable:
    return parameter if isinstance(parameter, float) else str(parameter)


def track_derived_circuits(submitted: Submitted) -> None:
    """Make `submitted` learn of each circuit that Qiskit binds or decomposes from one that it knows."""
    assign, decompose = QuantumCircuit.assign_parameters, QuantumCircuit.decompose

    def assign_parameters(
        self: QuantumCircuit, parameters: Any, inplace: bool = False, **options: Any
    ) -> Any:
        source = _read(self)[0]
        pairs = (
            parameters.items()
            if hasattr(parameters, "items")
            else zip(self.parameters, parameters, strict=False)
        )
        names = {parameter.name for parameter in self.parameters}
        values = {getattr(key, "name", key): value for key, value in pairs}
        bound = assign(self, parameters, inplace, **options)
        try:
            angles = {name: float(value) for name, value in values.items() if name in names}
        except TypeError:  # parameters were replaced by others, which makes it another circuit
            return bound
        submitted.derive(source, self if inplace else bound, angles)
        return bound

    def decomposed(self: QuantumCircuit, *arguments: Any, **options: Any) -> QuantumCircuit:
        flatter = decompose(self, *arguments, **options)
        submitted.derive(_read(self)[0], flatter, {})
        return flatter

    QuantumCircuit.assign_parameters, QuantumCircuit.decompose = assign_parameters, decomposed
