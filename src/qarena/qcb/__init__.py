"""QCircuitBench: seeded items, and a verifier for answers to them.

>>> from qarena.qcb.catalogue import item_ids, load_item
>>> from qarena.qcb.verifier import Verifier
>>> item_ids(["oracle/grover"], max_n=2)
['oracle/grover/n2/w00', 'oracle/grover/n2/w01', 'oracle/grover/n2/w10', 'oracle/grover/n2/w11']
>>> item = load_item("oracle/grover/n3/w101")
>>> item.suite, item.algorithm, item.n, item.empty_passes
('oracle', 'grover', 3, False)
>>> with Verifier() as verifier:
...     verifier.verify(item, item.reference).passed
True

- `catalogue`: `ALGORITHMS`, `item_ids`, `load_item`. An `Item` has `prompt` and `reference`.
- `verifier`: `Verifier`, which keeps its sandbox warm over a batch and returns `scores.Scores`.
  `scores.FAILURES` lists the kinds of failure. `semantic` and `passed` are None for "too_costly".
- `controls`: `broken_answer` and `empty_answer`, for any item.
- `problems`, `reward` and `Reward`, for reinforcement learning.
"""

from typing import Any


def __getattr__(name: str) -> Any:
    if name in ("problems", "reward", "Reward"):
        from qarena.qcb import training

        return getattr(training, name)
    raise AttributeError(f"module 'qarena.qcb' has no attribute {name!r}")
