"""From a task's settings to a molecule's qubit Hamiltonian."""

from __future__ import annotations

import functools
import json
from typing import TYPE_CHECKING

from qarena.chemistry.active_space import active_space
from qarena.chemistry.fcidump import read_fcidump
from qarena.chemistry.hamiltonian import Hamiltonian
from qarena.config.tasks import TaskSettings
from qarena.storage.hashes import file_hash
from qarena.tasks.settings import molecule_of

if TYPE_CHECKING:
    from qarena.chemistry.qubit_mapping import QubitMapping


def build_hamiltonian(settings: TaskSettings) -> Hamiltonian:
    return _hamiltonian(json.dumps(settings.electronic()), file_hash(settings.file))


def qubit_mapping(settings: TaskSettings) -> QubitMapping:
    if settings.kind == "fcidump" and settings.file is not None:
        space = read_fcidump(settings.file)
    else:
        space = active_space(
            molecule_of(settings),
            electrons=settings.active_electrons,
            orbitals=settings.active_orbitals,
            frozen_core=settings.frozen_core,
            symmetry=bool(settings.symmetry),
        )

    from qarena.chemistry.qubit_mapping import QubitMapping

    return QubitMapping(space, mapping=settings.mapping, taper=settings.taper)


@functools.lru_cache(maxsize=32)
def _hamiltonian(settings: str, contents: str | None) -> Hamiltonian:
    """Cached, because a vectorised environment asks for the same molecule many times."""
    return qubit_mapping(TaskSettings.parse(json.loads(settings))).hamiltonian()
