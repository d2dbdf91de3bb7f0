"""Reading what a caller says about each example: its base weight and its group."""

import math
import sys
from typing import Any

import numpy as np

from drotheory import arrays
from drotheory.arrays import Array
from drotheory.weights.inputs import is_exact, read, read_vector


def read_sample_weight(values: Any, m: int) -> Array | None:
    """m weights >= 0, not all 0, in NumPy. Weights on a device stay there, and are not read."""
    if values is None:
        return None
    weights = read(values, "sample_weight")
    _require_one_each(weights, "sample_weight", m)
    if not arrays.on_host(weights):
        return weights.detach()
    weights = read_vector(_to_numpy(weights), "sample_weight")
    if weights.min() < 0:
        place = weights.argmin()
        raise ValueError(
            f"sample_weight[{place}] is {weights[place]}; pass weights that are at least 0."
        )
    if not weights.max() > 0:
        raise ValueError(
            "Every sample_weight is zero, which leaves no example; pass a positive one."
        )
    return weights


def read_groups(values: Any, m: int) -> Array:
    """One label for each example, as numbers that are equal where the labels are."""
    if arrays.is_tensor(values):
        _require_one_each(values, "groups", m)
        if not arrays.on_host(values):
            return values.detach()
        values = _to_numpy(values)
    labels = _labels(values)
    _require_one_each(labels, "groups", m)
    if not is_exact(labels):
        _require_labelled(labels != labels)
        return labels
    codes: dict[Any, int] = {}
    try:
        numbered = np.array([codes.setdefault(label, len(codes)) for label in labels])
    except TypeError as error:
        raise ValueError(f"groups holds an {error}; pass numbers, strings or tuples.") from None
    _require_labelled(np.array([_is_missing(label) for label in codes])[numbered])
    return numbered


def _labels(values: Any) -> Array:
    """An array in which no two labels have become one, and none has lost its being missing."""
    if isinstance(values, list | tuple):
        if set(map(type, values)) <= {int, float, bool}:
            numbers = np.asarray(values)
            if numbers.dtype.kind != "f" or not (abs(numbers) >= 2**53).any():
                return numbers
        # NumPy would make 1 and "1" the same text, round long ints, and make rows of tuples.
        return np.fromiter(map(_plain, values), object)
    if "numpy.ma" in sys.modules and np.ma.isMaskedArray(values) and values.ndim == 1:
        return _labels(values.tolist())  # None, where it is masked
    labels = np.asarray(values)
    return labels.astype(object) if labels.dtype.kind in "TV" else labels


def _plain(label: Any) -> Any:
    """Python's own values, since equal tensors hash apart."""
    if isinstance(label, tuple):
        return tuple(map(_plain, label))
    return label.tolist() if hasattr(label, "tolist") else label


def without_left_out(rows: Array, weights: Array) -> Array:
    """The rows, with a loss that counts in the place of each whose weight is 0, NaN or not."""
    if is_exact(rows) or (arrays.on_host(weights) and weights.min() > 0):
        return rows
    kept = beside(weights > 0, rows, as_floats=False)
    if arrays.is_tensor(rows):
        return rows.where(
            kept, rows.detach().index_select(-1, kept.byte().argmax()[None]).nan_to_num()
        )
    return np.where(kept, rows, np.nan_to_num(rows[..., [kept.argmax()]]))


def proportions(weights: Array) -> Array:
    """Float weights over their sum. On a device, weights that would be refused give NaN.

    A positive one is kept large enough that its reciprocal, which bounds p/q, has room to spare.
    """
    q = weights / weights.max()
    q /= q.sum()
    xp, least = arrays.namespace(q), 1e-250 if q.itemsize == 8 else 1e-30
    if arrays.is_tensor(q) or q.min() < least:
        q = xp.where(weights > 0, q.clip(least, None), q)
    return q.where(weights.min() >= 0, math.nan) if arrays.is_tensor(q) else q


def beside(vector: Array, losses: Array, *, as_floats: bool = True) -> Array:
    """A vector in the place of the widened `losses`: NumPy's memory, or their device."""
    if not arrays.is_tensor(losses):
        vector = _to_numpy(vector)
        return arrays.widen(vector) if as_floats else vector
    if not arrays.is_tensor(vector):
        vector = vector.astype(np.float64) if as_floats else vector.copy()
        vector = sys.modules["torch"].from_numpy(vector)
    vector = vector.to(losses.dtype) if as_floats else vector
    # Only CUDA takes its own copy before it returns. MPS would read a temporary after it is freed.
    return vector.to(losses.device, non_blocking=losses.is_cuda)


def require_same_order(index: Any, values: Any, name: str, of: str = "losses") -> None:
    """Refuse a pandas Series that has labels of the losses in other places."""
    if not is_pandas(values) or len(values) != len(index) or values.index.equals(index):
        return
    own, theirs = values.index.to_flat_index(), index.to_flat_index()
    shared = own.isin(theirs)
    # 0, 1, 2, … is what pandas gives to rows that had no labels, so it shares some by chance.
    is_counted = any(x.tolist() == list(range(len(x))) for x in (own, theirs))
    if shared.all() or not (is_counted or own[shared].tolist() == theirs[shared].tolist()):
        raise ValueError(
            f"{name} has the index of {of} in another order, but is matched by position; "
            f"pass {name}.reindex({of}.index), or {name}.to_numpy() if the order is right."
        )


def require_order_of(table: Any, of: str = "losses", /, **columns: Any) -> None:
    """`require_same_order` for columns beside the rows of a table, if that has labels."""
    for name, column in columns.items() if is_pandas(table) else ():
        require_same_order(table.index, column, name, of)


def is_pandas(x: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(x, pandas.Series | pandas.DataFrame)


def is_frame(x: Any) -> bool:
    """Whether x is a table with named columns, as in pandas, Polars and Arrow."""
    return hasattr(x, "columns") and len(getattr(x, "shape", ())) == 2


def examples_last(losses: Any, name: str = "losses") -> Any:
    """A data frame has a row for each example, and a matrix a column. This gives the matrix."""
    return np.ascontiguousarray(read(losses, name).T) if is_frame(losses) else losses


def _to_numpy(x: Array) -> Array:
    if not arrays.is_tensor(x):
        return x
    try:
        return (x.cpu().double() if x.is_floating_point() else x).numpy(force=True)
    except RuntimeError:  # inside torch.func, where a tensor has no memory of its own
        return np.array(x.tolist())


def _is_missing(label: Any) -> bool:
    if isinstance(label, tuple | frozenset):
        return any(map(_is_missing, label))
    same = label == label  # False for NaN, and neither True nor False for pandas.NA
    return label is None or not (same is True or same is np.True_)


def _require_labelled(missing: Array) -> None:
    if missing.any():
        raise ValueError(
            f"groups[{missing.argmax()}] is missing, or a part of it is; "
            "give such examples a label of their own."
        )


def _require_one_each(vector: Array, name: str, m: int) -> None:
    if tuple(vector.shape) != (m,):
        raise ValueError(
            f"{name} has shape {tuple(vector.shape)}, but there are {m} losses; "
            f"pass a vector of shape ({m},)."
        )
