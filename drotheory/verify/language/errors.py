"""The error a faulty claim raises, and the signals that end one run of a body early.

The signals derive from BaseException so that an `except Exception` in a body cannot swallow them.
"""

from collections.abc import Callable
from typing import Any


class ClaimError(ValueError):
    """A claim raised an exception or is ill-formed. It has no verdict."""


class WrongReturn(TypeError):
    """A function returned the wrong thing, so none of its lines is in the traceback."""

    #: The function, if it is not the claim's body.
    function: Callable[..., Any] | None = None


class ExportError(ValueError):
    """A result cannot be written in the form that was asked for."""


class NoFormula(Exception):
    """A body has no one formula. It says at which line, on what, and what might help."""

    def __init__(self, reason: str, place: Any) -> None:
        super().__init__(f"{place}: {reason}")
        self.reason, self.place = reason, place


class Undefined(ZeroDivisionError, ValueError):
    """A division by zero, or a root or logarithm outside its domain, in an exact run."""


class Rejected(BaseException):
    """The case does not meet a premise."""


class Unmet(Rejected):
    """A `v.assume` is false. Within a `v.forall`, only this leaves out a point and not the case."""


class Undecided(BaseException):
    """The enclosures are too wide for the exact run to go on."""


class Unprovable(BaseException):
    """The body did something that symbols cannot follow. The message says what."""


class TooLong(BaseException):
    """The body computes too much to be run without floats."""


class Spent(BaseException):
    """The evaluations or the time allowed for this step are used up."""


class TooManyOutcomes(Undecided):
    """An exact sum is past its limit, so the case is left out. The message says by how much."""
