"""The code blocks of Markdown pages."""

import re
from typing import NamedTuple

from pipeline import ROOT

PAGES = [
    *(ROOT / name for name in ("README.md", "CHANGELOG.md", "config/README.md")),
    *sorted((ROOT / "docs").rglob("*.md")),
]


class Block(NamedTuple):
    language: str
    text: str

    @property
    def file(self):
        """The name to save it under, where its first line gives one."""
        named = re.match(r"# (\w+\.(?:py|yaml))\n", self.text)
        return named and named[1]


def blocks(page):
    found = re.findall(r"^(`{3,})(\w*)\n(.*?)^\1$", page.read_text(), re.DOTALL | re.MULTILINE)
    return [Block(language, text) for _, language, text in found]
