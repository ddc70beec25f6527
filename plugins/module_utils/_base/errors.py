"""The one exception family. Its messages are written for the operator and never hold a secret."""

from __future__ import annotations

import traceback


class UnstickError(Exception):
    """A failure that the module edge turns into a message, with no traceback."""


class InputError(UnstickError):
    """An option, dump or manifest cannot be used."""


class Refusal(UnstickError):
    """A guard said no. The message says why, and what would release it."""


class Conflict(Refusal):
    """Someone else changed the object since it was read."""


class WaitTimeout(UnstickError):
    """A state that was waited for did not come."""


def describe_error(error: Exception) -> str:
    if isinstance(error, UnstickError):
        return str(error)
    # The text of a foreign exception may quote cluster data, so only its type and place are told.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{frame.filename.rpartition('/')[2]}, line {frame.lineno}"
    return f"internal error, please report it: {type(error).__name__} in {place}"
