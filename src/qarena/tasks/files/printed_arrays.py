"""Arrays as NumPy and Qiskit print them: in brackets, padded, and wrapped over lines."""

import re
from pathlib import Path

from qarena.errors import InputError
from qarena.storage.sheets import Row
from qarena.storage.text import read_text

_PRINTED = re.compile(
    r"\s*+(?P<call>[\w.]+\()?(?P<array>\[.*\])(,\s*(dims|dtype|shape)=.*|\))?\s*", re.DOTALL
)
_REAL = r"[\d.]++(?:e[+-]\d+)?"
_PADDED_COMPLEX = re.compile(rf"[+-]?{_REAL}(?P<padding> *)[+-]{_REAL}j")
_LEAST_WRAPPED_LINE = 45


def printed_rows(path: str | Path) -> list[Row] | None:
    """The rows of a matrix, or the one of a vector. None for any other layout."""
    text = "" if Path(path).suffix.lower() == ".parquet" else read_text(path)
    if (printed := _PRINTED.fullmatch(text)) is None:
        return None
    if "..." in text:
        raise InputError(f"{path}: was shortened with '...' when it was printed; save it with numpy.save")
    array = re.sub(r"np\.\w+\(|[()]", "", printed["array"]) if "np." in printed["array"] else printed["array"]
    # [0.6 -0.8j] is two numbers. NumPy gives each number both parts, and the longest no padding.
    paddings = [number["padding"] for number in _PADDED_COMPLEX.finditer(array)]
    if "" in paddings and not re.search(r"\d", _PADDED_COMPLEX.sub("", array)):
        array = _PADDED_COMPLEX.sub(lambda number: number[0].replace(" ", ""), array)
    is_wrapped = all(
        len(line) >= _LEAST_WRAPPED_LINE or line.endswith(",") for line in array.split("\n")[:-1]
    )
    if ";" in array or re.search(r"\d,\d|\s[+-]\s", array) or (array.count("[") == 1 and not is_wrapped):
        return None
    rows, line, start = [], text.count("\n", 0, printed.start("array")) + 1, 0
    for inner in re.finditer(r"\[([^\[\]]*)\]", array):
        if stray := array[start : inner.start()].strip("[], \t\n"):
            raise InputError(f"{path}, line {line}: {stray[:60]!r} stands outside the brackets of a row")
        line, start = line + array.count("\n", start, inner.start()), inner.end()
        rows.append(Row(line, inner[1].replace(",", " ").split()))
        line += inner[0].count("\n")
    return rows
