"""Passages of the user's documents that bear on a prompt, ranked by BM25."""

import logging
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from qarena.errors import InputError
from qarena.storage.text import read_text

PASSAGE_CHARACTERS = 1_200
MAX_BYTES = 64 * 2**20
SUFFIXES = (".txt", ".md", ".mdx", ".rst", ".tex", ".py", ".qasm", ".inc", "")
_SATURATION, _LENGTH_WEIGHT = 1.5, 0.75  # BM25's k1 and b

_logger = logging.getLogger(__name__)


class Library:
    def __init__(self, folder: str | Path) -> None:
        self._passages = [(name, passage) for name, text in _texts(Path(folder)) for passage in _split(text)]
        if not self._passages:
            raise InputError(
                f"{folder}: holds no text files ({', '.join(SUFFIXES[:-1])}); convert PDFs to text"
            )
        counts = [Counter(_words(passage)) for _, passage in self._passages]
        mean_length = sum(count.total() for count in counts) / len(counts) or 1
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for index, count in enumerate(counts):
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * count.total() / mean_length)
            for word, times in count.items():
                self._weights[word][index] = times / (times + damping)

    def search(self, query: str, count: int) -> list[tuple[str, str]]:
        """The file name and text of the best passages."""
        scores: dict[int, float] = defaultdict(float)
        for word in sorted(set(_words(query)) & self._weights.keys()):
            holders = self._weights[word]
            rarity = math.log(1 + (len(self._passages) - len(holders) + 0.5) / (len(holders) + 0.5))
            for index, weight in holders.items():
                scores[index] += rarity * weight
        return [self._passages[index] for index in sorted(scores, key=lambda index: -scores[index])[:count]]


def _texts(folder: Path) -> Iterator[tuple[str, str]]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of documents")
    paths = []
    for path in sorted(folder.rglob("*")):
        if not path.is_file() or any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        if path.suffix.lower() in SUFFIXES:
            paths.append(path)
        else:
            _logger.warning("%s: is not plain text, so it is left out", path)
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise InputError(f"{folder}: its documents are past the limit of {MAX_BYTES:,} bytes")
    for path in paths:
        try:
            yield path.relative_to(folder).as_posix(), read_text(path)
        except InputError as error:
            _logger.warning("%s; it is left out", error)


def _split(text: str) -> Iterator[str]:
    """Passages that end at a blank line where they can, or else at a line's end or a space."""
    start = 0
    while start < len(text):
        end = start + PASSAGE_CHARACTERS
        if end < len(text):
            breaks = (text.rfind(gap, start + PASSAGE_CHARACTERS // 3, end) for gap in ("\n\n", "\n", " "))
            end = next((place for place in breaks if place > 0), end)
        if passage := text[start:end].strip():
            yield passage
        start = end


def _words(text: str) -> list[str]:
    # Text from PDFs has ligatures, and text from macOS has accents as separate characters.
    return re.findall(r"[^\W\d_]{2,}", unicodedata.normalize("NFKC", text).lower())
