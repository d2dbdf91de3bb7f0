"""A script that re-checks a witness without drotheory."""

import ast
import math
import textwrap
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from drotheory.verify.export import stand_ins
from drotheory.verify.export.latex import MARK
from drotheory.verify.export.rehearsal import rehearse
from drotheory.verify.export.stand_ins import PENDING, call
from drotheory.verify.export.transcript import Transcript
from drotheory.verify.kernel.reader.orders import free_of_order
from drotheory.verify.language.claim import Changed, Claim
from drotheory.verify.language.domains.discrete import Drawn
from drotheory.verify.language.domains.interpolant import Interpolant
from drotheory.verify.language.domains.space import Dependent
from drotheory.verify.language.domains.tables import Table
from drotheory.verify.language.errors import ExportError
from drotheory.verify.language.laws import Kind
from drotheory.verify.language.results import Arithmetic, Case

WIDTH = 100
_SAMPLES: dict[Kind, str] = {
    ("iid", "atoms"): "iid", ("iid", "sign"): "signs", ("subsets",): "subsets",
}  # fmt: skip


def witness_script(claim: Claim, case: Case) -> str:
    try:
        _check_exportable(claim, case)
        try:
            return _rehearsed(claim, case, plain=True)
        except ExportError:  # a root, a huge power or a tie in `max` needs intervals
            return _rehearsed(claim, case, plain=False)
    except ExportError as error:
        raise ExportError(f"no script can re-check {claim.id}: {error}.") from None


def _check_exportable(claim: Claim, case: Case) -> None:
    if case.samples is not None:
        raise ExportError("it was refuted by sampling, so its witness has no exact sides")
    if case.arithmetic is Arithmetic.NUMERICAL:
        why = "it has a tolerance" if claim.tolerance else "it has no exact meaning"
        raise ExportError(f"{why}, so it runs on floats and has no exact sides")
    if any(isinstance(x, Interpolant | Table) for x in case.values.values()):
        raise ExportError("its witness holds a function. Re-check it with v.recertify")
    if isinstance(claim.body.function, Changed):
        raise ExportError("`varied` changed its relation. Write the changed claim as a function")


def _rehearsed(claim: Claim, case: Case, *, plain: bool) -> str:
    reserved = ("main", *claim.variables, *claim.computed)
    transcript = Transcript(claim.place.file, reserved, plain=plain)
    main, unchecked = _main(claim, case, transcript)
    own = [*transcript.statements, main]
    for kind in free_of_order(claim) & _SAMPLES.keys():
        name = PENDING + _SAMPLES[kind]
        for statement in own:
            _rename(statement, {name: f"{name}_by_counts"})
    parts = _linked(own)
    imports = [s for s in (*parts, *own) if _is_import(s)]
    sections = [
        f"{_docstring(claim, unchecked)}\n\n{_imports(imports)}",
        "# The claim as it was written, but with Fractions wherever Python would round.\n"
        + _code(transcript.statements),
        "# The witness, its domain, and the claim there.\n" + _wrapped(ast.unparse(main)),
        "# The rest is the same for every claim.\n" + _code(parts),
        'if __name__ == "__main__":\n    main()\n',
    ]
    # Constants are computed as the script loads, so they must follow what they call.
    if any(isinstance(s, ast.Assign) and _calls_parts(s) for s in transcript.statements):
        sections.insert(1, sections.pop(3).replace("The rest is", "This part is", 1))
    script = "\n\n\n".join(sections)
    rehearse(script, case, [s for s in own if not _is_import(s)])
    return script


def _main(claim: Claim, case: Case, transcript: Transcript) -> tuple[ast.stmt, list[str]]:
    """The function that states the witness, and the variables whose domain it cannot test."""

    def given(name: str, function: Dependent) -> ast.expr:
        is_read_again = function is not claim.body and isinstance(case.values.get(name), np.ndarray)
        return ast.parse(name + ".copy()" * is_read_again, mode="eval").body

    def applied(name: str, function: Dependent) -> ast.expr:
        arguments = [ast.keyword(n, given(n, function)) for n in function.names]
        return ast.Call(transcript.name(name, function.function), [], arguments)

    def assign(name: str, value: ast.expr) -> ast.stmt:
        return ast.Assign([ast.Name(name, ast.Store())], value, lineno=0)

    name = getattr(claim.body.function, "__name__", "")
    claimed = applied(name if name.isidentifier() else "claim", claim.body)
    space = claim.space()
    floats = space.fit(case.values)
    drawn = [n for n in claim.variables if isinstance(space.domain(n, floats), Drawn)]
    body = [
        assign(n, transcript.literal(_unrounded(x) if n in drawn else x))
        for n, x in case.values.items()
    ]
    for n, domain in claim.variables.items():
        if n not in drawn:
            if isinstance(domain, Dependent):
                test = applied(f"domain_of_{n}", domain)
            else:
                test = _domain(domain, transcript)
            holds = ast.Call(test, [ast.Name(n)], [])
            body.append(ast.Expr(call("assume", holds, ast.Constant(f"the domain of {n}"))))
    body += [assign(n, applied(f"derive_{n}", f)) for n, f in claim.computed.items()]
    main: Any = ast.parse("def main(): ...").body[0]
    main.body = [*body, ast.Expr(call("report", claimed))]
    return main, drawn


def _unrounded(drawn: Any) -> Any:
    """A strategy's floats mean themselves, not the simple fractions near them."""
    if isinstance(drawn, float | np.floating) and math.isfinite(drawn):
        return Fraction(float(drawn))
    if isinstance(drawn, np.ndarray):
        return np.frompyfunc(_unrounded, 1, 1)(drawn)
    if type(drawn) is dict:
        return {key: _unrounded(x) for key, x in drawn.items()}
    return type(drawn)(map(_unrounded, drawn)) if type(drawn) in (list, tuple) else drawn


def _domain(domain: Any, transcript: Transcript) -> ast.expr:
    function, arguments = domain.declaration() or (None, ())
    if (name := stand_ins.stand_in(function)) is None:
        raise ExportError(f"a script cannot test membership of {domain!r}")
    return call(name, *map(transcript.literal, arguments))


def _linked(own: list[ast.stmt]) -> list[ast.stmt]:
    """The stand-ins that this code uses, each under a name that the code has left free."""
    used = {name for statement in own for name in _names(statement)}
    parts = stand_ins.parts(name[1:] for name in used if name.startswith(PENDING))
    shared = {ast.dump(s) for s in own if _is_import(s)}
    names = {}
    for name, statement in parts.items():
        names[name] = name
        while names[name] in used and ast.dump(statement) not in shared:
            names[name] += "_"
    for statement in parts.values():
        _rename(statement, names)
    pending = {name: names.get(name[1:], name[1:]) for name in used if name.startswith(PENDING)}
    for statement in own:
        _rename(statement, pending)
    return list(parts.values())


def _names(statement: ast.stmt) -> set[str]:
    found = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name) | ast.arg(arg=name) | ast.FunctionDef(name=name):
                found.add(name)
            case ast.alias():
                found.add(node.asname or node.name)
    return found


def _rename(statement: ast.stmt, names: dict[str, str]) -> None:
    for node in ast.walk(statement):
        match node:
            case ast.Name():
                node.id = names.get(node.id, node.id)
            case ast.FunctionDef() | ast.ClassDef() if node is statement:
                node.name = names.get(node.name, node.name)
            case ast.alias() if names.get(old := node.asname or node.name, old) != old:
                node.asname = names[old]


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _calls_parts(statement: ast.stmt) -> bool:
    return len(_names(statement) - {"Fraction", "np", "math"}) > 1  # its own name is one


def _imports(statements: list[ast.stmt]) -> str:
    lines = set(map(ast.unparse, statements))
    return "\n".join(sorted(lines, key=lambda line: (line.startswith("from"), line)))


def _code(statements: list[ast.stmt]) -> str:
    return "\n\n\n".join(ast.unparse(s) for s in statements if not _is_import(s))


def _wrapped(code: str) -> str:
    """Long arrays on several lines."""

    def wrap(line: str) -> str:
        if len(line) <= WIDTH or "'" in line or '"' in line:
            return line
        # A line may break only between entries, and there it is always inside brackets.
        entries = line.replace(" ", "\1").replace("),\1", "), ").replace("],\1", "], ")
        options: Any = {"break_long_words": False, "break_on_hyphens": False}
        return textwrap.fill(entries, WIDTH, subsequent_indent=" " * 8, **options).replace(
            "\1", " "
        )

    return "\n".join(map(wrap, code.split("\n")))


def _docstring(claim: Claim, unchecked: list[str]) -> str:
    paragraphs = [
        MARK,
        f"It refutes {claim.id}, from {Path(claim.place.file).name}. This script exits with 0 "
        "if the witness lies in the domain, meets the premises and breaks the claim; else with 1.",
        *(f"The domain of {n} is a Hypothesis strategy, and is not tested." for n in unchecked),
    ]
    text = "\n\n".join(textwrap.fill(paragraph, WIDTH - 4) for paragraph in paragraphs)
    return ast.unparse(ast.Module([ast.Expr(ast.Constant(text + "\n"))], []))
