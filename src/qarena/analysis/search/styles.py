"""Each agent's colour and marker, the same in every figure."""

import itertools
from collections.abc import Iterable

# Paul Tol's muted scheme, which stays distinct under each kind of colour blindness.
_LEARNERS = {
    "dqn": ("#332288", "o"),
    "ddqn": ("#88CCEE", "s"),
    "dueling-dqn": ("#44AA99", "D"),
    "dqn-per": ("#117733", "^"),
    "dqn-rank": ("#999933", "v"),
    "a2c": ("#DDCC77", "o"),
    "a3c": ("#CC6677", "s"),
    "ppo": ("#882255", "D"),
    "tppo": ("#AA4499", "^"),
}
_CONTROLS = {
    "random": ("#999999", "x"),
    "anneal": ("#000000", "*"),
    "grow": ("#555555", "P"),
    "greedy": ("#777777", "X"),
}
_OTHER_COLOURS = ("#EE7733", "#0077BB", "#CC3311")


def agent_styles(agents: Iterable[str]) -> dict[str, dict]:
    """Matplotlib's `color` and `marker` by agent. Users' agents and variants get brighter colours."""
    known = _LEARNERS | _CONTROLS
    spare = itertools.cycle([(colour, marker) for marker in "hp<>8d" for colour in _OTHER_COLOURS])
    return {
        agent: dict(zip(("color", "marker"), known.get(agent) or next(spare), strict=True))
        for agent in agents
    }
