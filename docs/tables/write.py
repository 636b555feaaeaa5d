"""Write the manual's result tables from results/published/: `python docs/tables/write.py`.

A table follows a line `<!-- table NAME -->`, where NAME is the function that makes it.
"""

import re
import sys
from pathlib import Path

import circuits
import families
import fitted
import study
import suites
from cells import ROOT, markdown

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TABLES = vars(circuits) | vars(families) | vars(fitted) | vars(study) | vars(suites)


def with_tables(page: Path) -> str:
    """The page's text, with every table made anew."""
    return re.sub(
        r"(<!-- table (\w+) -->\n)(?:\|.*\n)*",
        lambda match: match[1] + markdown(TABLES[match[2]]()),
        page.read_text(encoding="utf-8"),
    )


if __name__ == "__main__":
    stale = [page for page in PAGES if with_tables(page) != page.read_text(encoding="utf-8")]
    if stale and "--check" in sys.argv:
        sys.exit(f"run python docs/tables/write.py for {', '.join(page.name for page in stale)}")
    for page in stale:
        page.write_text(with_tables(page), encoding="utf-8")
