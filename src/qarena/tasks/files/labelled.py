"""A classifier's data, from a table with one column of labels."""

from collections import Counter
from pathlib import Path

import numpy as np

from qarena.errors import InputError
from qarena.storage.numbers import check_magnitude, to_number
from qarena.storage.sheets import Row, Sheet, column_name, counts_rows, is_index_name, read_rows, sheet_of
from qarena.tasks.problem import MAX_MIXED_QUBITS
from qarena.tasks.vqc import ClassifierProblem, Points

HELD_OUT = 0.25
MAX_POINTS = 10_000
_OTHER_KIND = "if the file is not a classifier's table, give its `kind`"


def read_classifier(path: str | Path, label: str | None, rng: np.random.Generator) -> ClassifierProblem:
    """One qubit for each feature. A seeded quarter of each class is held out.

    Features are scaled to the unit interval by the training points' range, unless they all lie in it already.
    """
    sheet = _read(path)
    named = [name for name in ("label", "class", "target") if name in sheet.columns]
    columns = [name for name in sheet.columns if not is_index_name(name)] or sheet.columns
    label = column_name(label) if label else named[0] if named else columns[-1]
    labels = _signs(sheet, label)
    names = [name for name in columns if name != label]
    if not 1 <= len(names) <= MAX_MIXED_QUBITS:
        raise InputError(
            f"has {len(names)} features; each takes a qubit, and the limit is 1 to {MAX_MIXED_QUBITS}"
        )
    features = np.column_stack([sheet.numbers(name) for name in names])
    check_magnitude("a feature", abs(features).max())

    held_out = np.zeros(len(labels), dtype=bool)
    for sign in (-1, 1):
        members = rng.permutation(np.flatnonzero(labels == sign))
        held_out[members[: max(1, round(HELD_OUT * len(members)))]] = True
    if features.min() < 0 or features.max() > 1:
        low, span = features[~held_out].min(axis=0), np.ptp(features[~held_out], axis=0)
        features = np.clip((features - low) / np.where(span > 0, span, 1), 0, 1)
    train, test = (Points(features[part], labels[part]) for part in (~held_out, held_out))
    return ClassifierProblem(train, test, len(names))


def _read(path: str | Path) -> Sheet:
    rows, delimiter = read_rows(path)
    if not 4 <= len(rows) <= MAX_POINTS + 10:
        raise InputError(f"has {len(rows):,} rows, and a classifier takes 4 to {MAX_POINTS:,}; {_OTHER_KIND}")
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    # The data starts at the first full row with a number in it. Its header, if any, is the row above.
    numeric = [len(cells) >= width and any(to_number(c) is not None for c in cells) for _, cells in rows]
    start = numeric.index(True) if any(numeric) else 1
    start += _numbers_the_columns(rows[start].cells, rows[start + 1 :])
    names = [column_name(cell) for cell in rows[start - 1].cells] if start else []
    if len(names) < width:
        has_index = width > 2 and counts_rows([cells[0] for _, cells in rows[start:]])
        if has_index and len(names) == width - 1:  # R and pandas print no name over the index
            names = ["", *names]
        else:
            names = ["" if has_index else "1", *(str(number + 1) for number in range(1, width))]
    return sheet_of(path, names, rows[start:], delimiter)


def _numbers_the_columns(cells: list[str], below: list[Row]) -> bool:
    """Whether this is the header 0, 1, ... that pandas gives to columns with no name, and no point."""
    names = [cell for cell in cells if not is_index_name(column_name(cell))]
    counted = [str(number) for number in range(len(names))]
    if len(names) < 2 or names[:-1] != counted[:-1]:
        return False
    is_no_class = all(row.cells[-1].casefold() != cells[-1].casefold() for row in below)
    is_no_point = names == counted and len(names) > 2 and not any(row.cells[0].isdecimal() for row in below)
    return names != cells or is_no_class or is_no_point


def _signs(sheet: Sheet, column: str) -> np.ndarray:
    """-1 for the class that sorts first, and +1 for the other."""
    texts = [text.casefold() for text in sheet.texts(column)]
    values: list = sheet.numbers(column) if all(to_number(text) is not None for text in texts) else texts
    counts = Counter(values)
    if len(counts) != 2 or min(counts.values()) < 2:
        found = ", ".join(f"{value!r} ({count} times)" for value, count in counts.most_common(4))
        raise InputError(
            f"column {column} must hold two classes, with two or more points each, and has {len(counts)}: "
            f"{found}; name the column of labels with `label`; {_OTHER_KIND}"
        )
    first = min(counts)
    return np.array([-1 if value == first else 1 for value in values])
