"""Per-example losses, from the files that people save.

Text may be UTF-8, UTF-16 or UTF-32. A Windows code page is read too, with its accented letters as
escapes, so choose such a column by number. Workbooks, .pt files and other JSON are not read. In an
.npz each array is a column, and an .npy may be a vector, a matrix or a structured array.

The first 1,000 lines, or 30 very long ones, decide the layout of a table. The separator is a tab, a
semicolon, a vertical bar, a comma or runs of spaces, and Excel's line `sep=;` is obeyed. Cells may
be quoted, also across lines. The decimal mark is a point or a comma, and spaces, apostrophes or the
other mark may group thousands. Printed tensors and arrays of one number are that number. Grouped
thousands, printed tensors and numbers stored as text are read one at a time, which is much slower.

Titles, `#` comments, a repeated header and the empty rows of a table of several columns are
skipped, with a note. So is a last row labelled "Total", "Mean" or the like, if its number is that
of the examples. Other summaries are refused. They are known by words, mostly English, or by
being the sum or mean of other rows.

A column is not chosen unasked if its name is like `id`, `step` or `label`, or if another may hold
losses that do not parse. A chosen column of True and False is read as 1 and 0. A weight is a finite
number of at least 0. A label is any text but an empty one or NaN: 1 and 1.0 are one label, and so
are the Unicode forms of a letter.
"""

from drotheory.files.losses.records import Losses, Options
from drotheory.files.losses.source import read, read_columns

__all__ = ["Losses", "Options", "read", "read_columns"]
