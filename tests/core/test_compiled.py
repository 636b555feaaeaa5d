import numba
import numpy as np

from qarena.compiled import inner, kernel


def test_a_kernel_may_allocate_though_an_inner_function_is_the_first_to_call_it():
    @kernel
    def ones_summed(count):
        return np.ones(count).sum()

    @inner
    def doubled(count):
        return 2 * ones_summed(count)

    assert numba.njit(lambda count: doubled(count))(3) == 6
