"""QEncode's 16 problems, with the figures of its leaderboard.

They are quoted from github.com/qencode-benchmark/qencode-benchmark, commit 007787b6 (MIT licence).
"""

from typing import Any, NamedTuple


class Entry(NamedTuple):
    task: dict[str, Any]
    exact_energy: float
    """In hartree."""
    two_qubit_gates: int
    """The fewest of any entry."""
    error: float
    """That entry's, in mHa."""


def _task(geometry: str, electrons: int, active: int | list[int], **more: Any) -> dict[str, Any]:
    """The orbitals are listed where a count would cut a level, or would lead to another CASSCF solution."""
    space = {
        "geometry": geometry,
        "basis": "cc-pvdz",
        "active_electrons": electrons,
        "active_orbitals": active,
    }
    state = {"spin": 0, "min_fidelity": 0, "threshold": 0.01, "orbitals": "hartree-fock", "symmetry": True}
    return space | state | {"mapping": "parity", "taper": "full", "objective": "cx"} | more


def _chain(atoms: int) -> str:
    return "; ".join(f"H 0 0 {atom}" for atom in range(atoms))


QENCODE = {
    "qencode-beh2": Entry(_task("H 0 0 -1.3; Be 0 0 0; H 0 0 1.3", 4, 4), -15.76841099, 4, 0),
    "qencode-c4h4": Entry(
        _task(
            "C 0.673 0.783 0; C -0.673 0.783 0; C -0.673 -0.783 0; C 0.673 -0.783 0; H 1.377 1.602 0; "
            "H -1.377 1.602 0; H -1.377 -1.602 0; H 1.377 -1.602 0",
            4,
            [12, 13, 14, 16],
            orbitals="casscf",
        ),
        -153.67342655,
        10,
        6.109,
    ),
    "qencode-c4h6": Entry(
        _task(
            "C 0 0 0.6695; C 0 0 -0.6695; C 0 1.2288 1.3978; C 0 -1.2288 -1.3978; H 0 2.1501 0.8386; "
            "H 0 1.2396 2.4742; H 0 -2.1501 -0.8386; H 0 -1.2396 -2.4742; H 0 0.9217 -1.2788; "
            "H 0 -0.9217 1.2788",
            4,
            4,
        ),
        -154.92189738,
        14,
        2.829,
    ),
    "qencode-h10": Entry(_task(_chain(10), 10, 10, orbitals="casscf"), -5.51284931, 4200, 9.977),
    "qencode-h2": Entry(_task("H 0 0 0; H 0 0 0.735", 2, 2), -1.13128651, 0, 0),
    "qencode-h2co": Entry(
        _task("C 0 0 0; O 0 0 1.208; H 0 0.924 -0.54; H 0 -0.924 -0.54", 4, 4), -113.89695294, 14, 1.124
    ),
    "qencode-h2o": Entry(_task("O 0 0 0; H 0 0.757 0.586; H 0 -0.757 0.586", 4, 4), -76.02733836, 6, 0.296),
    "qencode-h4": Entry(_task(_chain(4), 4, 4), -2.18623167, 14, 9.942),
    "qencode-h6": Entry(_task(_chain(6), 6, 6, orbitals="casscf"), -3.31686882, 392, 9.273),
    "qencode-h8": Entry(_task(_chain(8), 8, 8, orbitals="casscf"), -4.41454623, 1372, 9.797),
    "qencode-hf": Entry(_task("H 0 0 0; F 0 0 0.917", 2, [4, 5]), -100.01948280, 0, 0),
    "qencode-lih": Entry(_task("Li 0 0 0; H 0 0 1.6", 4, [0, 1, 2, 3]), -7.98377298, 8, 0.096),
    "qencode-n2": Entry(_task("N 0 0 0; N 0 0 1.097", 6, 6, orbitals="casscf"), -109.08995815, 70, 4.513),
    "qencode-nh3": Entry(
        _task(
            "N 0 0 0.1173; H 0 0.9289 -0.2737; H 0.8045 -0.4645 -0.2737; H -0.8045 -0.4645 -0.2737",
            4,
            [3, 4, 5, 7],
        ),
        -56.19788859,
        8,
        1.88,
    ),
    "qencode-benzene": Entry(
        _task(
            "C 1.396 0 0; C 0.698 1.2087 0; C -0.698 1.2087 0; C -1.396 0 0; C -0.698 -1.2087 0; "
            "C 0.698 -1.2087 0; H 2.485 0 0; H 1.2425 2.152 0; H -1.2425 2.152 0; H -2.485 0 0; "
            "H -1.2425 -2.152 0; H 1.2425 -2.152 0",
            6,
            [18, 19, 20, 21, 22, 23],
            orbitals="casscf",
            symmetry=False,
        ),
        -230.78713748,
        80,
        8.741,
    ),
    "qencode-water-dimer": Entry(
        _task(
            "O -1.551007 -0.11452 0; H -1.934259 0.762503 0; H -0.599677 0.040712 0; "
            "O 1.350625 0.111469 0; H 1.680398 -0.373741 -0.758561; H 1.680398 -0.373741 0.758561",
            4,
            4,
        ),
        -152.06271936,
        8,
        0.156,
    ),
}
