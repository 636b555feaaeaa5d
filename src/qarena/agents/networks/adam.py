"""Adam for small networks with large tables."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import BasePolicy

from qarena.agents.networks.tables import row_gradient, track_rows
from qarena.agents.networks.views import view
from qarena.compiled import entry_point, inner

_LEFT_TO_PYTORCH = "weight_decay", "amsgrad", "maximize"
_IDLE_KEPT = 64


class RowAdam(torch.optim.Adam):
    """Adam. On a CPU it is compiled, and updates only those rows of a `Table` that have a gradient.

    PyTorch's own clipping cannot see those rows, so use `clip_gradient`.
    """

    # Without the wrappers for torch.compile, whose first call takes a second to import it.
    add_param_group = torch.optim.Adam.add_param_group.__wrapped__  # type: ignore[attr-defined]
    state_dict = torch.optim.Adam.state_dict.__wrapped__  # type: ignore[attr-defined]

    def __init__(
        self, parameters: Iterable[torch.Tensor], lr: float, eps: float = 1e-8, fused: bool = True
    ) -> None:
        super().__init__(parameters, lr, eps=eps, fused=fused)
        tables = [weight for weight in self.weights if getattr(weight, "is_table", False) and weight.is_cpu]
        self._row_gradients = list(map(track_rows, tables))
        self._arrays: dict[int, tuple] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._arrays = {}
        vars(self).setdefault("_row_gradients", [])  # a copy trains its tables as any other weights

    @property
    def weights(self) -> list[torch.Tensor]:
        return [weight for group in self.param_groups for weight in group["params"]]

    def load_state_dict(self, state: dict[str, Any]) -> None:
        torch.optim.Adam.load_state_dict.__wrapped__(self, state)  # type: ignore[attr-defined]

    def zero_grad(self, set_to_none: bool = True) -> None:
        for weight in self.weights:
            weight.grad = None
        for gradient in self._row_gradients:
            gradient.clear()

    def step(self, closure: Any = None) -> Any:
        unusual = any(group[key] for group in self.param_groups for key in _LEFT_TO_PYTORCH)
        if unusual or closure or not self.weights[0].is_cpu:
            self.release_tables()
            return super().step(closure)
        for group in self.param_groups:
            rates = float(group["lr"]), group["betas"][0], group["betas"][1], group["eps"]
            for weight in group["params"]:
                gradient, dense = row_gradient(weight), weight.grad
                if gradient is None and dense is None:
                    continue
                flat, means, squares, step, row_steps = self._arrays_of(weight)
                if gradient is None:
                    _dense_step(flat, means, squares, step, view(dense).reshape(-1), *rates)
                    continue
                if dense is not None:  # from a loss on the table itself
                    gradient.add(
                        np.arange(1, len(weight) + 1, dtype=np.float32)[:, None], 1, 0, dense.numpy()
                    )
                _row_step(flat, means, squares, step, row_steps, gradient.values, gradient.rows, *rates)
                gradient.clear()
        return None

    step.hooked = True  # type: ignore[attr-defined]  # the profiler's hook takes as long as the step

    def release_tables(self) -> None:
        """From now on, give the tables a dense gradient like any other weight's."""
        while self._row_gradients:
            self._row_gradients.pop().release()

    def _arrays_of(self, weight: torch.Tensor) -> tuple:
        """Flat views of a weight and its state.

        They are kept, by the weight's address, since making them is slow.
        """
        if (address := weight.data_ptr()) not in self._arrays:
            state = moments(self, weight)
            parts = (
                weight,
                state["exp_avg"],
                state["exp_avg_sq"],
                state["step"],
                state.get("row_steps", state["step"]),
            )
            self._arrays[address] = tuple(part.detach().view(-1).numpy() for part in parts)
        return self._arrays[address]


ADAMS: dict[str, type[torch.optim.Adam]] = {"compiled": RowAdam, "pytorch": torch.optim.Adam}
"""By the setting `adam`."""


def moments(optimiser: torch.optim.Adam, weight: torch.Tensor) -> dict[str, torch.Tensor]:
    """A weight's state in either Adam, made if it is not there yet."""
    state = optimiser.state[weight]
    if "step" not in state:
        state["step"] = torch.zeros((), device=weight.device)
        state["exp_avg"], state["exp_avg_sq"] = torch.zeros_like(weight), torch.zeros_like(weight)
    if "row_steps" not in state and row_gradient(weight):
        state["row_steps"] = state["step"].repeat(len(weight))
    return state


@torch.no_grad()
def shared_step(optimiser: torch.optim.Adam) -> None:
    """A step on moments that other processes write too. PyTorch's own has no guard like `_root`."""
    for group in optimiser.param_groups:
        beta1, beta2 = group["betas"]
        least = float(_least_root.py_func(beta1, beta2))  # type: ignore[attr-defined]
        for weight in group["params"]:
            state = moments(optimiser, weight)
            step = state["step"].add_(1).clone()
            mean = state["exp_avg"].lerp_(weight.grad, 1 - beta1).clone()
            root = state["exp_avg_sq"].lerp_(weight.grad.square(), 1 - beta2).sqrt()
            root = root.maximum(least * mean.abs()) / (1 - beta2**step).sqrt()
            weight.addcdiv_(mean / (1 - beta1**step), root + group["eps"], value=-group["lr"])


class RowPolicy(BasePolicy):
    """A base for a policy whose optimiser may be a `RowAdam`."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "optimizer" and isinstance(replaced := vars(self).get(name), RowAdam):
            replaced.release_tables()
        super().__setattr__(name, value)

    @property
    def trains_on_arrays(self) -> bool:
        """Whether gradients may be worked out by hand. With any other optimiser, all is left to PyTorch."""
        return isinstance(self.optimizer, RowAdam) and self.optimizer.param_groups[0]["params"][0].is_cpu

    def set_training_mode(self, mode: bool) -> None:
        if mode != self.training:  # it walks every layer, before each rollout
            super().set_training_mode(mode)


def clip_gradient(weights: list[torch.Tensor], max_norm: float) -> None:
    """As `clip_grad_norm_`, with the tables' rows."""
    if not weights[0].is_cpu:
        torch.nn.utils.clip_grad_norm_(weights, max_norm)
        return
    parts = [view(grad) for weight in weights if (grad := weight.grad) is not None]
    parts += [gradient.values for gradient in map(row_gradient, weights) if gradient]
    factor = max_norm / (math.sqrt(sum(float(np.vdot(part, part)) for part in parts)) + 1e-6)
    if factor < 1:
        for part in parts:
            part *= factor


@entry_point
def _dense_step(
    weight: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    step: np.ndarray,
    derivatives: np.ndarray,
    rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> None:
    step[0] += 1
    log1, log2 = math.log(beta1), math.log(beta2)
    stride, floor = (
        np.float32(rate * _correction(step[0], log1, log2)),
        np.float32(epsilon * math.sqrt(1 - beta2 ** step[0])),
    )
    take1, take2, least = np.float32(1 - beta1), np.float32(1 - beta2), _least_root(beta1, beta2)
    for index in range(len(weight)):
        derivative = derivatives[index]
        mean = means[index] = means[index] + take1 * (derivative - means[index])
        square = squares[index] = squares[index] + take2 * (derivative * derivative - squares[index])
        weight[index] -= stride * mean / (_root(square, mean, least) + floor)


@entry_point
def _row_step(
    table: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    step: np.ndarray,
    row_steps: np.ndarray,
    derivatives: np.ndarray,
    rows: np.ndarray,
    rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> None:
    """Each row first makes the moves that its momentum would have made while it was idle."""
    single, width = np.float32, np.uint64(derivatives.shape[1])
    step[0] += 1
    log1, log2 = math.log(beta1), math.log(beta2)
    stride, floor = (
        single(rate * _correction(step[0], log1, log2)),
        single(epsilon * math.sqrt(1 - beta2 ** step[0])),
    )
    take1, take2, least = single(1 - beta1), single(1 - beta2), _least_root(beta1, beta2)
    decay = beta1 / math.sqrt(beta2)  # of a row's move, from one idle step to the next
    # By the idle steps. Most rows share a few, and the exponentials take as long as a row's update.
    known = np.full((_IDLE_KEPT + 1, 3), single(-1))
    for place, row in enumerate(rows):
        start, idle = np.uint64(row) * width, max(step[0] - 1 - row_steps[row], 0.0)
        if idle:
            at = min(int(idle), _IDLE_KEPT)
            if known[at, 0] < 0 or at == _IDLE_KEPT:
                # The step on which the missed moves are centred.
                middle = row_steps[row] + min((idle + 1) / 2, 1 / (1 - decay))
                moves = decay * (1 - math.exp((log1 - log2 / 2) * idle)) / (1 - decay)
                known[at, 0], known[at, 1] = math.exp(log1 * idle), math.exp(log2 * idle)
                known[at, 2] = rate * _correction(middle, log1, log2) * moves
            keep1, keep2, missed = known[at, 0], known[at, 1], known[at, 2]
            for column in range(width):
                index = start + column
                mean = means[index]
                table[index] -= missed * mean / (_root(squares[index], mean, least) + floor)
                means[index] = mean * keep1
                squares[index] *= keep2
        for column in range(width):
            index, derivative = start + column, derivatives[place, column]
            mean = means[index] = means[index] + take1 * (derivative - means[index])
            square = squares[index] = squares[index] + take2 * (derivative * derivative - squares[index])
            table[index] -= stride * mean / (_root(square, mean, least) + floor)
        row_steps[row] = step[0]


@inner
def _correction(step: float, log1: float, log2: float) -> float:
    """For the moments' start at zero, from the logarithms of the betas."""
    return math.sqrt(1 - math.exp(log2 * step)) / (1 - math.exp(log1 * step))


@inner
def _least_root(beta1: float, beta2: float) -> np.float32:
    """No sequence of gradients leaves the second moment's root below this share of the first moment."""
    return np.float32(math.sqrt((1 - beta2) * max(1 - beta1**2 / beta2, 0.0)) / (1 - beta1))


@inner
def _root(square: np.float32, mean: np.float32, least: np.float32) -> np.float32:
    """The second moment's root. When A3C's workers collide, a gradient may reach the first moment alone."""
    return max(np.sqrt(square), least * abs(mean))
