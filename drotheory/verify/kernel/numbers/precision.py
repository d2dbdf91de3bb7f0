"""Arb's working precision, which is one number for the whole process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_turn = threading.RLock()
#: A thread can be interrupted at its deadline only between two waits.
WAIT = 0.05


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Threads take turns, so that none computes at another's precision, or leaves that behind."""
    while not _turn.acquire(timeout=WAIT):
        pass
    try:
        with ctx.workprec(bits):
            yield
    finally:
        _turn.release()
