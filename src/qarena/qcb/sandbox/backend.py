"""Inside the sandbox: what an answer takes for Aer.

A run sends the verifier only angles, what to measure and a number of shots, and the verifier simulates
its own copy of the submitted circuit. So nothing here needs to be trusted: the worst that an answer can
do by tampering with it is to ask for another run of that circuit.
"""

import concurrent.futures
import random
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import qiskit
from qiskit import QuantumCircuit
from qiskit.primitives import BackendSamplerV2, StatevectorEstimator, StatevectorSampler
from qiskit.providers import BackendV2, JobStatus, JobV1
from qiskit.result import Result
from qiskit.result.models import ExperimentResult, ExperimentResultData
from qiskit.transpiler import PassManager
from qiskit_aer import AerSimulator
from qiskit_aer.backends.aerbackend import AerBackend
from qiskit_aer.primitives import EstimatorV2

from qarena.qcb.sandbox import saved
from qarena.qcb.sandbox.submitted import ForeignCircuitError, Submitted, track_derived_circuits

Ask = Callable[[dict[str, Any]], Any]

_AER_RUN, _TRANSPILE, _ESTIMATE = AerBackend.run, qiskit.transpile, StatevectorEstimator._run_pub


def warm_up(circuit: QuantumCircuit) -> None:
    """Make Qiskit load all that a run of `circuit` and its result need."""
    Submitted(circuit)
    StandIn()
    _result([_experiment(circuit, _counts([[0, 1]], memory=True), 1)]).get_counts()


def _counts(pairs: Sequence[Sequence[int]], memory: bool) -> dict[str, Any]:
    counts = {hex(outcome): count for outcome, count in pairs}
    data: dict[str, Any] = {"counts": counts} if counts else {}
    if memory and counts:
        data["memory"] = list(Counter(counts).elements())
        random.shuffle(data["memory"])
    return data


def _experiment(circuit: QuantumCircuit, data: dict[str, Any], shots: int) -> ExperimentResult:
    header = {
        "name": circuit.name,
        "creg_sizes": [[register.name, register.size] for register in circuit.cregs],
        "memory_slots": circuit.num_clbits,
        "metadata": circuit.metadata,
    }
    if sum(register.size for register in circuit.cregs) != circuit.num_clbits:
        header["creg_sizes"] = [["c", circuit.num_clbits]]
    more = {"status": "DONE", "seed": 0, "header": header, "metadata": {"num_qubits": circuit.num_qubits}}
    return ExperimentResult(shots, True, ExperimentResultData(**data), **more)


def _result(experiments: list[ExperimentResult]) -> Result:
    names = {"backend_name": "aer_simulator", "backend_version": "1", "job_id": "0"}
    return Result(**names, success=True, status="COMPLETED", results=experiments, metadata={})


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


class StandIn(AerSimulator):
    """Once installed, its `run` is that of every Aer backend, and so behind all of Aer's primitives."""

    submitted: Submitted
    ask: Ask
    black_boxes: frozenset[str] = frozenset()

    def run(self, circuits: Any, parameter_binds: Any = None, **options: Any) -> JobV1:
        circuits = [circuits] if isinstance(circuits, QuantumCircuit) else list(circuits)
        if parameter_binds:
            circuits = [
                circuit.assign_parameters(dict(zip(binds, values, strict=True))).copy(circuit.name)
                for circuit, binds in zip(circuits, parameter_binds, strict=True)
                for values in (zip(*binds.values(), strict=True) if binds else [()])
            ]
        shots = int(self.options.shots if options.get("shots") is None else options["shots"])
        memory = options.get("memory", self.options.memory)
        experiments = [_experiment(circuit, _data(circuit, shots, memory), shots) for circuit in circuits]
        return _Job(self, _result(experiments))


def _data(circuit: QuantumCircuit, shots: int, memory: bool) -> dict[str, Any]:
    """What the verifier cannot give comes from Aer itself, and is no evidence of a run."""
    try:
        request = StandIn.submitted.request(circuit)
    except ForeignCircuitError:
        if _has_black_box(circuit):
            raise
        return _on_aer(circuit, shots, memory)
    data: dict[str, Any] = {}
    if saves := saved.saves_of(circuit):
        if saved.are_measurable(circuit):
            data = saved.measured_saves(
                circuit,
                lambda qubits: _ask(request | {"bits": [["qubit", q] for q in qubits], "shots": None}),
            )
        elif not _has_black_box(circuit):
            data = _on_aer(circuit, shots, memory)
        elif any(save.name.startswith("save_expval") for save in saves):
            raise ForeignCircuitError(
                "with black-box gates, the sandbox estimates only observables of I and Z; change the basis "
                "in the QASM"
            )
        if not any(request["bits"]):
            return data
    return data | _counts(_ask(request | {"shots": shots}), memory)


def _ask(request: dict[str, Any]) -> Any:
    reply = StandIn.ask({"run": request})
    if "refused" in reply:
        raise ValueError(reply["refused"])
    return reply["counts"]


def _on_aer(circuit: QuantumCircuit, shots: int, memory: bool) -> dict[str, Any]:
    aer = AerSimulator(max_parallel_threads=1, seed_simulator=random.getrandbits(31))
    compiled = _TRANSPILE(circuit, aer, optimization_level=0)
    return _AER_RUN(aer, compiled, shots=shots, memory=memory).result().data(0)


def _has_black_box(circuit: QuantumCircuit) -> bool:
    return bool(StandIn.black_boxes) and any(
        instruction.name in StandIn.black_boxes or any(map(_has_black_box, _inner_circuits(instruction)))
        for instruction in circuit.data
        if not instruction.is_standard_gate()
    )


def _inner_circuits(instruction: Any) -> list[QuantumCircuit]:
    operation = instruction.operation
    if hasattr(operation, "base_gate") or hasattr(operation, "base_op"):
        base = getattr(operation, "base_gate", None) or operation.base_op
        (alone := QuantumCircuit(base.num_qubits)).append(base, alone.qubits)
        return [alone]
    inner = getattr(operation, "blocks", None) or [getattr(operation, "definition", None)]
    return [circuit for circuit in inner if circuit is not None]


def install(circuit: QuantumCircuit, ask: Ask | None, black_boxes: Sequence[str] = ()) -> BackendV2:
    """Make Qiskit work in this process, and return `aer_sim`: the stand-in, or without `ask` Aer itself."""
    concurrent.futures.ThreadPoolExecutor.submit = _submit_at_once  # type: ignore[method-assign]
    if ask is None:
        return AerSimulator(max_parallel_threads=1)
    StandIn.submitted, StandIn.ask, StandIn.black_boxes = Submitted(circuit), ask, frozenset(black_boxes)
    track_derived_circuits(StandIn.submitted)
    AerBackend.run = StandIn.run
    StatevectorSampler._run_pub, StatevectorEstimator._run_pub = _sample, _estimate
    # A run takes any gate, so transpiling has nothing to do. It is most of Aer's usual cost.
    replacements = {"transpile": _copy, "generate_preset_pass_manager": lambda *_, **__: PassManager()}
    for name in _PATCHED_MODULES:
        public = vars(sys.modules[name]) if name in sys.modules else {}
        public.update({key: value for key, value in replacements.items() if key in public})
    return AerSimulator()


_PATCHED_MODULES = (
    "qiskit",
    "qiskit.compiler",
    "qiskit.transpiler",
    "qiskit.transpiler.preset_passmanagers",
    "qiskit_aer.primitives.estimator",
    "qiskit_aer.primitives.sampler",
)


def _copy(circuits: Any, *_: Any, **__: Any) -> Any:
    return circuits.copy() if isinstance(circuits, QuantumCircuit) else [each.copy() for each in circuits]


def _sample(_: StatevectorSampler, pub: Any) -> Any:
    return BackendSamplerV2(backend=AerSimulator()).run([pub]).result()[0]


def _estimate(estimator: StatevectorEstimator, pub: Any) -> Any:
    return EstimatorV2().run([pub]).result()[0] if _has_black_box(pub.circuit) else _ESTIMATE(estimator, pub)


def _submit_at_once(_: Any, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """There are no threads here, and Qiskit's primitives and Aer start one for each job."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()
    future.set_result(function(*arguments, **options))
    return future
