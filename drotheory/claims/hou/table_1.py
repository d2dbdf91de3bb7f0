"""Table 1 and what section 7 says of it. This is arithmetic on the printed numbers."""

from fractions import Fraction
from typing import Any

from drotheory import verify as v
from drotheory.claims.latex import stated

COLUMNS = ("accuracy", "L2-ball loss", "Linf-ball loss")
#: (data, network): SGD's three columns, then WSGD's.
TABLE = {
    ("CIFAR-100", "VGG-16"): ("72.13 1.535 2.942", "73.60 1.209 2.346"),
    ("CIFAR-100", "ResNet-34"): ("77.89 1.473 2.562", "78.43 0.9876 1.871"),
    ("CIFAR-100", "DenseNet-121"): ("79.31 3.359 4.614", "80.35 1.196 2.152"),
    ("CIFAR-10", "ResNet-44"): ("93.60 0.5902 1.116", "94.24 0.4892 0.9507"),
    ("CIFAR-10", "ResNet-56"): ("93.86 0.3762 0.6745", "94.33 0.3070 0.5835"),
    ("CIFAR-10", "VGG-16"): ("94.05 0.9617 1.112", "94.30 0.8807 1.004"),
    ("CIFAR-10", "ResNet-34"): ("95.13 0.7113 0.9379", "95.65 0.6422 0.8381"),
}


def networks(data: str) -> Any:
    """the table's networks for that data"""
    return v.choices(*(network for name, network in TABLE if name == data))


ROWS = {"data": v.choices("CIFAR-100", "CIFAR-10"), "network": networks}


def cell(data: str, network: str, column: str) -> tuple[Fraction, Fraction]:
    """SGD's figure and WSGD's, with accuracy turned into the error rate."""
    sgd, wsgd = (Fraction(row.split()[COLUMNS.index(column)]) for row in TABLE[data, network])
    return (100 - sgd, 100 - wsgd) if column == "accuracy" else (sgd, wsgd)


def fall_in_errors(data: str, network: str, least: float, most: float) -> Any:
    """The relative fall in the error rate, in percent, lies between these."""
    sgd, wsgd = cell(data, network, "accuracy")
    fall = 100 * (sgd - wsgd) / sgd
    return [v.ge(fall, Fraction(least)), v.le(fall, Fraction(most))]


@stated(
    "WSGD wins every cell",
    "printed",
    r"""For each data set and network, WSGD has a lower error rate than SGD, a lower $L_2$-ball loss
    and a lower $L_\infty$-ball loss.""",
)
@v.claim("table-1.wins", **ROWS, column=v.choices(*COLUMNS))
def wins(data: str, network: str, column: str) -> Any:
    """WSGD is ahead of SGD in every cell."""
    sgd, wsgd = cell(data, network, column)
    return v.lt(wsgd, sgd)


@stated(
    "What section 7 says of Table 1",
    "printed",
    r"""The relative fall in the error rate,
    $$\frac{e_\text{SGD} - e_\text{WSGD}}{e_\text{SGD}},$$
    is about 5% on CIFAR-10, except for VGG-16, and 5% to 15% on CIFAR-100.""",
)
@v.claim(
    "table-1.prose",
    **ROWS,
    expect="refuted",
    repair="The table shows falls of 4 to 11% on CIFAR-10 and 2 to 6% on CIFAR-100 "
    "(table-1.prose.repaired).",
)
def prose(data: str, network: str) -> Any:
    """Errors fall by about 5% on CIFAR-10, but for VGG-16, and by 5 to 15% on CIFAR-100.

    Read generously: "about 5" is within a factor of two, and "5 to 15" may have been rounded.
    """
    if data == "CIFAR-100":
        return fall_in_errors(data, network, 4.5, 15.5)
    v.assume(network != "VGG-16")
    return fall_in_errors(data, network, 2.5, 10)


@stated(
    "What Table 1 shows",
    "repaired",
    r"""The relative fall in the error rate,
    $$\frac{e_\text{SGD} - e_\text{WSGD}}{e_\text{SGD}},$$
    is 4% to 11% on CIFAR-10, and 2% to 6% on CIFAR-100.""",
)
@v.claim("table-1.prose.repaired", **ROWS)
def prose_repaired(data: str, network: str) -> Any:
    """Errors fall by 4 to 11% on CIFAR-10, and by 2 to 6% on CIFAR-100."""
    return fall_in_errors(data, network, *((2, 6) if data == "CIFAR-100" else (4, 11)))
