import multiprocessing
import os
import signal
import time
from contextlib import closing
from functools import partial

from drotheory.processes import Lost, Pool, caught


def test_a_death_fails_only_its_task_and_an_error_can_be_sent_back():
    tasks = [
        partial(os._exit, 3),
        os.getpid,
        partial(caught, int, "x"),
        partial(signal.raise_signal, signal.SIGINT),
        os.getpid,
    ]
    lost, first, error, interrupted, last = dict(Pool().run(tasks, 1)).values()
    assert isinstance(lost, Lost)
    assert "exited with status 3" in lost.cause
    assert isinstance(error, ValueError)
    assert interrupted is None
    assert first == last not in (lost.pid, os.getpid())


def test_leaving_early_ends_a_busy_worker():
    before = set(multiprocessing.active_children())
    with closing(Pool().run([partial(time.sleep, 600), int], 2)) as results:
        assert next(results) == (1, 0)
    assert set(multiprocessing.active_children()) <= before
