"""One look for every figure."""

import textwrap
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qarena.storage.atomic import atomic_path

_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}


def panels(
    count: int, *, columns: int = 3, width: float = 3.6, height: float = 2.8
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes, at most `columns` a row, each `width` by `height` inches."""
    mpl.rcParams.update(_STYLE)
    columns = max(1, min(columns, count))
    rows = max(1, -(-count // columns))
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    axes = list(np.ravel(figure.subplots(rows, columns)))
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def plain(text: str) -> str:
    """`text` as a label in which Matplotlib finds no mathematics."""
    return text.replace("$", r"\$")


def with_legend(figure: Figure, columns: int | None = None, *, entries: dict | None = None) -> Figure:
    """One legend under all the axes, by default of each of their labels once, and as wide as the figure."""
    entries = entries or {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        inches = max(1.3, 0.55 + 0.068 * max(map(len, entries)))
        columns = columns or max(1, int(figure.get_figwidth() / inches))
        height = 0.15 + 0.19 * -(-len(entries) // columns)
        figure.set_figheight(figure.get_figheight() + height)
        share = height / figure.get_figheight()
        figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
        # Anchored, or it would follow the edge of the saved picture and cover a footnote.
        anchor: dict = {"bbox_to_anchor": (0, 0, 1, 1), "bbox_transform": figure.transFigure}
        figure.legend(entries.values(), entries, loc="lower center", ncols=columns, **anchor)
    return figure


def with_footnote(figure: Figure, text: str) -> Figure:
    """`text` under all else."""
    if text and figure.axes:
        figure.text(
            0.01,
            0,
            plain(textwrap.fill(text, int(17 * figure.get_figwidth()), break_on_hyphens=False)),
            size=8,
            va="top",
        )
    return figure


def or_nothing(figure: Figure) -> Figure:
    """The figure, or one line if it has no axes."""
    if not figure.axes:
        figure.set_figheight(0.5)
        figure.text(0.5, 0.5, "Nothing to show for these runs.", ha="center")
    return figure


def save(figure: Figure, path: str | Path) -> None:
    """Write a PNG for the report, and a PDF beside it for a paper."""
    # Laid out and measured once for both, since that is half the work.
    figure.set_dpi(130)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    edges = figure.get_tightbbox().padded(0.1)
    with atomic_path(path) as temporary:
        figure.savefig(temporary, format="png", dpi=figure.dpi, bbox_inches=edges)
    with atomic_path(Path(path).with_suffix(".pdf")) as temporary, mpl.rc_context({"pdf.fonttype": 42}):
        figure.savefig(temporary, format="pdf", bbox_inches=edges, metadata={"CreationDate": None})
