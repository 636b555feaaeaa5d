"""CPU time of a solve from geometry to energy, against PySCF's RHF + FCI and qiskit-nature's VQE."""

import statistics
import sys
import time
import warnings

import numpy as np
from pyscf import fci, gto, scf
from threadpoolctl import threadpool_limits

from qarena.chemistry import solve

MOLECULES = {
    "H2": "H 0 0 0; H 0 0 {0:.6f}",
    "LiH": "Li 0 0 0; H 0 0 {1:.6f}",
    "H2O": "O 0 0 0; H 0 0 {2:.6f}; H 0.97 0 -0.25",
}
REPEATS = 21


def ours(geometry):
    return solve(geometry).energy


def ours_from_nothing(geometry):
    """Forget even what does not depend on the geometry: basis sets, atomic densities and index tables."""
    for name, module in list(sys.modules.items()):
        if name.startswith("qarena.chemistry."):
            for member in vars(module).values():
                getattr(member, "cache_clear", lambda: None)()
    return solve(geometry).energy


def pyscf_fci(geometry):
    mean_field = scf.RHF(gto.M(atom=geometry, verbose=0))
    mean_field.chkfile = None
    return fci.FCI(mean_field.run()).kernel()[0]


def qiskit_nature_vqe(geometry):
    """As in qiskit-nature's tutorial: UCCSD from zero angles, with SLSQP."""
    from qiskit.primitives import StatevectorEstimator
    from qiskit_algorithms import VQE
    from qiskit_algorithms.optimizers import SLSQP
    from qiskit_nature.second_q.algorithms import GroundStateEigensolver
    from qiskit_nature.second_q.circuit.library import UCCSD, HartreeFock
    from qiskit_nature.second_q.drivers import PySCFDriver
    from qiskit_nature.second_q.mappers import JordanWignerMapper

    problem, mapper = PySCFDriver(atom=geometry).run(), JordanWignerMapper()
    size = (problem.num_spatial_orbitals, problem.num_particles, mapper)
    ansatz = UCCSD(*size, initial_state=HartreeFock(*size))
    vqe = VQE(StatevectorEstimator(), ansatz, SLSQP(), initial_point=np.zeros(ansatz.num_parameters))
    return GroundStateEigensolver(mapper, vqe).solve(problem).total_energies[0]


def measure(methods, template, repeats):
    """Each method's median seconds and worst error. The methods take turns on each new geometry."""
    seconds, errors = {method: [] for method in methods}, {method: [] for method in methods}
    for repeat in range(repeats + 1):
        geometry = template.format(*(np.array([0.72, 1.53, 0.99]) + 0.002 * repeat))
        exact = pyscf_fci(geometry)
        for method in methods:
            start = time.process_time()
            errors[method].append(abs(method(geometry) - exact))
            seconds[method].append(time.process_time() - start)
    return {method: (statistics.median(seconds[method][1:]), max(errors[method])) for method in methods}


def main():
    print(f"{'molecule':9}{'method':20}{'ms':>8}{'/ PySCF':>9}{'error (mHa)':>13}")
    for name, template in MOLECULES.items():
        results = measure([pyscf_fci, ours, ours_from_nothing], template, REPEATS)
        if name == "H2":
            results |= measure([qiskit_nature_vqe], template, 3)
        for method, (seconds, error) in results.items():
            ratio = seconds / results[pyscf_fci][0]
            print(f"{name:9}{method.__name__:20}{1e3 * seconds:8.1f}{ratio:9.2f}{1e3 * error:13.4f}")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
