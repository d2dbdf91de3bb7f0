import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.usefixtures("no_plot")


def workers_of(pid):
    return [p for p in psutil.Process(pid).children() if "spawn_main" in " ".join(p.cmdline())]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def endless(out, flags):
    # A shell's background jobs inherit a deaf ear to Ctrl-C.
    main = "import signal as s, drotheory.cli as c; s.signal(2, s.default_int_handler); c.main()"
    flags = list(flags)
    flags[flags.index("--seeds") + 1] = "30"
    command = [sys.executable, "-c", main, "sweep", *flags, "--device", "cpu", "--jobs", "2"]
    with subprocess.Popen([*command, "--out", out]) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_killed_sweep_leaves_no_workers_and_resumes_to_the_same_bits(
    sweep, unbroken, contents, until, frozen_in_mid_run, tmp_path
):
    flags, expected = unbroken
    with endless(tmp_path, flags) as process:
        workers = until(lambda: len(found := workers_of(process.pid)) == 2 and found)
        until(lambda: frozen_in_mid_run(workers[0]))
        try:
            assert "another process" in sweep(tmp_path, *flags).stderr
        finally:
            workers[0].resume()  # first, so that init is not handed a stopped orphan
            process.kill()
    until(lambda: all(map(is_gone, workers)))
    assert sweep(tmp_path, *flags, "--together", 2).exit_code == 0
    found = contents(tmp_path)
    assert [name for name in expected if "runs" in name and found[name] != expected[name]] == []


def test_a_dead_worker_fails_only_its_own_run_and_ctrl_c_ends_the_rest(
    unbroken, summary, until, frozen_in_mid_run, tmp_path
):
    def runs(status):
        every = summary(tmp_path)["runs"] if (tmp_path / "summary.json").exists() else []
        return [run for run in every if run["status"] == status]

    with endless(tmp_path, unbroken[0]) as process:
        victim, *_ = until(lambda: workers_of(process.pid))
        lost = until(lambda: frozen_in_mid_run(victim))
        victim.kill()
        until(lambda: runs("failed"))
        before = len(runs("finished"))
        until(lambda: len(runs("finished")) > before)
        workers = workers_of(process.pid)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert all(map(is_gone, workers))
    (failed,) = runs("failed")
    assert (tmp_path / failed["folder"], "process died" in failed["error"]) == (lost, True)
