"""Users' text files, however they were saved."""

import codecs
from pathlib import Path

from qarena.errors import InputError

MAX_BYTES = 256 * 2**20


def read_text(path: str | Path, *, max_bytes: int = MAX_BYTES) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, without a byte-order mark and with Unix line ends."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes:,} bytes")
    text = _decode(data)
    if "\0" in text:
        raise InputError(f"{path}: is not a text file; save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
