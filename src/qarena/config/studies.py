"""Published studies, and the config of an experiment that joins one."""

import copy
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qarena.config.tasks import migrated
from qarena.errors import InputError, located, unknown
from qarena.storage.yaml import read_yaml

REFERENCE_STUDY = "standard-2"
STUDIES = {REFERENCE_STUDY: "standard-2", "standard": ".", "families": "families"}
"""Those that come with qarena, and their folders under results/published/."""
STUDY_CONFIG = "study.yaml"
STUDY_VERSION = 2
"""Version 1 has no stamp, no table of improvements, and another merit under noise."""
FIXED_KEYS = ("seeds", "max_seeds", "steps", "episodes")
"""An experiment that joins a study cannot change these."""
STUDY_KEYS = (
    *FIXED_KEYS,
    *("agents", "tasks", "noise", "objective", "environment", "environment_by_task"),
    *("task_settings", "noise_models", "agent_settings", "leave_out", "ranking"),
)

_logger = logging.getLogger(__name__)


def pipeline_folder() -> Path:
    """Where the Snakefile is: inside a wheel's package, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "pipeline" if (package / "pipeline").is_dir() else package.parents[1]


def published_folder(study: str) -> Path:
    """In a checkout it goes when results/ is deleted, and `git checkout results` brings it back."""
    return pipeline_folder() / "results/published" / STUDIES[study]


def study_folder(reference: str) -> Path:
    """Any that `qarena publish` wrote, or else that of one of `STUDIES`. `standard` is always qarena's."""
    folder = Path(reference)
    if reference == "standard" or (reference in STUDIES and not (folder / STUDY_CONFIG).is_file()):
        folder = published_folder(reference)
    if not (folder / STUDY_CONFIG).is_file():
        raise InputError(
            f"reference: {folder} holds no study; give {', '.join(STUDIES)}, "
            "or a folder that `qarena publish` wrote"
        )
    return folder


def read_study_config(reference: str) -> tuple[int, dict[str, Any]]:
    """A study's format version, and its settings."""
    study = read_yaml(file := study_folder(reference) / STUDY_CONFIG)
    if (version := study.pop("format_version", 1)) not in range(1, STUDY_VERSION + 1):
        raise InputError(f"{file}: has format version {version}; upgrade qarena to read it")
    return version, study


class PublishedRun(NamedTuple):
    config_hash: str
    reads: dict[str, str]
    """The user's modules, and what they read. Empty for a built-in run, and before version 0.2."""


def published_runs_of(reference: str) -> dict[tuple[str, str, str, int], PublishedRun]:
    """What each published run was made from, by its task, noise, agent and seed."""
    from qarena.storage.parquet import read_arrow

    table = read_arrow(study_folder(reference) / "runs.parquet")
    columns = {"task", "noise", "agent", "seed", *PublishedRun._fields}.intersection(table.column_names)
    return {
        (row["task"], row["noise"], row["agent"], row["seed"]): PublishedRun(
            row["config_hash"], json.loads(row.get("reads") or "{}")
        )
        for row in table.select(list(columns)).to_pylist()
    }


def with_reference(config: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """`config` with its reference study's settings, where it names one.

    `given` is the part of it that is not from the default file. That stays, but for seeds and budgets.
    """
    from snakemake.utils import update_config

    if not isinstance(reference := config.get("reference"), str) or reference == "null":
        return dict(config)
    given = given if "reference" in given else config
    _, study = read_study_config(reference)
    study["task_settings"] = {name: migrated(task) for name, task in study.get("task_settings", {}).items()}
    joined = {**config, "suites": ["search"], "demonstration": False, **copy.deepcopy(study)}
    update_config(joined, {key: value for key, value in given.items() if key not in FIXED_KEYS})
    if ignored := [key for key in FIXED_KEYS if key in given and given[key] != study[key]]:
        _logger.warning(
            "With a reference, %s are the study's, and yours are not used.", " and ".join(ignored)
        )
    for task in joined["tasks"] if isinstance(joined["tasks"], list) else ():
        if task not in study["tasks"]:
            with located("tasks: with a reference, they select from the study's"):
                raise unknown("task", task, study["tasks"])
    if isinstance(agents := joined["agents"], list) and not any(agent in study["agents"] for agent in agents):
        joined["agents"] = [*study["agents"], *agents]
    return joined
