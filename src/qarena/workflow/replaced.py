"""The costly results that a job is about to make again, which are kept under replaced/."""

import contextlib
import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from qarena.errors import InputError
from qarena.storage.aside import keep_aside, new_aside
from qarena.storage.stamps import stamp_of
from qarena.workflow.steps import Step

_CHECKPOINT = "checkpoint.npz"


class Replaced:
    """One folder takes all that one call of Snakemake replaces."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def notices(self, steps: Iterable[Step]) -> list[str]:
        """What to say before the jobs start."""
        count = sum(step.is_costly and step.outputs[0].exists() for step in steps)
        notice = f"{count} finished results are to be made again. The earlier ones are kept in {self._folder}"
        return [notice] if count else []

    def keep(self, step: Step, *, afresh: bool) -> None:
        """Move the results. A run's checkpoint stays for a larger budget, unless it starts `afresh`."""
        first = step.outputs[0]
        paths = [first] if step.is_costly and first.exists() else []
        if step.is_run and (paths or afresh):
            stays = None if afresh or _is_of_other_code(step) else _CHECKPOINT
            paths = [path for path in first.parent.glob("[!.]*") if path.name != stays]
        if paths:
            keep_aside(paths, self._root, self._folder)
            for file in (self._root / "config.yaml", self._root / "provenance.json"):
                if file.exists() and not (self._folder / file.name).exists():
                    shutil.copy2(file, self._folder)

    @cached_property
    def _folder(self) -> Path:
        return new_aside(self._root)


def _is_of_other_code(step: Step) -> bool:
    """A finished run's checkpoint may be from just before its end, and so pass for an unfinished one's."""
    with contextlib.suppress(InputError):
        return stamp_of(step.outputs[0]).code_hash != step.params["stamp"].code_hash
    return False
