"""Faults of a config that show only once the user's own parts are built.

They are sought before any job starts.
"""

import contextlib

from qarena.config.agents import AGENTS
from qarena.config.environment import BUILT_IN_REWARDS
from qarena.config.studies import published_runs_of
from qarena.errors import located
from qarena.growth.scope import check_growable
from qarena.workflow.experiment import Experiment


def check_before_training(settings: Experiment) -> None:
    """Build each task that the config changes, and read the settings of each agent of the user's."""
    known_rewards = set(BUILT_IN_REWARDS)
    for task, noise in dict.fromkeys(key[:2] for key in settings.runs):
        reward = settings.environment_of(task, noise).reward
        if task in settings.task_settings or noise in settings.noise_models or reward not in known_rewards:
            known_rewards.add(reward)
            from qarena.runs.search import load_task

            with located(f"task {task}, noise {noise}"):
                load_task(settings.run(task, noise, "random", settings.seeds[0]))
    grown = (key[:2] for key in settings.runs if settings.variant(key[2]).base == "grow")
    for task, noise in dict.fromkeys(grown):
        with located(f"task {task}"):
            check_growable(settings.task(task), settings.environment_of(task, noise))
    for agent in dict.fromkeys(agent for _, _, agent, _ in settings.runs):
        base, values = settings.variant(agent)
        if base not in AGENTS and values:
            from qarena.runs.search import agent_class_of

            with contextlib.suppress(ImportError):  # the jobs may run in another environment
                agent_class_of(base).settings_class.parse(values, where=f"agent_settings.{agent}")


def unmatched_notice(settings: Experiment) -> str | None:
    """Says which of the reference's runs do not serve, since they may take hours to make again."""
    published = published_runs_of(settings.reference) if settings.reference else {}
    if not (unmatched := [key for key in settings.runs if key in published]):
        return None
    tasks, agents = (", ".join(dict.fromkeys(str(key[place]) for key in unmatched)) for place in (0, 2))
    return (
        f"{len(unmatched)} published runs have other settings, or are not known to have the same code and "
        f"data of yours, and are made here: {agents} on {tasks}"
    )
