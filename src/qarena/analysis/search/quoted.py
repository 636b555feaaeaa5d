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

TABLE_1_TASKS = ("ghz3", "vqsd2", "h2o-bohr", "vqc3", "beh2-bohr")
TABLE_1 = {
    "dqn": ("A", "CDAT", "CT", "C", ""),
    "ddqn": ("CDAT", "CAT", "CDT", "CDT", "CA"),
    "dueling-dqn": ("A", "AT", "CD", "CDAT", ""),
    "dqn-per": ("A", "", "CAT", "D", ""),
    "dqn-rank": ("A", "CA", "DA", "C", "CD"),
    "a2c": ("AT", "", "", "CD", ""),
    "a3c": ("CDA", "", "T", "DT", ""),
    "ppo": ("AT", "T", "CT", "", "CDAT"),
    "tppo": ("AT", "CDT", "CD", "", "T"),
}
"""Of BenchRL-QAS: where an agent is best in its circuit's size (C), depth, accuracy or time."""
TABLE_4_TASKS = ("h2", "beh2-bohr", "h2o-bohr")
TABLE_4 = {
    "dqn": ((1.11e-6, 17, 11), (1.44e-5, 62, 30), (2.71e-5, 137, 68)),
    "ddqn": ((3.72e-6, 7, 4), (5.04e-6, 65, 35), (1.82e-4, 173, 158)),
    "dueling-dqn": ((8.43e-6, 2, 2), (8.92e-6, 28, 17), (1.50e-5, 216, 112)),
    "dqn-per": ((4.57e-6, 8, 7), (2.73e-6, 34, 17), (5.67e-5, 64, 32)),
    "dqn-rank": ((4.99e-6, 24, 14), (3.09e-6, 69, 31), (3.13e-6, 168, 105)),
    "a2c": ((7.29e-6, 15, 8), (8.25e-5, 26, 15), (4.13e-4, 105, 44)),
    "a3c": ((3.33e-5, 19, 12), (6.99e-7, 32, 14), (6.87e-4, 85, 34)),
    "ppo": ((1.46e-6, 25, 21), (1.21e-4, 11, 6), (1.22e-5, 97, 41)),
    "tppo": ((3.86e-6, 15, 11), (1.01e-5, 26, 12), (4.77e-5, 34, 21)),
}
"""Error, gates and depth of the best seed under noise."""
TABLE_5_TASKS = ("h2", "beh2-bohr", "h2o-bohr", "vqc3", "vqsd2", "ghz3")
TABLE_5 = {
    "dqn": (0.76, 2.58, 66.44, 4.62, 1.58, 0.14595),
    "ddqn": (0.24, 2.64, 66.58, 0.81, 1.70, 0.07143),
    "dueling-dqn": (0.81, 2.57, 72.51, 4.60, 1.53, 0.15503),
    "dqn-per": (1.03, 3.11, 85.55, 4.76, 1.85, 0.23197),
    "dqn-rank": (1.04, 3.27, 159.15, 4.64, 1.90, 0.25066),
    "a2c": (0.75, 2.19, 265.87, 2.88, 1.66, 0.04729),
    "a3c": (0.78, 2.68, 56.11, 8.27, 2.43, 0.16253),
    "ppo": (0.44, 1.56, 35.06, 2.96, 1.11, 0.04194),
    "tppo": (0.49, 1.84, 132.52, 1.51, 0.95, 0.04844),
}
"""Seconds an episode."""


def quoted_table() -> pd.DataFrame:
    frame = pd.DataFrame(_FROM_BENCHRL, columns=["task", "method", "result"])
    return frame.assign(source="quoted from BenchRL-QAS, Table 3 and section 5.1")
