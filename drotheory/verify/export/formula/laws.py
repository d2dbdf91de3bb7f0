"""Which terms are those of a variable of `v.laws`, so that its draws can be shown as values."""

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.terms import VECTOR, Term


def parts(law: str) -> dict[str, Term]:
    arrays = {name: build.variable(f"{law}.{name}", VECTOR) for name in ("atoms", "masses")}
    return {"size": build.variable(f"{law}.size", is_whole=True), **arrays}


def _owner(t: Term, attribute: str) -> str | None:
    law, _, last = t.name.rpartition(".") if t.op == "variable" else ("", "", "")
    return law if last == attribute else None


def with_atoms(t: Term) -> str | None:
    """The name of the law whose atoms these are."""
    return _owner(t, "atoms")


def drawn_from(over: Term) -> str | None:
    """The name of the law that this is, or is that of a sample from."""
    if over.op == "iid":
        return drawn_from(over.args[0])
    if over.op != "weighted" or not (law := _owner(over.args[0], "size")):
        return None
    masses = parts(law)["masses"]
    spelled_out = build.binder("array", build.below(over.args[0]), lambda i: build.entry(masses, i))
    return law if over.args[1] in (masses, spelled_out) else None


def with_table(t: Term) -> str | None:
    """The name of the variable of `v.functions` whose values these are."""
    return _owner(t, "table")
