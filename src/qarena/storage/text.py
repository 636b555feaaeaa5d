"""Users' text files, however they were saved."""

import math
from pathlib import Path

from qarena.errors import InputError

MAX_BYTES = 256 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
"""By preference. Any bytes are Latin-1, so a remark in another alphabet stops no file."""


def read_text(path: str | Path, *, max_bytes: int = MAX_BYTES) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, without a byte-order mark and with Unix line ends."""
    from charset_normalizer import from_bytes

    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes:,} bytes")
    # The library's own ranking is for prose: it takes a minus sign in UTF-8 for three Western letters.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))
    if "\0" in text:
        raise InputError(f"{path}: is not a text file; save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")
