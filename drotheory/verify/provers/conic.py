"""Calling Clarabel."""

from typing import Any


def solved(*problem: Any) -> Any:
    """Its solution, or None if it broke down."""
    import clarabel

    try:
        return clarabel.DefaultSolver(*problem).solve()
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # how Rust reports a failed factorisation
            raise
        return None
