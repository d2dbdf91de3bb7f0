"""A claim: a body, the domains of its variables, and what its author expects of it."""

import ast
import difflib
import inspect
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from hypothesis.strategies import SearchStrategy

from drotheory.verify.deadline import run_until
from drotheory.verify.language import blame
from drotheory.verify.language.constants import held_floats
from drotheory.verify.language.domains.base import Domain, Empty, EmptyDomain
from drotheory.verify.language.domains.space import Dependent, Read, Space, as_domain, parameters
from drotheory.verify.language.errors import ClaimError, Rejected, WrongReturn
from drotheory.verify.language.notation import assignments
from drotheory.verify.language.relations import Comparison, comparisons, is_sampled, stated

OPTIONS = ("expect", "repair", "tolerance", "budget")
EXPECTATIONS = ("holds", "proved", "refuted")
DOMAINS = "v.integers, v.reals, v.vectors, v.matrices, v.choices or a Hypothesis strategy"

# pytest then ends the traceback of a wrong declaration at the user's line.
__tracebackhide__ = True


@dataclass(frozen=True)
class Derived:
    function: Callable[..., Any]


def derived(function: Callable[..., Any]) -> Derived:
    """A variable that is computed from the others, for the body alone."""
    return Derived(function)


class Changed:
    """A body with `change` applied to what it returns."""

    def __init__(self, body: Callable[..., Any], change: Callable[[Any], Any]) -> None:
        self.__wrapped__ = self._body = body
        self.change = change

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.change(self._body(*arguments, **named))

    def with_body(self, make: Read) -> "Changed":
        return Changed(make(self._body), self.change)


class DependentDomain(Dependent):
    """A function of earlier variables that gives a domain."""

    def __call__(self, values: Mapping[str, Any], read: Read | None = None) -> Any:
        try:
            domain = super().__call__(values, read)
            if not isinstance(domain, Domain | SearchStrategy):
                wrong = WrongReturn(f"{domain!r} is not a domain: return {DOMAINS}")
                wrong.function = self.function
                raise wrong
            if type(domain) is Empty:
                raise EmptyDomain(domain.reason, self.function)
        except EmptyDomain:
            raise
        except Exception as error:
            error.add_note(f"in a domain, at {assignments({n: values[n] for n in self.names})}")
            raise
        return domain


@dataclass(frozen=True, eq=False)
class Claim:
    """What `@claim` makes of a function. Calling it calls the function."""

    id: str
    doc: str
    body: Dependent
    variables: Mapping[str, Domain | Dependent]
    computed: Mapping[str, Dependent] = field(default_factory=dict)
    expect: str = "holds"
    repair: str | None = None
    tolerance: float | Dependent | None = None
    budget: int = 40_000
    #: Whether a run also gives the steps and invariants. Only a search for tight cases drops them.
    tests_steps: bool = True
    #: The module that made this claim, as against one that only imports it.
    module: str | None = field(default_factory=blame.running_module, init=False)
    #: Its card in a notebook shows its formula, so `export`, which prints that, supplies it.
    _repr_html_: ClassVar[Callable[["Claim"], str]]

    def __post_init__(self) -> None:
        if self.expect not in EXPECTATIONS:
            raise ClaimError(f"expect must be one of {EXPECTATIONS}, not {self.expect!r}")
        if not (isinstance(self.budget, int) and self.budget > 0):
            raise ClaimError(f"budget must be a positive whole number, not {self.budget!r}")
        if not (self.tolerance is None or callable(self.tolerance) or _is_size(self.tolerance)):
            raise ClaimError(f"tolerance must be a number, 0 or more, not {self.tolerance!r}")

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.body.function(*arguments, **named)

    def __repr__(self) -> str:
        return f"<claim {self.id}>"

    @property
    def place(self) -> blame.Place:
        return blame.defined_at(self.body.function)

    @property
    def statement(self) -> str:
        """The first paragraph of the body's docstring."""
        return " ".join(self.doc.split("\n\n")[0].split())

    @property
    def domain(self) -> dict[str, str]:
        """Each variable's domain, as it was declared."""
        return {
            name: _source(d.function) if isinstance(d, Dependent) else repr(d)
            for name, d in self.variables.items()
        }

    @property
    def constants(self) -> dict[str, str]:
        """The floats that its functions take from outside, in full."""
        return held_floats(self.parts)

    def varied(self, change: Callable[[Any], Any] | None = None, /, **domains: Any) -> "Claim":
        """This claim on other domains, or with `change` applied to what its body returns.

        It has no docstring, since that was said of another claim.
        """
        declared = {name: getattr(d, "function", d) for name, d in self.variables.items()}
        if unknown := domains.keys() - declared.keys():
            raise ClaimError(f"{self.id} has no variable named {', '.join(sorted(unknown))}")
        function = Changed(self.body.function, change) if change else self.body.function
        changed = Dependent(function, self.body.names)
        return replace(self, doc="", body=changed, variables=_variables(declared | domains))

    @property
    def parts(self) -> list[Any]:
        """The functions and the domains that say what the claim means."""
        declared = (self.body, *self.computed.values(), *self.variables.values())
        return [
            getattr(part, "function", None) or getattr(part, "options", ()) for part in declared
        ]

    def space(self) -> Space:
        return Space(self.variables)

    def tolerance_at(self, values: Mapping[str, Any]) -> float | None:
        return self.tolerance(values) if callable(self.tolerance) else self.tolerance

    def evaluate(self, values: Mapping[str, Any], read: Read | None = None) -> list[Comparison]:
        own = dict(values)
        invariants: list[Comparison] = []
        token = stated.set(invariants)
        try:
            for name, compute in self.computed.items():
                own[name] = compute(own, read)
            found = comparisons(self.body(own, read))
        finally:
            stated.reset(token)
        invariants = invariants if self.tests_steps or not found else []
        for c in invariants:
            c.is_step = True
        for c in found if invariants else ():  # a body may return its last step
            c.is_step = False
        if not (found or invariants):
            raise Rejected  # nothing is claimed of this case
        return found + invariants if invariants and not any(map(is_sampled, found)) else found

    def error(self, cause: BaseException, values: Mapping[str, Any] | None = None) -> ClaimError:
        """An error that names the claim, its author's line and the case."""
        function = getattr(cause, "function", None) if isinstance(cause, WrongReturn) else None
        place = blame.raised_at(cause, self.place.file)
        place = place or blame.returns_at(function or self.body.function)
        kind = "" if isinstance(cause, WrongReturn) else f"{type(cause).__name__}: "
        lines = [f"{self.id} ({place}): {kind}{cause}", *place.quoted()]
        lines += getattr(cause, "__notes__", [])[:1]
        if values:
            lines.append(f"at {assignments(values)}")
        if isinstance(cause, ZeroDivisionError):
            lines.append("If the statement leaves this case out, say so with v.assume.")
        return ClaimError("\n  ".join(lines))

    def obstacle(self) -> str | None:
        """What rejects a typical case: for a claim of which no case met the premises."""
        rng = np.random.default_rng(0)
        try:
            with np.errstate(all="ignore"):
                run_until(time.monotonic(), lambda: self.evaluate(self.space().sample(rng, {})))
        except Rejected as rejection:
            empty = rejection.__context__
            function = getattr(empty, "function", None)
            place = blame.raised_at(empty or rejection, self.place.file)
            if place := blame.returns_at(function) if function else place:
                return "\n  ".join([f"{place}: {empty or 'this premise fails'}", *place.quoted()])
        except Exception:  # the check did not meet this case, so it explains nothing
            pass
        return None


def _is_size(x: Any) -> bool:
    return isinstance(x, int | float) and 0 <= x < math.inf


def _variables(declared: Mapping[str, Any]) -> dict[str, Domain | Dependent]:
    variables: dict[str, Domain | Dependent] = {}
    for name, domain in declared.items():
        if inspect.isfunction(domain) or inspect.ismethod(domain) or hasattr(domain, "func"):
            if getattr(domain, "__module__", "").startswith("drotheory.verify.language.domains"):
                call = f"v.{domain.__name__}({', '.join(inspect.signature(domain).parameters)})"
                raise ClaimError(f"{name}=v.{domain.__name__} lacks its arguments: {call}")
            variables[name] = DependentDomain.on(domain, variables, f"the domain of {name!r}")
        else:
            variables[name] = as_domain(name, domain)
    return variables


def _source(function: Callable[..., Any]) -> str:
    """A dependent domain in words: its docstring, or else the text of its lambda."""
    if function.__doc__ and inspect.isfunction(function):
        return " ".join(function.__doc__.split())
    names = list(parameters(function))
    try:
        tree = ast.parse("".join(inspect.findsource(function)[0]))
    except (OSError, TypeError, SyntaxError):  # typed at a prompt
        tree = ast.parse("")
    ends = {end for *_, end in function.__code__.co_positions()}  # a line may hold several
    texts = {
        ast.unparse(node.body).replace("v.", "")
        for node in ast.walk(tree)
        if isinstance(node, ast.Lambda)
        and node.lineno == function.__code__.co_firstlineno
        and [a.arg for a in node.args.args] == names
        and (ends <= {None} or node.body.end_col_offset in ends)
    }
    return texts.pop() if len(texts) == 1 else f"depends on {', '.join(names)}"


def _check_names(body: Callable[..., Any], declared: Mapping[str, Any]) -> None:
    """Refuse a keyword that nothing takes, and guess what it was meant to be."""
    functions = (body, *(getattr(x, "function", x) for x in declared.values()))
    taken = {name for f in functions if callable(f) for name in parameters(f)}
    lacking = [name for name, needed in parameters(body).items() if needed and name not in declared]
    for name in declared:
        if name not in taken and name not in OPTIONS:
            close = difflib.get_close_matches(name, [*lacking, *OPTIONS], 1, 0.5) or lacking
            hint = f"Did you mean {close[0]}?" if close else f"Options: {', '.join(OPTIONS)}."
            raise ClaimError(f"{body.__name__} has no parameter {name}, nor such an option. {hint}")


def claim(id: str | None = None, /, **declared: Any) -> Callable[[Callable[..., Any]], Claim]:
    """Turn a function into a claim about every value of its variables.

    Each keyword gives a variable its domain. The id defaults to the function's name. These
    keywords are options instead, unless the function has a parameter of that name:

    expect: "holds" (the default), "proved" or "refuted".
    repair: for a false claim, a sentence on what is true instead.
    tolerance: declares the body numerical. It then runs on floats only, and fails where it is
        off by more than tolerance × max(1, |left|, |right|). A function of the variables may
        give the tolerance case by case, with None for the cases that can run exactly.
    budget: how many times the search may run the body, at effort 1.
    """
    if not (id is None or isinstance(id, str)):
        raise ClaimError(
            "@v.claim needs the domains of its variables, by name and in parentheses: "
            "@v.claim(x=v.reals(0, 1))"
        )

    def decorate(body: Callable[..., Any]) -> Claim:
        if isinstance(body, Claim):
            raise ClaimError(f"{body.id} is a claim already: give all its domains to one @v.claim")
        _check_names(body, declared)
        taken = parameters(body)
        options = {k: x for k, x in declared.items() if k in OPTIONS and k not in taken}
        rest = {k: x for k, x in declared.items() if k not in options}
        variables = _variables({k: x for k, x in rest.items() if not isinstance(x, Derived)})
        computed: dict[str, Dependent] = {}
        for name, x in rest.items():
            if isinstance(x, Derived):
                computed[name] = Dependent.on(x.function, variables | computed, repr(name))
        if callable(options.get("tolerance")):
            options["tolerance"] = Dependent.on(options["tolerance"], variables, "tolerance")
        bound = Dependent.on(body, rest, body.__name__)
        users = (bound, *computed.values(), *variables.values())
        if unused := rest.keys() - {n for user in users for n in getattr(user, "names", ())}:
            raise ClaimError(f"{body.__name__} has no parameter {', '.join(sorted(unused))}")
        doc = inspect.getdoc(body) or ""
        return Claim(id or body.__name__, doc, bound, variables, computed, **options)

    return decorate
