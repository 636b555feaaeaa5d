"""The threshold at which an episode ends in success, as training goes on."""

import math
from typing import Any

from qarena.tasks.task import Task


class Curriculum:
    """Fixed thresholds switched at listed episodes, or the moving threshold of Ostaszewski et al. 2021."""

    def __init__(self, task: Task, *, at_task_threshold: bool = False) -> None:
        environment = task.environment.for_playing() if at_task_threshold else task.environment
        self._settings = settings = environment.curriculum
        self._floor = task.threshold
        self._moving = settings.kind == "moving" or (settings.kind == "auto" and task.noisy is not None)
        self._episodes = self._successes = 0
        self._best_error = math.inf
        self._margin = task.margin if self._moving else 0.0
        self.threshold = (
            self._floor + self._margin if self._moving else settings.thresholds.get(0, self._floor)
        )

    def update(self, error: float, *, ended: bool) -> None:
        """Take note of one step."""
        if error < self._best_error:
            self._best_error = error
        if not ended:
            return
        self._episodes += 1
        settings = self._settings
        if not self._moving:
            self.threshold = settings.thresholds.get(self._episodes, self.threshold)
            return
        self._successes += error <= self.threshold
        if self._successes == settings.successes:
            self.threshold, self._successes = self.threshold - self._margin / 10, 0
        if self._episodes % settings.period == 0:
            self.threshold = self._best_error + self._margin
        self.threshold = max(self.threshold, self._floor)

    def state(self) -> list[Any]:
        return [self.threshold, self._episodes, self._successes, self._best_error]

    def restore(self, state: list[Any]) -> None:
        self.threshold, self._episodes, self._successes, self._best_error = state
