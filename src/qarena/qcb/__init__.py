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

from typing import TYPE_CHECKING

from qarena.lazy import on_first_use

if TYPE_CHECKING:
    from qarena.qcb.training import Reward, problems, reward

__all__ = ["Reward", "problems", "reward"]
__getattr__ = on_first_use(__name__)
