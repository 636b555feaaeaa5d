"""CPU time of the paper's experiment (PPO on H2 for 4,096 steps, seed 42), from a cold energy cache."""

import os
import resource
import subprocess
import sys
import tempfile
import time


def train(*, cache_entries=200_000):
    import torch

    from qarena.config.chemistry import ChemistrySettings
    from qarena.runs.chemistry.learner import ChemistryLearner

    torch.set_num_threads(1)
    learner = ChemistryLearner(ChemistrySettings().definitions["paper"], "energy_gradient", 42, "cpu")
    learner.cache.max_entries = cache_entries
    start = time.process_time()
    learner.train()
    return time.process_time() - start, learner.cache


def whole_process(**variables):
    """A new Python process: start-up, imports and training."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, __file__, "--child"], env=os.environ | variables, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    os.environ["OMP_NUM_THREADS"] = "1"
    from qarena.chemistry import solve

    solve("H 0 0 0; H 0 0 1")
    (seconds, cache), (uncached, _) = train(), train(cache_entries=0)
    with tempfile.TemporaryDirectory() as empty:
        compiling = whole_process(NUMBA_CACHE_DIR=empty)
    print(f"{cache.solves} unique solves, {cache.hit_rate:.1%} cache hits\n{'':48}{'s':>6}{'/ no cache':>12}")
    for name, value in {
        "training with no cache": uncached,
        "training from a cold cache": seconds,
        "the same in a new process, with its imports": whole_process(),
        "the same, compiling the kernels too": compiling,
    }.items():
        print(f"{name:48}{value:6.1f}{value / uncached:12.2f}")


if __name__ == "__main__":
    train() if "--child" in sys.argv else main()
