"""Every call that a release took is still taken."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).parent
#: Deliberate breaks: a parameter as it was, and as it is. CHANGELOG.md has each upgrade step.
BREAKS = {
    "drotheory.bounds.any_class": {"loss_range=": "loss_range"},
    "drotheory.bounds.finite_class": {"loss_range=": "loss_range"},
}
REMOVED = {"drotheory.verify.Claim.read_by"}
interface = SimpleNamespace(**runpy.run_path(str(HERE / "interface.py")))


@pytest.fixture(params=["0.1.0", "d56826d"])
def release(request):
    return json.loads((HERE / request.param / "interface.json").read_text())


def upgraded(path, parameters):
    if path not in BREAKS:
        return parameters
    return ", ".join(BREAKS[path].get(name, name) for name in parameters.split(", "))


def split(parameters):
    """Those that may be passed by position, in order, and all of them."""
    every = [name for name in parameters.split(", ") if name]
    stop = next((i for i, name in enumerate(every) if name[0] == "*"), len(every))
    return [name.rstrip("=") for name in every[:stop]], set(every) - {"*"}


def takes_every_call(new, old):
    if new is None or old is None:
        return old is None
    (new_order, new_all), (old_order, old_all) = split(new), split(old)
    is_kept = all(name in new_all or f"{name}=" in new_all for name in old_all)
    needs_more = any(name[0] != "*" and name[-1] != "=" for name in new_all - old_all)
    return new_order[: len(old_order)] == old_order and is_kept and not needs_more


@pytest.mark.parametrize("new", ["a, b=, *, c=", "a=, b=, d=, c=, *, e=", "a, b=, *, c=, **more"])
def test_these_changes_break_nothing(new):
    assert takes_every_call(new, "a, b=, *, c=")


@pytest.mark.parametrize(
    "new", ["a, b, *, c=", "a, d=, b=, *, c=", "a, *, b=, c=", "a, b=", "a, b=, *, c=, d", None]
)
def test_these_changes_break_a_call(new):
    assert not takes_every_call(new, "a, b=, *, c=")


def test_names_members_and_parameters(torch, release):
    assert set(release["names"]) <= {*interface.exported(), *interface.DOCUMENTED}
    now = interface.describe(release["names"])
    broken = {
        path: f"({old}) became ({now.get(path, 'removed')})"
        for path, old in release["calls"].items()
        if path not in REMOVED
        and (path not in now or not takes_every_call(now[path], upgraded(path, old)))
    }
    assert not broken


def test_commands_and_flags(release):
    now = interface.flags()
    lost = {name: set(old) - set(now[name]) for name, old in release["flags"].items()}
    assert not any(lost.values()), lost
