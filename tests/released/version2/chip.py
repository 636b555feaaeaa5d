from qiskit.providers.fake_provider import GenericBackendV2


def chip():
    return GenericBackendV2(6, coupling_map=[[q, q + 1] for q in range(5)], seed=3)
