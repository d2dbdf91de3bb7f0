"""The public interface of the drotheory on the path, as JSON. `record.py` stores a release's."""

import importlib
import inspect
import json

PACKAGES = (
    *("", ".bounds", ".claims", ".complexity", ".estimators", ".files.losses", ".heavytails"),
    *(".plots", ".train", ".train.data", ".train.models", ".verify", ".weights"),
)
#: The first release's manual imported these from their modules.
DOCUMENTED = (
    "drotheory.train.loop.train",
    "drotheory.train.run.Run",
    "drotheory.train.settings.Settings",
    "drotheory.train.sweep.plan.step_factor",
    "drotheory.train.together.train_together",
)


def resolve(path):
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def exported():
    packages = (importlib.import_module(f"drotheory{name}") for name in PACKAGES)
    return [f"{package.__name__}.{name}" for package in packages for name in package.__all__]


def parameters(thing):
    """Such as "x, axis=, *, rho=": the names, with = after those that have a default."""
    try:
        signature = inspect.signature(thing)
    except (TypeError, ValueError):
        return None
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    found = []
    for p in signature.parameters.values():
        if p.kind == p.KEYWORD_ONLY and not any(name[0] == "*" for name in found):
            found.append("*")
        found.append(marks.get(p.kind, "") + p.name + "=" * (p.default is not p.empty))
    return ", ".join(found)


def describe(paths):
    found = {}
    for path in paths:
        found[path] = parameters(thing := resolve(path))
        for base in reversed(thing.__mro__) if inspect.isclass(thing) else ():
            if base.__module__.startswith("drotheory"):
                names = [n for n in (*vars(base), *inspect.get_annotations(base)) if n[0] != "_"]
                found |= {f"{path}.{n}": parameters(getattr(thing, n, None)) for n in names}
    return found


def flags():
    from typer.main import get_command

    from drotheory.cli import app

    return {
        name: sorted(o for p in command.params for o in p.opts + p.secondary_opts if o[0] == "-")
        for name, command in get_command(app).commands.items()
    }


def dumps():
    names = sorted({*exported(), *DOCUMENTED})
    return json.dumps({"names": names, "calls": describe(names), "flags": flags()}, indent=1)
