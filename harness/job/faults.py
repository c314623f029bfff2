"""Faults of the machine, as opposed to those of a learner's parameters."""

import gc
import sys
from collections.abc import Callable
from contextlib import suppress

from choicebench.learners.plugins.mistakes import described

ATTEMPTS = 3
# Libraries raise errors of many kinds for these, so they are told by their words.
SIGNS = (
    "out of memory",
    "can't allocate memory",
    "cannot allocate memory",
    "bad_alloc",
    "bad allocation",
    "cuda error",
    "cuda driver error",
    "cublas_status",
    "cudnn_status",
    "cusolver_status",
)


class BrokenDevice(Exception):
    """The GPU no longer works in this process. The cell can go on in another."""


class PersistentFault(Exception):
    """Memory or the device failed at every attempt. That says nothing of the parameters, so the cell fails."""


def is_machine_fault(error: BaseException) -> bool:
    """Whether an error is a lack of memory or a fault of the device."""
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in SIGNS)


def retried[T](work: Callable[[], T]) -> T:
    """Call `work`, and again if the machine was at fault. Other errors pass."""
    for _ in range(ATTEMPTS - 1):
        try:
            return _attempted(work)
        except PersistentFault:
            pass
        gc.collect()  # only now, as the error held on to the fit's tensors
        free_device_memory()
    return _attempted(work)


def free_device_memory() -> None:
    """Hand back to the card what torch no longer uses."""
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        with suppress(RuntimeError):  # a broken device must not hide the error that is on its way out
            torch.cuda.empty_cache()


def _attempted[T](work: Callable[[], T]) -> T:
    try:
        return work()
    except BrokenDevice:
        raise
    except Exception as error:
        _require_working_device()
        if is_machine_fault(error):
            raise PersistentFault(
                f"The machine failed {ATTEMPTS} times in one fit. {described(error)}"
            ) from error
        raise


def _require_working_device() -> None:
    """After some errors on a GPU, every later call in the process fails."""
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        try:
            torch.cuda.synchronize()
        except RuntimeError as error:
            raise BrokenDevice(str(error).strip().partition("\n")[0]) from error
