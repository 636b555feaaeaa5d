"""Each kind of processor has its own instructions for an exchange. Numba reads the kind once, on import."""

import os
import subprocess
import sys

import pytest
from llvmlite import binding

CHECK = """
import numba
import numpy as np
from qarena.simulation.lanes import exchange, load, load_exchanged, store, store_exchanged

@numba.njit
def exchange_in_three_ways(source, x_mask, blocks):
    store(blocks, 0, exchange(load(source, 1), x_mask))
    store(blocks, 1, load_exchanged(source, 1, x_mask))
    store_exchanged(blocks, 2, x_mask, load(source, 1))

source = np.random.default_rng(0).normal(size=16)
for x_mask in range(40):
    blocks = np.zeros((4, 8))
    exchange_in_three_ways(source, x_mask, blocks)
    assert (blocks[:3] == source[8 + (np.arange(8) ^ x_mask % 8)]).all(), x_mask
    assert not blocks[3].any(), x_mask
"""


@pytest.mark.parametrize("feature", [None, "avx2", "avx512f"])
def test_lane_j_takes_the_value_of_lane_j_xor_the_mask(feature):
    if feature and not binding.get_host_cpu_features().get(feature):
        pytest.skip(f"this processor has no {feature}")
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": f"+{feature}" if feature else ""}
    subprocess.run([sys.executable, "-c", CHECK], env=os.environ | target, check=True)
