"""Inside the sandbox: what an answer takes for Aer.

A run sends the verifier only angles, what to measure and a number of shots, and the verifier simulates
its own copy of the submitted circuit. So nothing here needs to be trusted: the worst that an answer can
do by tampering with it is to ask for another run of that circuit.
"""

import concurrent.futures
import random
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import qiskit
import qiskit.primitives
from qiskit import QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers import BackendV2, JobStatus, JobV1, Options
from qiskit.quantum_info import Statevector
from qiskit.result import Result
from qiskit.result.models import ExperimentResult, ExperimentResultData
from qiskit.transpiler import PassManager, Target

Ask = Callable[[dict[str, Any]], Any]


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
                "only the submitted circuit can be run. Python may bind its angles and change its final "
                "measurements, but every gate belongs in the QASM"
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


def result(
    runs: Sequence[tuple[QuantumCircuit, Sequence[Sequence[int]]]], shots: int, memory: bool
) -> Result:
    """Qiskit's own result object, from each circuit's pairs of an outcome and a count."""
    experiments = []
    for circuit, pairs in runs:
        counts = {hex(outcome): count for outcome, count in pairs}
        data: dict[str, Any] = {"counts": counts} if counts else {}
        if memory and counts:
            data["memory"] = list(Counter(counts).elements())
            random.shuffle(data["memory"])
        if circuit.data and "save_statevector" in circuit.count_ops():
            with suppress(
                qiskit.QiskitError
            ):  # a hidden gate has no definition, so there is no state to give
                data["statevector"] = _statevector(circuit)
        header = {
            "name": circuit.name,
            "creg_sizes": [[register.name, register.size] for register in circuit.cregs],
            "memory_slots": circuit.num_clbits,
        }
        if sum(register.size for register in circuit.cregs) != circuit.num_clbits:
            header["creg_sizes"] = [["c", circuit.num_clbits]]
        experiments.append(ExperimentResult(shots, True, ExperimentResultData(**data), header=header))
    return Result(
        backend_name="aer_simulator", backend_version="1", job_id="0", success=True, results=experiments
    )


def _statevector(circuit: QuantumCircuit) -> Statevector:
    before = circuit.copy()
    del before.data[[instruction.name for instruction in circuit.data].index("save_statevector") :]
    return Statevector(before.remove_final_measurements(inplace=False))


class _Job(JobV1):
    def __init__(self, backend: BackendV2, outcome: Result) -> None:
        super().__init__(backend, "0")
        self._outcome = outcome

    def submit(self) -> None:
        """It has run already."""

    def result(self, timeout: float | None = None) -> Result:
        return self._outcome

    def status(self) -> JobStatus:
        return JobStatus.DONE


class StandIn(BackendV2):
    submitted: Submitted
    ask: Ask
    max_circuits = None

    def __init__(self, *_: Any, **options: Any) -> None:
        super().__init__(name="aer_simulator")
        self.set_options(**options)

    @classmethod
    def _default_options(cls) -> Options:
        return Options(shots=1024, memory=False)

    def set_options(self, **options: Any) -> None:
        self.options.update_options(**options)

    @property
    def target(self) -> Target:
        return Target.from_configuration(list(get_standard_gate_name_mapping()), num_qubits=4096)

    def configuration(self) -> SimpleNamespace:
        return SimpleNamespace(
            backend_name=self.name,
            n_qubits=self.num_qubits,
            basis_gates=self.operation_names,
            coupling_map=None,
            simulator=True,
        )

    def run(self, circuits: Any, parameter_binds: Any = None, **options: Any) -> JobV1:
        circuits = [circuits] if isinstance(circuits, QuantumCircuit) else list(circuits)
        if parameter_binds:
            circuits = [
                circuit.assign_parameters(dict(zip(binds, values, strict=True))).copy(circuit.name)
                for circuit, binds in zip(circuits, parameter_binds, strict=True)
                for values in (zip(*binds.values(), strict=True) if binds else [()])
            ]
        shots = int(self.options.shots if options.get("shots") is None else options["shots"])
        runs = []
        for circuit in circuits:
            reply = StandIn.ask({"run": self.submitted.request(circuit) | {"shots": shots}})
            if "refused" in reply:
                raise ValueError(reply["refused"])
            runs.append((circuit, reply["counts"]))
        return _Job(self, result(runs, shots, options.get("memory", self.options.memory)))


def install(circuit: QuantumCircuit, ask: Ask | None) -> BackendV2:
    """Make Qiskit work in this process, and return `aer_sim`: the stand-in, or without `ask` Aer itself."""
    concurrent.futures.ThreadPoolExecutor.submit = _submit_at_once  # type: ignore[method-assign]
    if ask is None:
        return sys.modules["qiskit_aer"].AerSimulator(max_parallel_threads=1)
    StandIn.submitted, StandIn.ask = Submitted(circuit), ask
    _track_derived_circuits(StandIn.submitted)
    # The verifier simulates any gate, so transpiling has nothing to do. It is most of Aer's usual cost.
    replacements = {
        "transpile": _copy,
        "generate_preset_pass_manager": lambda *_, **__: PassManager(),
        "StatevectorSampler": _sampler,
        "SamplerV2": _sampler,
        "Aer": SimpleNamespace(get_backend=StandIn),
        **dict.fromkeys(("AerSimulator", "QasmSimulator", "StatevectorSimulator"), StandIn),
    }
    for name in _PATCHED_MODULES:
        public = vars(sys.modules[name]) if name in sys.modules else {}
        public.update({key: value for key, value in replacements.items() if key in public})
    return StandIn()


_PATCHED_MODULES = (
    "qiskit",
    "qiskit.compiler",
    "qiskit.primitives",
    "qiskit.transpiler",
    "qiskit.transpiler.preset_passmanagers",
    "qiskit_aer",
    "qiskit_aer.backends",
    "qiskit_aer.primitives",
)


def _track_derived_circuits(submitted: Submitted) -> None:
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


def _copy(circuits: Any, *_: Any, **__: Any) -> Any:
    return circuits.copy() if isinstance(circuits, QuantumCircuit) else [each.copy() for each in circuits]


def _sampler(*, default_shots: int = 1024, **_: Any) -> Any:
    return qiskit.primitives.BackendSamplerV2(backend=StandIn(), options={"default_shots": default_shots})


def _submit_at_once(_: Any, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """There are no threads here, and Qiskit's primitives and Aer start one for each job."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()
    future.set_result(function(*arguments, **options))
    return future
