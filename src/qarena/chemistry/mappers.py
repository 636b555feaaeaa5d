"""qiskit-nature's mappers, made to multiply out all terms at once. One by one, water takes them seconds."""

import itertools
from collections import defaultdict
from typing import Any

import numpy as np
from qiskit.quantum_info import SparsePauliOp
from qiskit_nature.second_q import mappers
from qiskit_nature.second_q.operators import FermionicOp

_LONGEST_AT_ONCE = 8
"""A term of k factors has 2^k strings, unless they are merged on the way."""


class _AtOnce(mappers.ModeBasedMapper):
    def mode_based_mapping(
        self, second_q_op: FermionicOp, register_length: int | None = None
    ) -> SparsePauliOp:
        modes = register_length or second_q_op.register_length
        by_length = defaultdict(list)
        for factors, coefficient in second_q_op.terms():
            by_length[len(factors)].append(
                ([mode + modes * (kind == "-") for kind, mode in factors], coefficient)
            )
        if max(by_length, default=0) > _LONGEST_AT_ONCE:
            return super().mode_based_mapping(second_q_op, register_length)

        # Two strings for each creation operator, and then for each annihilation operator.
        ladders = SparsePauliOp.sum([*itertools.chain(*self.sparse_pauli_operators(modes))])
        parts = [zero := SparsePauliOp("I" * modes, [0])]
        for length, terms in by_length.items():
            rows, coefficients = map(np.array, zip(*terms, strict=True))
            for choices in itertools.product((0, 1), repeat=length):
                strings, weights = zero.paulis[np.zeros(len(rows), int)], coefficients
                for factor in (2 * rows + choices).T:
                    strings, weights = strings.dot(ladders.paulis[factor]), weights * ladders.coeffs[factor]
                parts.append(SparsePauliOp(strings, weights))
        return SparsePauliOp.sum(parts).simplify()


class _JordanWigner(_AtOnce, mappers.JordanWignerMapper):
    pass


class _BravyiKitaev(_AtOnce, mappers.BravyiKitaevMapper):
    pass


class _Parity(_AtOnce, mappers.ParityMapper):
    pass


def mapper_for(mapping: str, electrons: tuple[int, int] | None = None) -> Any:
    """The mapper of this name. With `electrons`, the parity mapping drops two qubits."""
    if mapping == "parity":
        return _Parity(electrons)
    return {"jordan-wigner": _JordanWigner, "bravyi-kitaev": _BravyiKitaev}[mapping]()
