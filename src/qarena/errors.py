"""Errors that reach the user as one message, without a traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

__all__ = ["InputError", "QarenaError"]


class QarenaError(Exception):
    """A failure whose message says what went wrong and how to mend it."""


class InputError(QarenaError, ValueError):
    """A file, setting or argument that cannot be used."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is none of `choices`, with the nearest of them.

    >>> print(unknown("agent", "pp0", ["dqn", "ppo"]))
    unknown agent 'pp0'; the nearest is 'ppo' (choices: dqn, ppo)
    """
    choices = list(choices)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0)
    hint = f"; the nearest is {nearest[0]!r} (choices: {', '.join(choices)})" if nearest else ""
    return InputError(f"unknown {kind} {name!r}{hint}")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Start the message of any `InputError` in the block with `place`, unless it does already."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(place)):
            raise
        raise InputError(f"{place}: {error}") from None
