"""From what a user wrote to a task's checked settings. Light enough for the Snakefile."""

import re
from pathlib import Path
from typing import Any

from qarena.chemistry.active_space import choose_orbitals
from qarena.chemistry.molecule import Molecule
from qarena.chemistry.xyz import read_geometry
from qarena.config.tasks import (
    BUILT_IN_TASKS,
    ELECTRONIC_KINDS,
    FILE_KINDS,
    HARTREE_FOCK,
    LATTICES,
    MOLECULE_KEYS,
    TaskSettings,
    built_in_task,
)
from qarena.errors import InputError, located, unknown
from qarena.tasks.files.kinds import kind_of_file

_APPLIES_TO: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(MOLECULE_KEYS, ("molecule",)),
    "mapping": (*ELECTRONIC_KINDS, "fermionic-operator"),
    "taper": ELECTRONIC_KINDS,
    "periodic": LATTICES,
    "interaction": LATTICES,
    "particles": ("hubbard",),
    "minimum": ("operator", "fermionic-operator"),
    "label": ("classifier",),
    "file": FILE_KINDS,
}


def task_settings(task: str, overrides: dict[str, Any]) -> TaskSettings:
    """The settings of a built-in task, a geometry string or a file, with `overrides` on top."""
    if built_in := built_in_task(task):
        return checked(built_in | overrides)
    if re.match(r"\s*[A-Za-z]{1,2}[\s,]+[-+.\d]+[\s,]", task):
        return checked({"geometry": task} | overrides)
    if re.search(r"[./\\]", task) or (len(task) < 256 and Path(task).is_file()):
        return checked({"file": task} | overrides)
    raise unknown("task", task, [*BUILT_IN_TASKS, *(f"{lattice}8" for lattice in LATTICES)])


def checked(values: dict[str, Any], *, where: str = "") -> TaskSettings:
    """Settings with their `kind` filled in, after every check that is quick."""
    settings = TaskSettings.parse(values, where=where)
    with located(where):
        if settings.file is None and settings.geometry is None and settings.kind in (None, *FILE_KINDS):
            raise InputError("a task of your own needs a `file` or a `geometry`")
        if settings.file is not None and not Path(settings.file).is_file():
            raise InputError(f"{settings.file}: no such file")
        kind = settings.kind or ("molecule" if settings.file is None else kind_of_file(Path(settings.file)))
        check_options(settings, kind)
        if kind == "molecule" and settings.file is not None:
            settings = settings.model_copy(
                update=read_geometry(settings.file).settled(_given_state(settings))
            )
        if kind == "molecule":
            space = settings.active_electrons, settings.active_orbitals, settings.frozen_core
            choose_orbitals(molecule_of(settings), None, *space)
    return settings.model_copy(update={"kind": kind})


def check_options(settings: TaskSettings, kind: str) -> None:
    """Refuse an option that would have no effect on a problem of this kind, or a start that is not there."""
    for key in settings.model_dump(exclude_defaults=True):
        if kind not in _APPLIES_TO.get(key, (kind,)) or (key == "qubits" and kind in FILE_KINDS):
            raise InputError(f"{key} does not apply to a task of kind {kind}")
    if settings.start == HARTREE_FOCK and kind not in ELECTRONIC_KINDS:
        raise InputError(
            f"start: {HARTREE_FOCK} does not apply to a task of kind {kind}, which has no orbitals"
        )
    if settings.start_file is not None and not Path(settings.start_file).is_file():
        raise InputError(f"start: {settings.start!r} is neither {HARTREE_FOCK} nor a file")


def molecule_of(settings: TaskSettings) -> Molecule:
    """From the task's file or its geometry."""
    if settings.file:
        return read_geometry(settings.file).molecule(_given_state(settings))
    return Molecule.parse(settings.geometry or "", **_given_state(settings))


def _given_state(settings: TaskSettings) -> dict[str, Any]:
    return settings.model_dump(include={"charge", "spin", "basis", "unit"}, exclude_unset=True)
