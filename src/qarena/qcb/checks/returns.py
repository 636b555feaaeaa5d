"""Reading what run_and_analyze returned. Each function raises `Failure` on another type or shape."""

import sys
from collections.abc import Sequence
from typing import Any

from qarena.qcb.checks.design import Trial
from qarena.qcb.scores import Failure


def bad(value: Any, wanted: str) -> Failure:
    return Failure("bad_return", f"run_and_analyze returned {value!r:.80}; return {wanted}")


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def number(value: Any) -> float:
    if not is_number(value):
        raise bad(value, "one real number")
    return float(value)


def digits(value: Any, length: int, alphabet: str = "01") -> str:
    if not (isinstance(value, str) and len(value) == length and set(value) <= set(alphabet)):
        raise bad(value, f"a str of {length} characters, each {' or '.join(alphabet)}")
    return value


def matches(found: str, right: Sequence[str]) -> bool:
    """Whether `found` is right; a string that is right backwards gets its own advice."""
    if found not in right and found[::-1] in right:
        raise Failure("wrong_result", f"{found!r} is wrong, but right if reversed: qubit 0 goes rightmost")
    return found in right


def secret(trial: Trial) -> bool:
    """The judge for a hidden bit string."""
    return matches(digits(trial.value, len(trial.expected)), [trial.expected])


def qubits(trial: Trial, count: int) -> list[int]:
    value, available = trial.value, trial.submission.num_qubits
    if not (
        isinstance(value, list)
        and all(type(qubit) is int and 0 <= qubit < available for qubit in value)
        and len(value) == len(set(value)) == count
    ):
        raise bad(value, f"a list of {count} different qubit indices, each below the circuit's {available}")
    return value


def angles(trial: Trial) -> dict[str, float]:
    """Angles by name, from a dict or from a list in the order of Qiskit's `circuit.parameters`."""
    names, value = sorted(trial.submission.inputs), trial.value
    if isinstance(value, list) and len(value) == len(names):
        value = dict(zip(names, value, strict=True))
    if not (isinstance(value, dict) and sorted(value) == names and all(map(is_number, value.values()))):
        raise bad(trial.value, f"the {len(names)} angles, as a list in the order of circuit.parameters")
    return {name: float(angle) for name, angle in value.items()}
