"""Named variants of an agent, and sweeps over its settings."""

import itertools
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from qarena.config.agents import AGENTS, check_agent
from qarena.errors import InputError, unknown
from qarena.storage.hashes import module_file

MAX_SWEEP = 1000
AgentSettings = Mapping[str, Mapping[str, Any]]


class Variant(NamedTuple):
    base: str
    """The built-in agent or the `module:Class` that runs."""
    settings: dict[str, Any]


def variants_of(name: str, agent_settings: AgentSettings) -> dict[str, Variant]:
    """The agent itself, or with a sweep one agent for each combination of its values.

    >>> settings = {"ppo": {"clip": 0.1}, "wide": {"base": "ppo", "width": [256, 512]}}
    >>> variants_of("wide", settings)["wide+width=512"]
    Variant(base='ppo', settings={'clip': 0.1, 'width': 512})
    """
    base, settings, swept = _inherited(name, agent_settings, ())
    for key, values in swept.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"{name}.{key}: a sweep needs a list of different values, not {values}")
    if (count := math.prod(map(len, swept.values()))) > MAX_SWEEP:
        raise InputError(f"{name}: the sweep has {count:,} combinations, and the limit is {MAX_SWEEP:,}")
    choices = [[(key, _label(value, values), value) for value in values] for key, values in swept.items()]
    return {
        "+".join([name, *(f"{key}={label}" for key, label, _ in choice)]): Variant(
            base, settings | {key: value for key, _, value in choice}
        )
        for choice in itertools.product(*choices)
    }


def _inherited(
    name: str, agent_settings: AgentSettings, trail: tuple[str, ...]
) -> tuple[str, dict[str, Any], dict[str, list[Any]]]:
    """The base, the fixed settings and the swept ones. A variant's own go on top of its base's."""
    own = dict(agent_settings.get(name, {}))
    if _is_variant(name, own):
        parent = str(own.pop("base"))
        if name in AGENTS or not re.fullmatch(r"\w[\w.-]{0,59}", name, re.ASCII):
            raise InputError(f"{name}: a variant needs a new name of letters, digits and . _ -")
        if parent in (*trail, name):
            raise InputError(f"{name}: its base leads back to it ({' -> '.join([*trail, name, parent])})")
        if parent not in {**AGENTS, **agent_settings} and not re.search("[:.]", parent):
            raise InputError(f"{name}: {unknown('base', parent, {**AGENTS, **agent_settings})}")
        base, settings, swept = _inherited(parent, agent_settings, (*trail, name))
    else:
        if not re.search("[:.]", name) and name not in AGENTS:
            raise unknown("agent", name, [*AGENTS, *(n for n in agent_settings if n != name)])
        check_agent(name)
        base, settings, swept = name, {}, {}
    # No built-in agent takes a list. A user's may, so its sweep stands under the key `sweep`.
    sweep = {key: own.pop(key) for key in list(own) if base in AGENTS and isinstance(own[key], list)}
    if isinstance(listed := own.get("sweep"), Mapping) and all(isinstance(v, list) for v in listed.values()):
        sweep |= own.pop("sweep")
    return base, settings | own, {key: values for key, values in swept.items() if key not in own} | sweep


def _is_variant(name: str, settings: Mapping[str, Any]) -> bool:
    """A user's own class may have a setting named `base`."""
    is_class = ":" in name or ("." in name and module_file(name.rpartition(".")[0]) is not None)
    return "base" in settings and not is_class


def _label(value: Any, values: list[Any]) -> str:
    """A value as part of a folder's name; or its place in the list, where it cannot be one."""
    plain = all(re.fullmatch(r"[\w.+-]{1,24}", str(other), re.ASCII) for other in values)
    return str(value if plain else values.index(value))
