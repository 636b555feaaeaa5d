"""Figures quoted from other work. None of them was measured here."""

import pandas as pd

FEWEST_CX = {"lih12": (38, "a"), "beh2-14": (60, "a"), "beh2-14-stretched": (288, "b"), "h6": (812, "b")}
"""At chemical accuracy, with the source."""
_SOURCES = {
    "a": "the run logs of Yordanov et al.",
    "b": "CEO-ADAPT-VQE* of Ramoa et al., as a third party quotes it",
}
RECORDS = {
    **{task: f"{cx} CX ({_SOURCES[source]})" for task, (cx, source) in FEWEST_CX.items()},
    "beh2-bohr": (
        "16 gates at about 1e-6 Ha (BenchRL-QAS); 125 gates, 20 CX with the warm start (TensorRL-QAS)"
    ),
    "h2o-bohr": "174 gates, 30 CX with the warm start (TensorRL-QAS)",
}

_FROM_BENCHRL = [
    ("classifier", "RY + CX ansatz, 2 or 3 layers", "90% training and 85% test accuracy"),
    ("classifier", "RY + CX ansatz, 4 layers", "92% training and 92% test accuracy"),
    ("classifier", "Du et al. 2022, W = 1, T = 10", "50% to 60% test accuracy"),
    ("classifier", "Du et al. 2022, W = 1 or 5, T = 400", "over 90% test accuracy"),
    ("classifier", "BenchRL-QAS, rank-based DQN", "99.996% training and 99.991% test accuracy"),
    ("beh2-bohr", "TF-QAS (He et al. 2024)", "57 gates, error 1.8e-3"),
    ("beh2-bohr", "BenchRL-QAS", "16 to 22 gates, error about 1e-6"),
]


def quoted_table() -> pd.DataFrame:
    frame = pd.DataFrame(_FROM_BENCHRL, columns=["task", "method", "result"])
    return frame.assign(source="quoted from BenchRL-QAS, Table 3 and section 5.1")
