"""What a check returns: its record, and the ways to export that."""

from functools import cached_property
from typing import Any

from drotheory.verify.export.cards import result_html
from drotheory.verify.export.formula.printed import Formula, formula, printed
from drotheory.verify.export.latex import witness_latex
from drotheory.verify.export.picture import witness_picture
from drotheory.verify.export.proof_latex import proof_latex
from drotheory.verify.export.script import witness_script
from drotheory.verify.export.smtlib import proof_smtlib
from drotheory.verify.kernel.obligation import Proof
from drotheory.verify.kernel.stored import written
from drotheory.verify.language.errors import ExportError
from drotheory.verify.language.results import Case, Record, Verdict
from drotheory.verify.seal import sealed


class Result(Record):
    """What `check` found. Printing it gives the verdict, its evidence and any witness.

    `tightness` is the best that the search found, so the evidence calls a bound loose (below 0.9)
    only if every case was tried. Steps, invariants and cases of 0 ≤ 0 do not count, nor does Pr ≥ 1
    − δ where both sides merely near 1. For a sampled probability it is the failure rate over its
    allowance, and is given only if the samples would show 200 failures at that allowance.

    A notebook shows the formula, domains, verdict and witness, each cut at 2,000 characters. Your
    text is shown as text, never as HTML or TeX.
    """

    @cached_property
    def formula(self) -> Formula | None:
        """The formula that was proved, or else `v.formula` of the claim."""
        if isinstance(self.proof, Proof) and self.proof.statement:
            return printed(self.proof.statement)
        is_stuck = self.cut_short and self.verdict is Verdict.INCONCLUSIVE  # as it would be again
        return formula(self.claim) if self.claim and not is_stuck else None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"formula": self.formula}

    def _repr_html_(self) -> str:
        return result_html(self, str(self.formula or ""))

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with rationals as "7/4", and a proof's certificates."""
        proof = {"proof": sealed(written(self.proof))} if isinstance(self.proof, Proof) else {}
        latex = self.formula.to_latex() if self.formula and not self.formula.why else None
        return super().to_dict() | {"formula": latex} | proof

    def to_latex(self) -> str:
        """The formula, and its proof or its witness, as LaTeX that needs no package.

        A proof from a formula is a list of up to 80 steps, each true by itself and each with its
        rule. Sums, multiples and special cases of earlier steps go under "algebra", and a step too
        long to read is only named. A proof over a class of functions gives the method, without its
        multipliers.

        A variable such as `x`, `rho`, `lambda_` or `x1` is set as mathematics, unless it would look
        like something else, as `pi` or `x1` beside `x` would. A character that plain LaTeX lacks is
        written as its code, such as `[U+4E2D]`.
        """
        if isinstance(self.proof, Proof):
            return proof_latex(self, self.formula, self.proof)
        return witness_latex(self, case=self._exportable(), formula=self.formula)

    def to_script(self) -> str:
        """A Python script that re-checks the witness without drotheory.

        It holds the body, and the helpers and constants that it uses, with Fractions for their
        floats and divisions. Arrays need NumPy. Roots, logarithms and the like need mpmath, and are
        intervals of 2,048 bits. It tests the domains (but no Hypothesis strategy) and the premises,
        prints both sides, and exits with 0 if the claim is broken there and with 1 if not.

        It is run once here: no float may arise, and the sides must be the result's. Otherwise this
        raises ValueError with the reason. That is so if the claim calls drotheory, SciPy, a class
        of your own or a function such as `math.erf`; has no source file; is sampled or has a
        `tolerance`; uses `forall`, `functions` or a class of functions; or comes from
        `claim.varied(change)`. Of linear algebra, a script has `det`, `inv`, `eigvalsh` and
        `loewner`, on rationals of up to 8 rows.
        """
        case = self._exportable()
        if self.claim is None:
            raise ExportError(f"this copy of a result has lost its claim: check {self.id} again")
        return witness_script(self.claim, case)

    def to_smtlib(self) -> str:
        """What a proof asked of z3 or showed by algebra, for any SMT solver to answer "unsat"."""
        if not (isinstance(self.proof, Proof) and (self.proof.steps or self.proof.derivation)):
            raise ExportError(f"this result of {self.id} holds no question for a solver")
        return proof_smtlib(self.id, self.proof)

    def plot(self, ax: Any = None) -> Any:
        """Draw the functions of a witness, and the points at which the body asked about them.

        Returns the matplotlib Axes, which is made if none is given. For any other result it raises
        ValueError, with the call of `envelope` that draws the claim's bound.

        It gives graphs in one dimension and level curves in two. In more, it takes the plane
        nearest to the points.
        """
        if self.claim is None:
            raise ExportError(f"this copy of a result has lost its claim: check {self.id} again")
        return witness_picture(self.claim, self.simplest, ax)

    def _exportable(self) -> Case:
        if self.simplest is None:
            raise ExportError(f"{self.id} is {self.verdict}, so it has no witness to export")
        return self.simplest
