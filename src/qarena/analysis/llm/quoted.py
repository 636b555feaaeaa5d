"""Averages from the QCircuitBench talk (Yang et al., NeurIPS 2025). None was measured here."""

import pandas as pd

_TABLE_1 = [
    ("GPT-4o", "1-shot", 0.2734),
    ("GPT-4o", "5-shot", 0.5775),
    ("Llama3", "1-shot", 0.2435),
    ("Llama3", "5-shot", 0.4602),
    ("Qwen 2.5", "1-shot", 0.2844),
    ("Qwen 2.5", "5-shot", 0.4307),
    ("DeepSeek-R1", "1-shot", 0.0576),
    ("DeepSeek-R1", "5-shot", 0.1768),
    ("Human", "", 0.6862),
]
_TABLE_2 = [
    ("GPT-4o", "5-shot", 72.0017, 0.0457, None),
    ("Llama3", "5-shot", 39.5945, -0.4327, 1.2541),
    ("Llama3", "fine-tuned", 46.2675, -0.5347, 1.1403),
]


def quoted() -> pd.DataFrame:
    design = pd.DataFrame(_TABLE_1, columns=["model", "setting", "qasm_syntax"])
    tuning = pd.DataFrame(_TABLE_2, columns=["model", "setting", "bleu", "signed_score", "byte_perplexity"])
    design.insert(0, "source", "quoted from the talk's Table 1 (design)")
    tuning.insert(0, "source", "quoted from the talk's Table 2 (oracle and random)")
    return pd.concat([design, tuning], ignore_index=True)
