"""Telling a run that failed from a wrong call."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from drotheory.train.runs.records import UnreadableError

#: How the errors of cuBLAS, cuDNN and the driver begin. They have no class of their own.
_LIBRARIES = ("CUDA error", "cuDNN error", "CUDA driver error")


class RunFailedError(RuntimeError):
    """The call was right, and the run could not go on. The folder has its last whole epoch."""


@contextmanager
def on_device(smaller: str = "--batch-size or model") -> Iterator[None]:
    """Turn a GPU's failure into RunFailedError. `smaller` names what would take less memory."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise RunFailedError(
            f"the device is out of memory. Free some, or use a smaller {smaller}"
        ) from error
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        if not (isinstance(error, torch.AcceleratorError) or cause.startswith(_LIBRARIES)):
            raise
        raise RunFailedError(
            f"the device failed ({cause}). See with nvidia-smi whether another job has filled it, "
            "then repeat the command or choose another --device"
        ) from error


@contextmanager
def explained() -> Iterator[None]:
    """Turn damage, a lack of room and a failed device into RunFailedError, with the remedy."""
    try:
        with on_device():
            yield
    except UnreadableError as error:
        raise RunFailedError(f"{error}. Restore it from a copy, or choose another --out") from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
            raise
        raise RunFailedError(
            f"cannot write {error.filename or 'to the disk'}: {error.strerror}. "
            "Earlier epochs are kept: make room, and the same command resumes"
        ) from error
