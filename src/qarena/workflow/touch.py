"""`snakemake --touch`: costly results are taken as today's code, libraries and data would make them.

Only their settings must be today's. Tables and figures are never kept so, and the next run makes them.
"""

import json
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qarena.errors import InputError
from qarena.storage.atomic import write_text
from qarena.storage.hashes import settings_hash
from qarena.storage.parquet import amend_table, read_metadata
from qarena.storage.provenance import provenance
from qarena.storage.reads import refreshed
from qarena.storage.stamps import stamp_of
from qarena.workflow.steps import Step

_KINDS = {
    "searches": "runs/*/*/*/seed*/summary.parquet",
    "Hamiltonians": "hamiltonians/*.parquet",
    "chemistry runs": "chemistry/*/seed*/summary.parquet",
    "shards of items": "qcb/shards/*.parquet",
    "models' replies": "llm/replies/*.parquet",
    "adapters' replies": "llm/tuned/*/*.parquet",
}


def keep_results(steps: Iterable[Step], root: Path) -> list[str]:
    """Stamp the steps' results anew, with a note in each, and return what to tell the user."""
    outdated = [
        step for step in steps if step.can_be_kept and step.outputs[0].exists() and not step.is_current()
    ]
    note = {"date": time.strftime("%Y-%m-%d"), "provenance": provenance()}
    refused = [step for step in outdated if not _keep(step, note)]
    if len(refused) < len(outdated) and (file := root / "provenance.json").exists():
        write_text(file, json.dumps(json.loads(file.read_bytes()) | touched_facts(root), indent=2) + "\n")
    notices = [f"{len(outdated) - len(refused)} results are kept. The next run makes their tables again"]
    if refused:
        first = refused[0].outputs[0]
        notices.append(
            f"{len(refused)} are not kept, since they have other settings or are not whole: {first}, ..."
        )
    return notices


def touched_facts(root: Path) -> dict[str, str]:
    """For provenance.json: how many of the results in `root` were kept so, and when."""
    kept = Counter(
        (kind, notes[-1]["date"])
        for kind, pattern in _KINDS.items()
        for file in sorted(root.glob(pattern))
        if (notes := _notes(file))
    )
    counts = "; ".join(f"{kind}: {count}, on {date}" for (kind, date), count in kept.items())
    meaning = "Made by other code, libraries or data, and accepted with `snakemake --touch`"
    return {"kept_by_touch": f"{meaning}. {counts}"} if kept else {}


def _notes(file: Path) -> list[dict[str, Any]]:
    try:
        return read_metadata(file).get("touched", [])
    except InputError:  # a damaged file that this config does not use
        return []


def _keep(step: Step, note: dict[str, Any]) -> bool:
    stamp = step.params.get("stamp")
    config_hash = stamp.config_hash if stamp else settings_hash(step.params["job"])
    try:
        stamps = {file: stamp_of(file) for file in step.outputs if file.suffix == ".parquet"}
    except InputError:
        return False
    is_whole = all(map(Path.exists, step.outputs))
    if (
        not is_whole
        or stamps[step.outputs[0]].config_hash != config_hash
        or not (stamp or step.has_same_files())
    ):
        return False
    for file, earlier in reversed(stamps.items()):  # the first vouches for the others
        if earlier.config_hash == config_hash:
            stored = read_metadata(file)
            was = {"code_hash": earlier.code_hash, "reads": stored.get("reads", {})}
            changes: dict[str, Any] = {"touched": [*stored.get("touched", ()), note | {"was": was}]}
            changes |= {"reads": refreshed(stored["reads"])} if "reads" in stored else {}
            amend_table(file, changes | ({"code_hash": stamp.code_hash} if stamp else {}))
    if not stamp:
        step.write_record(step.sources())
    return True
