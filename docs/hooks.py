"""Lay the site out as the repository is, so that a relative link holds in both."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]
CONTENTS = (
    "README.md",
    "CHANGELOG.md",
    "CITATION.cff",
    "LICENSE",
    "config/*",
    "docs/**/*.md",
    "docs/site.css",
    "results/published/**/*.*",
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """The theme's files, and `CONTENTS` by their paths from the repository's root."""
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = sorted(path.relative_to(ROOT).as_posix() for pattern in CONTENTS for path in ROOT.glob(pattern))
    return Files(
        theme + [File(path, str(ROOT), config.site_dir, config.use_directory_urls) for path in paths]
    )
