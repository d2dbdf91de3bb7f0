"""What a check returns: its record, and the ways to export that."""

from functools import cached_property
from typing import Any

from drotheory.verify.export.formula.printed import Formula, formula, printed
from drotheory.verify.export.latex import witness_latex
from drotheory.verify.export.picture import witness_picture
from drotheory.verify.export.proof_latex import proof_latex
from drotheory.verify.export.script import witness_script
from drotheory.verify.export.smtlib import proof_smtlib
from drotheory.verify.kernel.obligation import Proof
from drotheory.verify.kernel.stored import written
from drotheory.verify.language.cards import result_html
from drotheory.verify.language.errors import ExportError
from drotheory.verify.language.results import Case, Record, Verdict
from drotheory.verify.seal import sealed


class Result(Record):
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
        """The formula, and its proof or its witness, as LaTeX that needs no package."""
        if isinstance(self.proof, Proof):
            return proof_latex(self, self.formula, self.proof)
        return witness_latex(self, case=self._exportable(), formula=self.formula)

    def to_script(self) -> str:
        """A Python script that re-checks the witness without drotheory.

        It is run once here. Raises ValueError, with the reason, if no such script can be written.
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
        """
        if self.claim is None:
            raise ExportError(f"this copy of a result has lost its claim: check {self.id} again")
        return witness_picture(self.claim, self.simplest, ax)

    def _exportable(self) -> Case:
        if self.simplest is None:
            raise ExportError(f"{self.id} is {self.verdict}, so it has no witness to export")
        return self.simplest
