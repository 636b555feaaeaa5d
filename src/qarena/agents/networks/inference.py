"""Forward passes that need no gradient, on a CPU.

On a small batch, a PyTorch call costs more than its arithmetic.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import nn


def is_inference(observations: torch.Tensor) -> bool:
    return observations.is_cpu and not torch.is_grad_enabled()


class Layers:
    """Runs linear layers and ReLUs in NumPy, on views of their weights, and any other layer as it is."""

    def __init__(self) -> None:
        self._views: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def __reduce__(self) -> tuple[type, tuple]:
        return Layers, ()

    def __call__(self, layers: Iterable[nn.Module], values: np.ndarray) -> np.ndarray:
        for layer in layers:
            if type(layer) is nn.ReLU:
                values = np.maximum(values, 0)
            elif (
                type(layer) is nn.Linear
                and layer._parameters["bias"] is not None
                and not layer._forward_hooks
            ):
                weight, bias = self._views_of(layer)
                values = values @ weight
                values += bias
            else:
                values = layer(torch.from_numpy(values)).numpy()
        return values

    def _views_of(self, layer: nn.Linear) -> tuple[np.ndarray, np.ndarray]:
        """They are kept by the weight's address, so that they follow it if it moves."""
        if (address := layer.weight.data_ptr()) not in self._views:
            self._views[address] = layer.weight.detach().numpy().T, layer.bias.detach().numpy()
        return self._views[address]
