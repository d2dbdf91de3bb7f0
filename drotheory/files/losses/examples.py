"""From the rows of a file, in any format, to examples: which count, and in which group."""

import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drotheory.files.losses import cells, choice, records, summaries
from drotheory.files.losses.records import Losses, Options

_SCORE = re.compile(
    r"\b(acc|accuracy|scores?|f\d|dice|dsc|m?iou|jaccard|precision|recall|m?ap|(roc)?auc|auroc"
    r"|auprc|r2|mcc|kappa|(sacre)?bleu|rouge\w*|meteor|chrf|psnr|ssim|ndcg|mrr|rewards?|correct"
    r"|em|exact match|pass|passed|success|similarity|sensitivity|specificity|likelihood"
    r"|top ?[15k]|log ?probs?|confidence|(f1|bert|clip)score)\d*\b"
)
_LOSS = re.compile(r"loss|error|\b(err|nll|neg|negative|brier|anomaly|distance|minus)\b|^1 ")
_ID = re.compile(
    r"(.* )?([pq]?id|idx|index|[gu]?uid|hash|file|filename|path|url)"
    r"|name|key|image|img|doc|document|example|sample|item|question|prompt|problem|patient"
)
_CATEGORY = re.compile(r"\b(class|label|target|pred\w*|category|group|fold|split|batch)\b")
_DECIMAL = re.compile(r"[-+]?\d+([.,]\d*)?(e[-+]?\d{1,2})?")
#: Reasons to skip a row. The first gets no note, and the second needs --skip-empty.
BLANK, EMPTY = "", "rows with an empty loss"


class Rows:
    """What a format's reader fills in: an entry for every row, from the first example on."""

    first_row, in_one_row = 1, False

    def __init__(
        self, names: Sequence[str], sample: choice.Sample, options: Options, separator: str = ","
    ) -> None:
        groups = [options.groups] if isinstance(options.groups, str) else options.groups or ()
        self.groups = [*dict.fromkeys(choice.named(names, name, "--groups") for name in groups)]
        self.where = {choice.named(names, n, "--where"): v for n, v in options.where.items()}
        self.weight = choice.named(names, options.weights, "--weights") if options.weights else None
        taken = {*self.groups, *self.where, self.weight}
        self.names, self.loss = names, choice.losses(names, sample, taken, options)
        words = {i: choice.words(n) for i, n in enumerate(names) if i not in {*taken, self.loss}}
        ids = [i for i, n in words.items() if _ID.fullmatch(n) and not _CATEGORY.search(n)]
        self.ids = [i for i in ids if options.distinct and sample(i)]
        places = [i for i in (self.loss, self.weight) if i is not None]
        #: By column, the losses and any weights.
        self.numbers: dict[int, Any] = {i: array("d") for i in places}
        # Between commas, another column's "3,5" is as likely a list as a number.
        shows = places if separator == "," else range(len(names))
        self.notations = {
            i: cells.Notation(sample(i), map(sample, shows), separator, options.decimal)
            for i in places
        }
        #: By column, its text in chunks that Arrow can take.
        self.texts: dict[int, list[Any]] = {i: [] for i in [*self.groups, *self.where, *self.ids]}
        #: By index, why a row is no example.
        self.skipped: dict[int, str] = {}
        self.suspects: summaries.Suspects = {}
        self.notes: list[str] = []

    def __len__(self) -> int:
        return len(self.numbers[self.loss])

    def row(self, index: int) -> int:
        return self.first_row + (0 if self.in_one_row else index)

    def add_numbers(self, place: int, column: list[str]) -> None:
        """Takes part of the losses or the weights, as text. An empty cell is NaN."""
        numbers, notation = self.numbers[place], self.notations[place]
        try:
            for cell in map(str.strip, column):
                if place == self.loss and not cell:
                    self.skipped.setdefault(len(numbers), EMPTY)
                numbers.append(notation.number(cell) if cell else np.nan)
        except ValueError as error:
            what = "the weight " * (place != self.loss)
            raise ValueError(f"row {self.row(len(numbers))}: {what}{error}") from None

    def add_text(self, place: int, column: Any, start: int) -> None:
        """Takes part of a column, as Arrow's text with no nulls, from the index `start` on."""
        summaries.collect(self.suspects, column, place, start)
        self.texts.get(place, []).append(column)


def select(rows: Rows, options: Options) -> Losses:
    left_out = np.flatnonzero(~(kept := _examples(rows, options)))
    at = kept if len(left_out) else slice(None)  # so that a plain file is not copied
    values, name = np.asarray(rows.numbers[rows.loss])[at], rows.names[rows.loss]
    if options.higher_is_better:
        values = 0.0 - values
        rows.notes.append("each loss is the negative of a score")
    elif options.higher_is_better is None and _is_score(choice.words(name)):
        raise ValueError(
            f"{name!r} looks like a score, so its best examples would count as the worst: "
            "pass --higher-is-better, or --lower-is-better if it is a loss"
        )
    column = name or (str(rows.loss + 1) if len(rows.names) > 1 else None)
    gaps = (left_out - np.arange(len(left_out))).tolist()
    weights = None if rows.weight is None else np.asarray(rows.numbers[rows.weight])[at]
    losses = Losses(values, column, rows.notes, rows.first_row, gaps, rows.in_one_row, weights)
    for place in rows.ids:
        _require_distinct(losses, rows.names[place], *_labelled(rows, place, at, as_is=True))
    for place in rows.groups:
        losses = _intersected(losses, *_labelled(rows, place, at, as_is=options.as_is))
    return losses


def _examples(rows: Rows, options: Options) -> NDArray[np.bool_]:
    """Which rows are examples. The others get a note."""
    records.check_count(len(rows))
    if (reasons := Counter(rows.skipped.values()))[EMPTY] and not options.skip_empty:
        row = rows.row(min(i for i, why in rows.skipped.items() if why == EMPTY))
        raise ValueError(f"row {row}: the loss is empty: fill it in, or pass --skip-empty")
    rows.notes += [f"skipped {why}: {count:,}" for why, count in reasons.items() if why]
    kept, values = np.ones(len(rows), bool), np.asarray(rows.numbers[rows.loss])
    kept[[*rows.skipped]] = False
    if kept.any() and not (options.as_is or rows.in_one_row):
        for i in summaries.last_rows(values, kept, rows.suspects, rows.first_row):
            rows.notes.append(f"skipped row {rows.row(i)}, a summary of the rows above")
            kept[i] = False
    for place, wanted in rows.where.items():
        codes, labels = _labelled(rows, place, slice(None), as_is=True)
        kept &= np.array([label in (wanted, _spelt(wanted)) for label in labels])[codes]
        if not kept.any():
            raise ValueError(f"--where leaves no row: {rows.names[place]!r} has {labels[:10]}")
        rows.notes.append(f"took the rows where {rows.names[place]!r} is {wanted!r}")
    return kept


def _is_score(words: str) -> bool:
    return bool(_SCORE.search(words)) and not _LOSS.search(words)


def _spelt(label: str) -> str:
    """One spelling for 1 and 1.0, and for é in one code point and in two. 01 may be a code."""
    if whole := re.fullmatch(r"\+?(-?(?:[1-9]\d*|0))(\.0*|,00?)?", label := label.strip()):
        return whole[1]
    return "" if label.lower() == "nan" else unicodedata.normalize("NFC", label)


def _labelled(rows: Rows, place: int, at: Any, *, as_is: bool) -> tuple[NDArray[Any], list[str]]:
    """A column's distinct labels, and for each of the rows `at` its place among them."""
    import pyarrow as pa

    column = pa.chunked_array(rows.texts[place], pa.string()).cast(pa.large_string())
    coded = column.combine_chunks().dictionary_encode()
    codes, written = np.from_dlpack(coded.indices)[at], coded.dictionary.to_pylist()
    labels: dict[str, int] = {}
    merged = np.zeros(len(written), np.intp)
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        merged[code] = labels.setdefault(_spelt(written[code]), len(labels))
    seen: dict[str | Decimal, str] = {}
    for label in () if as_is else labels:
        key = unicodedata.normalize("NFKC", label).casefold()
        number = Decimal(key.replace(",", ".")) if _DECIMAL.fullmatch(key) else None
        if (twin := seen.setdefault(key.strip(". ") if number is None else number, label)) != label:
            raise ValueError(
                f"the groups {twin!r} and {label!r} may be one: spell them alike, "
                "or pass --as-is if they are two"
            )
    return merged[codes], list(labels)


def _intersected(losses: Losses, codes: NDArray[Any], labels: list[str]) -> Losses:
    """The losses, with each group that they have parted by one more column of labels."""
    if "" in labels:
        codes = np.where(codes == labels.index(""), -1, codes)
    elif losses.groups is not None:
        pairs, codes = np.unique(losses.groups * (n := len(labels)) + codes, return_inverse=True)
        labels = [f"{losses.labels[pair // n]} × {labels[pair % n]}" for pair in pairs]
    return replace(losses, groups=codes, labels=labels)


def _require_distinct(losses: Losses, name: str, codes: NDArray[Any], labels: list[str]) -> None:
    counts = np.bincount(codes) * np.array([*map(bool, labels)])
    if len(labels) > 1 and counts.max() > 1:  # one label in all rows names a run, not an example
        i, j = np.flatnonzero(codes == counts.argmax())[:2].tolist()
        raise ValueError(
            f"rows {losses.row(i)} and {losses.row(j)} have the same {name!r}, "
            f"{labels[codes[i]][:40]!r}, but bounds need independent examples: keep one row for "
            "each with --where COLUMN=LABEL, or pass --independent if the rows are separate draws"
        )
