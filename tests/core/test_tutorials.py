"""Each tutorial, followed from top to bottom in an empty folder."""

import re
import sys

import pytest
from pages import blocks
from pipeline import ROOT, call

pytestmark = pytest.mark.slow


def lines_not_in(output, shown):
    """A page may leave lines out, but keeps their order. Within a line, ... stands for any text."""
    printed = (" ".join(line.split()) for line in output.splitlines())
    patterns = [".*".join(map(re.escape, " ".join(line.split()).split("..."))) for line in shown.splitlines()]
    return [pattern for pattern in patterns if not any(re.fullmatch(pattern, line) for line in printed)]


@pytest.mark.parametrize("page", sorted((ROOT / "docs/tutorials").glob("*.md")), ids=lambda page: page.stem)
def test_a_tutorial_prints_what_it_shows(page, tmp_path):
    programs = {"sh": ("bash", "-ec"), "python": (sys.executable, "-c")}
    steps, output = blocks(page), ""
    assert steps[-1].language == "text"
    for block in steps:
        if block.file:
            (tmp_path / block.file).write_text(block.text)
        elif block.language == "text":
            assert lines_not_in(output, block.text) == [], output
        else:
            output = call(tmp_path, *programs[block.language], block.text, PYTHONPATH=str(ROOT / "src"))
