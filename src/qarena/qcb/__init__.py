"""QCircuitBench: seeded items, a verifier for answers to them, and the verifier as a reward.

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
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qarena.qcb.training import Reward, problems, reward

__all__ = ["Reward", "problems", "reward"]


def __getattr__(name: str) -> Any:
    if name in __all__:  # on first use, because the Snakefile imports this package
        from qarena.qcb import training

        return getattr(training, name)
    raise AttributeError(f"module 'qarena.qcb' has no attribute {name!r}")
