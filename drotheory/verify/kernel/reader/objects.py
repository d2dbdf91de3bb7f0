"""What stands for a library's function, or for an unknown object, in an exact run."""

import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

from drotheory.verify.kernel.numbers.run import Unread
from drotheory.verify.kernel.reader.rewrite import HOOKS
from drotheory.verify.language.blame import Place

#: Set among the builtins of this package's own numerics.
OURS = "__ours__"
UNKNOWN = "write it with arithmetic, math or NumPy, or give the claim a tolerance"


def is_read(frame: FrameType) -> bool:
    return dict.__contains__(frame.f_builtins, HOOKS)


def stopped_at(stop: BaseException) -> Place | None:
    """The innermost line that was being read: one of the user's, if there is any."""
    steps = traceback.walk_tb(stop.__traceback__)
    read = [(frame, line) for frame, line in steps if is_read(frame)]
    theirs = [(frame, line) for frame, line in read if not frame.f_builtins[OURS]]
    for frame, line in (theirs or read)[-1:]:
        return Place(frame.f_code.co_filename, line)
    return None


def asked_by_us() -> bool:
    """Whether the code being read is this package's own numerics.

    They may ask a number's type, which they do only to choose their exact route. They go to floats
    only to approximate, so that ends the run.
    """
    frame: FrameType | None = sys._getframe(1)
    while frame and HOOKS not in frame.f_builtins:
        frame = frame.f_back
    return bool(frame and frame.f_builtins[OURS])


class Twin(type):
    """The class of the twins of a user's classes."""


def is_twin(cls: Any) -> bool:
    return type(cls) is Twin


class Foreign:
    """An object that may be passed about. Any use of it ends the run."""

    __slots__ = ("__original__", "__reason__")

    def __init__(self, original: Any, reason: str | None = None) -> None:
        self.__original__, self.__reason__ = original, reason

    def __refuse__(self, *_: Any, **__: object) -> NoReturn:
        x = self.__original__
        name = getattr(x, "__name__", None) or f"a {type(x).__name__}"
        raise Unread(self.__reason__ or f"{name} has no exact meaning here: {UNKNOWN}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Python and NumPy probe for their protocols
            raise AttributeError(name)
        self.__refuse__()

    def __eq__(self, other: object) -> bool:
        return self is other if asked_by_us() else self.__refuse__()

    __hash__ = __refuse__

    def __deepcopy__(self, _: Any) -> "Foreign":
        return self


_USES = "call bool lt le gt ge iter next len getitem contains neg pos abs index int float"
for _name in f"{_USES} add radd mul rmul get set".split():
    setattr(Foreign, f"__{_name}__", Foreign.__refuse__)


class Known:
    """A function or a class that has a row in the table. Calling it calls its exact meaning."""

    __slots__ = ("__meaning__", "__original__")

    def __init__(self, original: Any, meaning: Callable[..., object]) -> None:
        self.__original__, self.__meaning__ = original, meaning

    def __call__(self, *arguments: Any, **named: object) -> Any:
        return self.__meaning__(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        if name == "__name__":
            return self.__original__.__name__
        if name.startswith("__"):
            raise AttributeError(name)
        if name in getattr(self.__meaning__, "methods", ()):
            return getattr(self.__meaning__, name)
        raise Unread(f"{self.__name__}.{name} has no exact meaning here: {UNKNOWN}")

    def __deepcopy__(self, _: Any) -> "Known":
        return self


def original(x: Any) -> Any:
    """The class or the dtype that `x` names."""
    if (kind := type(x)) is tuple:
        return tuple(map(original, x))
    return x.__original__ if issubclass(kind, (Known, Foreign)) else x


class Sealed:
    """An object of the kernel's in a body's hands. Any use that it does not define ends the run."""

    #: The attributes that a body may read.
    public: tuple[str, ...] = ()
    what = "this"

    def refuse(self, *_: Any, **__: object) -> NoReturn:
        raise Unread(f"{self.what} cannot be used in this way")

    def attribute(self, name: str) -> Any:
        if name not in self.public:
            raise Unread(f"{self.what} has no .{name} here")
        return getattr(self, name)


_ALSO = "eq ne hash sub rsub truediv rtruediv pow rpow matmul rmatmul copy deepcopy"
# With no __len__ and __getitem__, NumPy takes an object for one entry of an array.
for _name in {*f"{_USES} {_ALSO}".split()} - {"len", "getitem", "get", "set"}:
    setattr(Sealed, f"__{_name}__", Sealed.refuse)
