from pathlib import Path

import numpy as np
import pandas as pd

from qarena.analysis import plotting
from qarena.analysis.llm.scores import SETTING


def setting_label(model: str, kind: str, shots: int, repairs: int) -> str:
    if kind == "control":
        return model
    return f"{model}, {shots}-shot" + (f", repairs: {repairs}" if repairs else "")


def plot_scores(scores: pd.DataFrame, path: Path) -> None:
    """The semantic score of each algorithm and setting."""
    labels = [plotting.plain(setting_label(*row)) for row in scores[SETTING].itertuples(index=False)]
    table = scores.assign(label=labels, task=scores["suite"] + "/" + scores["algorithm"])
    grid = table.pivot(index="label", columns="task", values="semantic").loc[list(dict.fromkeys(labels))]
    figure, (axes,) = plotting.panels(1, width=3 + 0.33 * grid.shape[1], height=2 + 0.33 * len(grid))
    axes.imshow(grid, cmap="Blues", vmin=0, vmax=1.15, aspect="auto")
    for (row, column), value in np.ndenumerate(grid.to_numpy()):
        text = "-" if np.isnan(value) else f"{value:.2f}"
        axes.text(
            column, row, text, ha="center", va="center", size=7, color="white" if value > 0.6 else "black"
        )
    axes.set_xticks(range(grid.shape[1]), grid.columns, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(grid)), grid.index)
    axes.set_title("Semantic score (-: nothing scored)")
    axes.grid(False)
    plotting.save(figure, path)


def plot_bleu(answers: pd.DataFrame, path: Path) -> None:
    """Each first answer's BLEU against its verified score, a panel a model."""
    models = answers[answers["round"] == 0].groupby("model", sort=False)
    figure, panels = plotting.panels(models.ngroups, width=3.2, height=2.5)
    for axes, (model, group) in zip(panels, models, strict=True):
        scored = group.dropna(subset="semantic")
        axes.scatter(
            scored["bleu"].astype(float), scored["semantic"].astype(float), s=14, alpha=0.4, linewidths=0
        )
        axes.set_title(plotting.plain(f"{model} ({len(scored):,} scored)"))
        axes.set(xlim=(-4, 104), ylim=(-0.06, 1.06), xlabel="BLEU", ylabel="semantic score")
    plotting.save(figure, path)
