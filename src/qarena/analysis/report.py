"""Sections to one self-contained HTML page."""

import base64
import numbers
from collections.abc import Sequence
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from qarena.analysis.blocks import Section


def render(title: str, sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("qarena.analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=format_cell, embedded=_embedded, kind=lambda block: type(block).__name__)
    environment.tests["numeric"] = pd.api.types.is_numeric_dtype
    return environment.get_template("report.html").render(title=title, sections=sections)


def format_cell(value: object) -> str:
    """
    >>> [format_cell(value) for value in (0.00123456, 1.5e-9, 40000, 12345.6, True, None)]
    ['0.001235', '1.5e-09', '40,000', '12,346', 'yes', '']
    """
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value) is True:
        return ""
    if isinstance(value, numbers.Integral):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 1e3 <= abs(float(value)) < 1e12 else f"{value:.4g}"
    return str(value)


def _embedded(path: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
