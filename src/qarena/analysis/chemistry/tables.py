"""The chemistry tables as the figures and the report use them."""

from pathlib import Path

import pandas as pd

from qarena.storage.parquet import read_table


def read_labelled(path: Path) -> pd.DataFrame:
    """A table with a `label` for each agent, such as "ppo, energy_drop" or "random"."""
    frame = read_table(path)
    pairs = zip(frame["agent"], frame["reward"], strict=True)
    return frame.assign(label=[f"{agent}, {reward}" if reward else agent for agent, reward in pairs])
