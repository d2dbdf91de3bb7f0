"""What stands for each of the user's names and objects while a formula is read."""

import functools
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory.verify.kernel.reader import laws
from drotheory.verify.kernel.reader import table as exact
from drotheory.verify.kernel.reader.formula import constants, hooks, regions, table
from drotheory.verify.kernel.reader.formula.purity import Pure
from drotheory.verify.kernel.reader.formula.rewrite import RewriteForFormulas
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import Symbolic
from drotheory.verify.kernel.reader.objects import Foreign, Known
from drotheory.verify.kernel.reader.world import World
from drotheory.verify.language.domains.classes import convex, smooth
from drotheory.verify.language.loewner import loewner
from drotheory.verify.language.relations import expectation, with_probability

_NOT_READ = (expectation, with_probability, convex, smooth, loewner)
#: Their functions change nothing that they are given, so may be given a copy.
_OF_NUMBERS = ("builtins", "math", "numpy", "scipy", "statistics")
_ADVICE = "write it with sums, maxima, products and np.where, or give the sizes upper ends"


class FormulaWorld(World):
    hooks = hooks
    rewrite = RewriteForFormulas
    our_isinstance = Known(isinstance, table.MEANINGS["builtins.isinstance"])

    def admit(self, x: object) -> Any:
        if isinstance(x, float | Fraction | np.number | np.bool_):
            return constants.of_number(x)
        return x if isinstance(x, Symbolic) else super().admit(x)

    def _new(self, x: object) -> Any:
        if type(x) is np.ndarray:
            return constants.of_array(x if x.size > 10**4 else self.state.contents(x)[0])
        if isinstance(x, np.vectorize | functools.cached_property) or laws.family_of(x):
            return Foreign(x, f"a {type(x).__name__} has no formula: call a plain function")
        found = regions.stand_in(x)
        return super()._new(x) if found is None else found

    def _row(self, x: Any) -> Any:
        if (meaning := table.meaning(x)) is not None:
            return meaning
        if any(x is f for f in _NOT_READ):
            return lambda *_, **__: refuse(f"{_name(x)} has no formula")
        usual = super()._row(x)
        if usual is None or (usual is exact.SAME and _home(x) not in ("math", "numpy")):
            return usual
        reason = f"{_name(x)} has no formula: {_ADVICE}"
        if _home(x).split(".")[0] not in _OF_NUMBERS:
            return lambda *_, **__: refuse(reason)
        return Pure(
            functools.partial(constants.on_constants, x if usual is exact.SAME else usual, reason)
        )


def _home(f: object) -> str:
    return "numpy" if isinstance(f, np.ufunc) else getattr(f, "__module__", None) or ""


def _name(f: object) -> str:
    home = "v" if _home(f).startswith("drotheory") else _home(f).replace("numpy", "np")
    name = getattr(f, "__name__", "this function")
    return name if home == "builtins" or "_" in home else f"{home}.{name}"
