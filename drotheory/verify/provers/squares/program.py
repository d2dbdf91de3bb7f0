"""The semidefinite program: Gram matrices whose polynomials add up to 0, found in floats."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray
from scipy import sparse

from drotheory.verify.provers.conic import solved
from drotheory.verify.provers.squares.terms import Monomial, Terms, times, total

Floats = NDArray[np.float64]
Spend = Callable[[float], None]

MOST_ITERATIONS = 45
#: The row which says that the anchors' weights add up to 1.
SCALE = -1


@dataclass(frozen=True)
class Block:
    """`factor` times a sum of squares of combinations of `basis`."""

    #: Which inequalities `factor` is the product of; or which equality it is.
    sources: tuple[int, ...]
    factor: Terms
    basis: tuple[Terms, ...]
    #: An anchor has one monomial for its basis. Some anchor must have a positive weight.
    is_anchor: bool = False
    #: An equality is multiplied by any multiple of its one basis polynomial, not by its square.
    is_free: bool = False

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The upper triangle, in the solver's order."""
        return [(i, j) for j in range(len(self.basis)) for i in range(j + 1)]

    def product(self, i: int, j: int) -> Terms:
        square = self.basis[0] if self.is_free else times(self.basis[i], self.basis[j])
        return times(self.factor, square)


def iteration_work(blocks: Sequence[Block], rows: int) -> float:
    sizes = [len(b.basis) * (len(b.basis) + 1) / 2 for b in blocks]
    factoring = sum(n * (n + rows) ** 2 if n > 1 else 0 for n in sizes) + rows**3 / 3
    return 10 + sum(1 + 4 * (n > 1) + n * n / 200 for n in sizes) + factoring / 70_000


class Program:
    """Each column is an entry of a Gram matrix, and each row an orbit of monomials."""

    def __init__(
        self, blocks: Sequence[Block], least: Callable[[Monomial], Monomial], spend: Spend
    ) -> None:
        self.blocks, self._least, self._spend = list(blocks), least, spend
        self.entries = [(k, i, j) for k, block in enumerate(blocks) for i, j in block.pairs]
        spend(sum(len(b.factor) * sum(map(len, b.basis)) ** 2 / 20 + 1 for b in blocks))
        self.columns = [self._column(blocks[k], i, j) for k, i, j in self.entries]
        spend(100 + sum(map(len, self.columns)) / 2)
        self.rows = {m: r for r, m in enumerate(sorted({SCALE}.union(*self.columns)))}
        self.starts = np.cumsum([0, *(len(block.pairs) for block in blocks)])
        #: The solver's unknown is an exact entry times this.
        self.units = [self._unit(*entry) for entry in self.entries]
        at = [(self.rows[m], k, c / u) for k, u in enumerate(self.units) for m, c in self._of(k)]
        r, k, values = zip(*at, strict=True) if at else ((), (), ())
        self.matrix = sparse.csc_array((values, (r, k)), (len(self.rows), len(self.columns)))

    def _of(self, k: int) -> Iterator[tuple[Monomial, int]]:
        return iter(self.columns[k].items())

    def _column(self, block: Block, i: int, j: int) -> Terms:
        terms = [(self._least(m), c * (1 + (i != j))) for m, c in block.product(i, j).items()]
        return total([*terms, (SCALE, _size(block.factor) * block.is_anchor)])

    def _unit(self, k: int, i: int, j: int) -> int:
        block = self.blocks[k]
        return _size(block.factor) * _size(block.basis[i]) * _size(block.basis[j])

    @property
    def is_anchored(self) -> bool:
        return any(block.is_anchor for block in self.blocks)

    def pruned(self) -> list[Block]:
        """Where only diagonal entries of one sign make a row, they are 0, and so are their rows."""
        places = {(k, i): n for n, (k, i, j) in enumerate(self.entries) if i == j}
        first, second = np.array([(places[k, i], places[k, j]) for k, i, j in self.entries]).T
        is_free = np.array([self.blocks[k].is_free for k, _, _ in self.entries])
        either = (first != second) | is_free
        above, below = (self.matrix[1:] > 0).astype(float), (self.matrix[1:] < 0).astype(float)
        used, alive = above + below, np.ones(len(self.entries), bool)
        while True:
            self._spend(10 + used.nnz / 500)
            signed, open_ = alive & ~either, used @ (alive & either)
            is_stuck = (open_ == 0) & ((above @ signed == 0) | (below @ signed == 0))
            is_stuck |= used @ alive == 1
            dead = alive & (first == second) & (used.T @ is_stuck > 0)
            if not dead.any():
                break
            alive &= ~dead[first] & ~dead[second]
        bases = (
            tuple(b for i, b in enumerate(block.basis) if alive[places[k, i]])
            for k, block in enumerate(self.blocks)
        )
        return [replace(x, basis=b) for x, b in zip(self.blocks, bases, strict=True) if b]

    def solve(self) -> tuple[Floats, Floats] | None:
        """Entries of the greatest rank, and the dual's, which are large where those must be 0."""
        import clarabel

        work = iteration_work(self.blocks, len(self.rows))
        self._spend(10 * work)
        cones = [
            clarabel.PSDTriangleConeT(len(block.basis))
            if len(block.basis) > 1
            else (clarabel.ZeroConeT if block.is_free else clarabel.NonnegativeConeT)(1)
            for block in self.blocks
        ]
        settings = clarabel.DefaultSettings()
        settings.verbose = settings.chordal_decomposition_enable = False
        settings.max_iter, settings.max_threads = MOST_ITERATIONS, 1
        settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
        stretch = np.array([1 if i == j else math.sqrt(2) for _, i, j in self.entries])
        m, n = self.matrix.shape
        A = sparse.csc_matrix(-(self.matrix / stretch).T)
        cost = np.eye(1, m)[0]
        found = solved(sparse.csc_matrix((m, m)), cost, A, np.zeros(n), cones, settings)
        if found is None:
            return None
        self._spend(max(found.iterations - 10, 0) * work)
        x, dual = np.array(found.z) / stretch, np.array(found.s) / stretch
        is_near = np.abs(self.matrix @ x - cost).max() < 1e-5 and np.abs(x).max() < 1e7
        return (x, dual) if is_near and "Infeasible" not in str(found.status) else None

    def grams(self, x: Any) -> Iterator[Any]:
        for block, start, end in zip(self.blocks, self.starts, self.starts[1:], strict=False):
            gram = np.zeros((len(block.basis),) * 2, x.dtype)
            j, i = np.tril_indices(len(gram))
            gram[i, j] = gram[j, i] = x[start:end]
            yield gram

    def face(self, x: Floats, dual: Floats) -> list[Block]:
        """The blocks, without the directions in which every solution vanishes."""
        blocks = []
        for block, gram, other in zip(self.blocks, self.grams(x), self.grams(dual), strict=True):
            values, vectors = np.linalg.eigh(gram)
            against = np.einsum("ij,ik,kj->j", vectors, other, vectors)
            is_null = (values < 1e-9) | ((values < 1e-4) & (values < 1e3 * against))
            if block.is_free or not is_null.any():
                blocks.append(block)
            elif not is_null.all():
                self._spend(len(gram) ** 3 / 50)
                noise = max(values[is_null].max(), 1e-11) / values[~is_null].min()
                if basis := _orthogonal(block.basis, vectors[:, is_null], math.sqrt(noise)):
                    blocks.append(replace(block, basis=basis))
        return blocks


def _size(f: Terms) -> int:
    return int(max(map(abs, f.values())))


def _orthogonal(basis: Sequence[Terms], null: Floats, noise: float) -> tuple[Terms, ...]:
    """Short integer combinations that are orthogonal to `null`, by lattice reduction."""
    n, k = null.shape
    null = null * np.array([_size(b) for b in basis])[:, None]
    scaled = np.rint(1000 * null / min(noise, 0.01)).astype(np.int64)
    lattice = fmpz_mat(np.hstack([1000 * np.eye(n, dtype=np.int64), scaled]).tolist()).lll()
    rows = sorted(lattice.tolist(), key=lambda row: sum(c * c for c in row[n:]))[: n - k]
    return tuple(
        total(
            (m, int(w) // 1000 * c) for w, b in zip(row, basis, strict=False) for m, c in b.items()
        )
        for row in rows
    )
