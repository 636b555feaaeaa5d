"""A user's reward function."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from qarena.config.environment import BUILT_IN_REWARDS
from qarena.errors import InputError


def own_reward(reward: Any) -> Callable[[Any], float] | None:
    """The function itself, the one at `module:function`, or None for a built-in reward's name."""
    if reward in BUILT_IN_REWARDS:
        return None
    try:
        function = pkgutil.resolve_name(reward) if isinstance(reward, str) else reward
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"reward {reward!r} cannot be imported ({error})") from None
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        raise InputError(f"reward {reward!r} is no function of one argument, the transition") from None
    return function
