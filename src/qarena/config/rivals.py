"""The settings of the rivals that are no value agents. docs/rivals.md has their methods."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from qarena.config.base import Settings

Share = Annotated[float, Field(ge=0, le=1)]
Batch = Annotated[int, Field(ge=2, le=1024)]


class EvolveSettings(Settings):
    population: Batch = 64
    """The circuits that survive a generation, and the children that they have."""
    blocks: Share = 0.5
    """The chance that an insertion is a block round a two-qubit gate, and not any one gate."""
    dressing: Share = 0.25
    """The chance of each rotation in a block: on each of its qubits, one before and one after."""


class MCTSSettings(Settings):
    rounds: Annotated[int, Field(ge=1, le=10_000)] = 100
    """Of the tree search, before each gate is chosen."""
    rollout: Annotated[int, Field(ge=0)] = 20
    """The most random gates behind a new leaf."""
    exploration: NonNegativeFloat = 0.3
    """The weight of the confidence bound."""
    gate_cost: NonNegativeFloat = 0.02
    """What one unit of the objective adds to log(error / threshold)."""


class SequenceSettings(Settings):
    """Of the agents that fill a fixed number of places, each with a gate or the identity."""

    length: Annotated[float, Field(gt=0, le=2000)] = 5
    """Places for each qubit, up to the task's `max_gates`."""
    gate_cost: NonNegativeFloat = 0
    """What one unit of the objective adds to log(error / threshold)."""
    batch_size: Batch = 50
    """The circuits that are drawn for an update."""


class GQESettings(SequenceSettings):
    width: Annotated[int, Field(ge=2, le=1024, multiple_of=2)] = 32
    """Of the transformer."""
    layers: Annotated[int, Field(ge=1, le=12)] = 1
    """Its blocks."""
    learning_rate: PositiveFloat = 3e-3
    """AdamW's."""
    loss: Literal["grpo", "matching"] = "grpo"
    """Group relative policy optimisation, or logit matching."""
    epochs: Annotated[int, Field(ge=1, le=1000)] = 1
    """Passes over each batch."""
    spread: NonNegativeFloat = 0.3
    """The temperature rises while a batch's median cost is within this of its lowest, and else falls."""
    fixed_angles: Annotated[int, Field(ge=0, le=16)] = 0
    """If not 0, a token holds one of so many sizes of angle, of either sign, and no angle is optimised."""
    largest_angle: Annotated[float, Field(gt=0, le=7)] = 0.2
    """Of those. Each further size is half the one before."""


class DQASSettings(SequenceSettings):
    length: Annotated[float, Field(gt=0, le=2000)] = 14
    """Places for each qubit, up to the task's `max_gates`."""
    learning_rate: PositiveFloat = 0.1
    """Adam's, for the logits and for the angles."""
    restart_every: Annotated[int, Field(ge=1)] = 200
    """The updates after which the search starts afresh."""
    fine_tuned: Annotated[int, Field(ge=1, le=1024)] = 4
    """The best circuits of each batch whose angles are optimised, for a step each."""
