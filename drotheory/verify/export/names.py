"""A user's name in LaTeX. No two names look alike, and none looks like an entry of another."""

import re
import unicodedata
from collections.abc import Collection

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)
GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩℓ", _GREEK_NAMES.split(), strict=True))
_SYMBOLS = GREEK | {"≤": "le", "≥": "ge", "≠": "ne", "×": "times", "∞": "infty"}
_SYMBOLS |= {"‖": "Vert", "∈": "in", "√": "surd", "·": "cdot"}
_SCRIPTS = {"<sub>": "_", "<super>": "^"}
_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"'}
#: They would be taken for the constant, a sum and a product.
_RESERVED = ("pi", "Pi", "Sigma")
_NAME = re.compile(r"(.+?)(?:_?([0-9]+)|_)?('*)", re.DOTALL)


def _character(c: str) -> str:
    if c in _SYMBOLS:
        return rf"\ensuremath{{\{_SYMBOLS[c]}}}"
    if c.isspace():
        return " "
    if c.isascii() and c.isprintable():
        # The typewriter font has every ASCII character in its ASCII place.
        return rf"{{\char{ord(c)}}}" if c in '\\{}$&#^_%~"`' else c
    script = _SCRIPTS.get(unicodedata.decomposition(c).partition(" ")[0])
    if script and re.fullmatch("[A-Za-z0-9]", plain := unicodedata.normalize("NFKD", c)):
        return rf"\ensuremath{{{{}}{script}{plain}}}"
    letter, *marks = list(unicodedata.normalize("NFD", c))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"[U+{ord(c):04X}]"


def typed(text: str) -> str:
    """A user's text, as text."""
    return rf"\texttt{{{''.join(map(_character, text))}}}"


def _parts(name: str) -> tuple[str, str, str]:
    """A letter or a word, an index, and primes. lambda_ is λ, and x1 is x₁."""
    found = _NAME.fullmatch(name)
    letter, index, primes = found.groups("") if found else (name, "", "")
    return GREEK.get(letter, letter), index, primes


def stem(name: str) -> str:
    letter, _, primes = _parts(name)
    return letter + primes


def spelt(name: str, others: Collection[str] = ()) -> str:
    """`others` are the names beside it, any of which may be an array's."""
    letter, index, primes = _parts(name)
    rivals = [_parts(x)[1] for x in others if x != name and stem(x) == stem(name)]
    is_letter = re.fullmatch("[A-Za-z]", letter) or letter in GREEK.values()
    is_clear = name == stem(name) or not {"", index} & {*rivals}
    if is_letter and is_clear and letter not in _RESERVED:
        return "\\" * (len(letter) > 1) + letter + (f"_{{{index}}}" if index else "") + primes
    is_word = re.fullmatch("[A-Za-z]{2,}", name)
    return rf"\mathit{{{name}}}" if is_word else typed(name)
