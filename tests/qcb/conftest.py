import pytest

from qarena.qcb.catalogue import load_item
from qarena.qcb.verifier import Verifier


@pytest.fixture(scope="session")
def verifier():
    """The tests' answers are ours, so they run even where nothing can be confined."""
    with Verifier(allow_unconfined=True) as verifier:
        yield verifier


@pytest.fixture
def score(verifier):
    """Scores an answer. A part that is left out is the reference's."""

    def score(item_id, qasm=None, python=None):
        item = load_item(item_id)
        if qasm is not None and not qasm.lstrip().startswith("OPENQASM"):
            include = f'include "{item.include_name}";\n' if item.include else ""
            qasm = f'OPENQASM 3.0;\ninclude "stdgates.inc";\n{include}{qasm}'
        text = f"Here is my answer.\n```qasm\n{qasm or item.qasm}\n```\n"
        if python or item.python:
            text += f"```python\n{python or item.python}\n```\n"
        return verifier.verify(item, text)

    return score
