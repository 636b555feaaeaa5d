"""Finding the QASM and the Python in a reply, and writing a reply."""

import ast
import itertools
import re
import textwrap
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from qarena.qcb.scores import Failure

MAX_PYTHON_CHARACTERS = 200_000
MAX_BLOCKS = 100
ENTRY = "run_and_analyze"

_FENCE = re.compile(r"(?P<lead>[^`]*?)(?P<mark>```|~~~)[`~]*+[ \t]*(?P<label>[\w.+#{}-]*+)(?P<rest>[^`]*)")
_DECLARATION = re.compile(r"(?:^|;)[ \t]*(?:qubit[ \t]*\[|qubit[ \t]+\w+[ \t]*[;\[]|qreg\s)", re.MULTILINE)
_HEADER = re.compile(r"^[ \t]*(?:OPENQASM[ \t]+\d|include[ \t]*[\"'])", re.MULTILINE | re.IGNORECASE)
_VERSION = re.compile(r"^OPENQASM \d", re.MULTILINE)
_PYTHON_START = re.compile(r"^(?:import \w|from [\w.]+ import |def \w+\(.*:[ \t]*(?:#.*)?$)", re.MULTILINE)
_DEFINES_ENTRY = re.compile(rf"^[ \t]*(?:def[ \t]+{ENTRY}\b|{ENTRY}[ \t]*=)", re.MULTILINE)


class Answer(NamedTuple):
    qasm: str | None
    python: str | None


def write(qasm: str, python: str | None) -> str:
    return f"```qasm\n{qasm}```\n" + (f"\n```python\n{python}```\n" if python else "")


def read(text: str) -> Answer:
    """The last whole program of each language, so that a corrected version wins over a draft."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").rpartition("</think>")[2]
    blocks = list(deque(_blocks(text), MAX_BLOCKS)) or _unfenced(text)
    python = [code for label, code in blocks if "qasm" not in label and _is_python(label, code)]
    others = [(label, code) for label, code in blocks if code not in python]
    qasm = (
        [code for _, code in others if _DECLARATION.search(code) and _HEADER.search(code)]
        or [code for _, code in others if _DECLARATION.search(code)]
        or [code for label, code in others if "qasm" in label or _HEADER.search(code)]
    )
    main = [code for code in python if _DEFINES_ENTRY.search(code)]
    helpers = [_definitions(code) for code in python if code not in main]
    return Answer(qasm[-1] if qasm else None, "".join([*helpers, main[-1]]) if main else None)


def python_fault(code: str | None) -> Failure | None:
    """Why `code` does not compile, if it does not. Nothing is run."""
    if code is None:
        advice = f"add a ```python block that defines {ENTRY}(circuit, aer_sim)"
        return Failure("no_python", f"no Python found; {advice}")
    try:
        compile(_tree(code), "<answer>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return Failure("python_syntax", f"Python line {error.lineno}: {error.msg}")
    except (ValueError, RecursionError, MemoryError) as error:
        return Failure("python_syntax", f"the Python cannot be read: {error}")
    return None


def _tree(code: str) -> ast.Module:
    if len(code) > MAX_PYTHON_CHARACTERS:
        raise ValueError(f"it is past the limit of {MAX_PYTHON_CHARACTERS:,} characters")
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(code)


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each fenced block's label and code. A closing fence may be missing, or follow code on its line."""
    mark, label = None, ""
    lines: list[str] = []
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line) if ("```" in line or "~~~" in line) and len(line) < 1000 else None
        is_prose = fence and fence["lead"].strip() and fence["rest"].strip()
        if fence is None or is_prose or mark not in (None, fence["mark"]):
            lines.append(line)
            continue
        if mark:
            yield label, _dedented([*lines, fence["lead"]])
        mark = fence["mark"] if fence["label"] or not mark else None
        label, lines = fence["label"].lower(), []
    if mark and any(lines):
        yield label, _dedented(lines)


def _dedented(lines: list[str]) -> str:
    code = "\n".join(lines).rstrip() + "\n"
    return textwrap.dedent(code) if code.lstrip("\n")[:1] in (" ", "\t") else code


def _unfenced(text: str) -> list[tuple[str, str]]:
    starts = [found.start() for pattern in (_VERSION, _PYTHON_START) if (found := pattern.search(text))]
    return [("", text[start:end]) for start, end in itertools.pairwise([*sorted({0, *starts}), None])]


def _is_python(label: str, code: str) -> bool:
    if _DEFINES_ENTRY.search(code):
        return True
    return not _HEADER.match(code.lstrip()) and (label.startswith("py") or bool(_PYTHON_START.search(code)))


def _definitions(code: str) -> str:
    """A side block's imports, functions and constants, without any example of use."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return "".join(f"{ast.unparse(node)}\n" for node in _tree(code).body if _defines(node))
    return ""


def _defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return not any(isinstance(part, ast.Call | ast.Name) for part in ast.walk(node.value))
    return isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)
