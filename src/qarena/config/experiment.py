"""The keys of an experiment's config."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from qarena.config.base import Settings
from qarena.config.chemistry import ChemistrySettings
from qarena.config.environment import EnvironmentSettings
from qarena.config.hardware import NoiseSettings
from qarena.config.llm import LlmSettings
from qarena.config.qcb import QcbSettings
from qarena.config.ranking import RankingSettings
from qarena.config.tasks import (
    ObjectiveName,
)
from qarena.config.torch_device import Device
from qarena.errors import InputError

ANY = "default"


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,79}", name, re.ASCII):
        raise InputError(f"{name!r} names a folder, so use only letters, digits and . _ + -")
    return name


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise InputError(f"{next(v for v in values if values.count(v) > 1)!r} is listed twice")
    return values


def _for_every_task(value: Any) -> Any:
    return value if isinstance(value, Mapping) else {ANY: value}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _with_nulls(value: Any) -> Any:
    """Snakemake's --config leaves a null as text."""
    if isinstance(value, Mapping):
        return {key: _with_nulls(item) for key, item in value.items()}
    return None if value == "null" else value


def _not_a_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"must be a number, not {str(value).lower()}")
    return value


Name = Annotated[
    str, BeforeValidator(lambda v: str(v) if type(v) is int else v), AfterValidator(_folder_name)
]
Names = Annotated[list[str], Field(min_length=1), AfterValidator(_distinct)]
Seed = Annotated[NonNegativeInt, Field(lt=2**32), BeforeValidator(_not_a_bool)]
CountByTask = Annotated[
    dict[str, Annotated[PositiveInt, BeforeValidator(_not_a_bool)] | None], BeforeValidator(_for_every_task)
]


class ClusterSettings(Settings):
    gpu_partition: Name | None = "gpu"
    """The SLURM partition of jobs that ask for a GPU. With null, the cluster's default."""
    cpu_partition: Name | None = None
    """The same for all other jobs."""
    slurm_extra: Annotated[str, Field(pattern=r"^[\w =:,.@/+-]*$")] = ""
    """More options of sbatch for every job, such as --mail-type=FAIL."""
    minutes: Annotated[dict[str, PositiveInt], BeforeValidator(_for_every_task)] = {ANY: 30}
    """A training job's time limit, by task. A run that reaches it goes on in another job."""
    memory_mb: Annotated[dict[str, PositiveInt], BeforeValidator(_for_every_task)] = {ANY: 3000}
    """A training job's memory, by task. Each retry after a failure adds as much again."""
    jobs_per_gpu: PositiveInt = 4
    """Without SLURM: the training jobs that share one GPU. A language model has one to itself."""


class ExperimentSettings(Settings):
    name: Name
    """The experiment's folder under results/."""
    suites: Annotated[
        list[Literal["search", "chemistry", "qcb", "llm"]], Field(min_length=1), AfterValidator(_distinct)
    ]
    """What the report covers."""
    demonstration: bool = False
    """Say in the report that the budgets are too small to cite."""
    allow_missing: bool = False
    """Report the runs that have finished, name the others, and start no search."""
    reference: str | None = None
    """A published study, by its name or its folder, whose tasks, seeds, budgets and runs to take."""
    seeds: Annotated[list[Seed], Field(min_length=1), AfterValidator(_distinct)]
    """Each run is made once with each seed."""
    max_seeds: CountByTask = {}
    """A task takes only this many of the first seeds, by task."""
    device: Device = "auto"
    """Where networks train. With `cpu`, no SLURM job asks for a GPU."""
    checkpoint_seconds: PositiveFloat = 300
    """How often a circuit search saves its state. One of over 32 MB is saved less often, in proportion."""
    keep_checkpoints: bool = False
    """Keep each finished search's checkpoint, so that a larger budget goes on from it."""
    cluster: ClusterSettings = ClusterSettings()

    agents: Names
    """Built-in agents, your own as `module:Class`, and the variants that `agent_settings` defines."""
    tasks: Names
    """Built-in tasks, and those that `task_settings` defines."""
    noise: Annotated[dict[str, Names], BeforeValidator(_for_every_task)] = {}
    """The noise models under which each task runs, by task."""
    steps: CountByTask
    """Each agent's budget of optimised circuits, by task."""
    episodes: CountByTask = {}
    """A budget in episodes, by task. A run ends when either budget is spent."""
    objective: ObjectiveName | None = None
    """What makes a circuit short, for each task that does not say: `gates` (the default), `cx` or `depth`."""
    environment: EnvironmentSettings = EnvironmentSettings()
    environment_by_task: dict[str, dict[str, Any]] = {}
    """Keys that take the place of those in `environment`, by task."""
    task_settings: dict[Name, dict[str, Any]] = {}
    """Your own tasks, and changes to the built-in ones."""
    noise_models: dict[Name, NoiseSettings] = {}
    """Your own noise models."""
    agent_settings: dict[str, dict[str, Any]] = {}
    """Changes to each agent's settings, `environment`, `steps` and `episodes`.

    `base` makes a named variant, and a list of values a sweep.
    """
    leave_out: dict[str, Annotated[list[str], BeforeValidator(_listed)]] = {}
    """The tasks on which an agent does not run, each as `TASK`, `TASK/NOISE` or `default/NOISE`.

    In the agent's name, `*` stands for any text.
    """
    ranking: RankingSettings = RankingSettings()

    chemistry: ChemistrySettings = ChemistrySettings()
    qcb: QcbSettings = QcbSettings()
    llm: LlmSettings = LlmSettings()

    @model_validator(mode="before")
    @classmethod
    def _read_nulls(cls, values: Any) -> Any:
        return _with_nulls(values)


def keys_of(task: str, noise: str = "") -> tuple[str, ...]:
    """The keys that name a task under a noise, the most specific first."""
    return f"{task}/{noise}", task, f"{ANY}/{noise}", ANY


def by_task(values: Mapping[str, Any], task: str, noise: str = "", *, otherwise: Any = None) -> Any:
    """The value under the most specific of `keys_of`."""
    return next((values[key] for key in keys_of(task, noise) if key in values), otherwise)
