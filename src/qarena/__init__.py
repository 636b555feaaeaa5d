"""qarena: how well do machines design quantum circuits?

Importing the package registers its Gymnasium environments. Subpackages load on first use.
"""

import importlib
from typing import Any

import gymnasium

__version__ = "0.1.0"

_ENVIRONMENTS = {
    "CircuitSearch-v0": "circuit_search:CircuitSearchEnv",
    "CircuitGrowth-v0": "circuit_growth:CircuitGrowthEnv",
    "Dissociation-v0": "chemistry.dissociation:DissociationEnv",
    "GeometryOpt-v0": "chemistry.geometry_opt:GeometryOptEnv",
    "MoleculeBuilder-v0": "chemistry.molecule_builder:MoleculeBuilderEnv",
    "ReactionExplorer-v0": "chemistry.reaction_explorer:ReactionExplorerEnv",
}
_VECTOR_ENVIRONMENTS = {
    "CircuitSearch-v0": "qarena.envs.vector:CircuitSearchVectorEnv",
    "CircuitGrowth-v0": "qarena.envs.circuit_growth:CircuitGrowthVectorEnv",
}
_NAMES = {
    "GateDefinition": "circuits.definitions",
    "SearchResult": "runs.result",
    "load_policy": "runs.policy",
    "search": "runs.api",
    "search_curve": "runs.scan",
}
_SUBPACKAGES = frozenset(
    {"agents", "analysis", "baselines", "chemistry", "envs", "qasm", "qcb", "runs", "simulation", "tasks"}
)

for _name, _entry_point in _ENVIRONMENTS.items():
    gymnasium.register(
        f"qarena/{_name}",
        entry_point=f"qarena.envs.{_entry_point}",
        vector_entry_point=_VECTOR_ENVIRONMENTS.get(_name),
    )


def __getattr__(name: str) -> Any:
    if name in _NAMES:
        return getattr(importlib.import_module(f"qarena.{_NAMES[name]}"), name)
    if name in _SUBPACKAGES:
        return importlib.import_module(f"qarena.{name}")
    raise AttributeError(f"module 'qarena' has no attribute {name!r}")
