"""What can go wrong in a trial, and what is no fault of the trial."""

import errno
import warnings

import numpy as np

from simlab.errors import RunError
from simlab.science.core.kinds import Kind
from simlab.science.numerics.arrays import Floats

_OF_THE_MACHINE = ("ENOMEM", "ENOSPC", "EDQUOT", "EFBIG", "EIO", "EMFILE", "ENFILE", "ESTALE")
_LARGEST = np.finfo(np.float32).max
_MARGIN = 0.25  # a corrected estimate may stray a little past 0 or 1


class FitError(RunError):
    """A built-in rule could not find its fit. Only that trial fails."""


def raise_machine_fault(error: BaseException | None) -> None:
    """Raise the lack of memory or the fault of a disk that led to this error, if one did."""
    seen = set()
    while error is not None and error not in seen:
        code = errno.errorcode.get(error.errno or 0) if isinstance(error, OSError) else None
        if isinstance(error, MemoryError) or code in _OF_THE_MACHINE:
            raise error
        seen.add(error)
        error = error.__cause__ or error.__context__


def checked_values(
    values: Floats, shape: tuple[int, ...], source: Kind, may_be_undefined: bool = True
) -> Floats:
    """What a user's kind returns. A wrong shape would be broadcast unseen."""
    if source.is_built_in():
        return values
    values, what = np.asarray(values, float), f"the values that `{source.kind}` returns"
    if values.shape != shape:
        raise ValueError(f"{what} must have the shape {shape}, not {values.shape}")
    fits = (abs(values) <= _LARGEST) | (np.isnan(values) & may_be_undefined)
    if not fits.all():
        raise ValueError(f"{what} must be finite, not {values[~fits][0]}, in a store's float32")
    return values


def checked_errors(errors: Floats, shape: tuple[int, ...], source: Kind) -> Floats:
    """The same for error rates, where a NaN would fail with no traceback."""
    if source.is_built_in():
        return errors
    errors = checked_values(errors, shape, source, may_be_undefined=False)
    if (errors < -_MARGIN).any():
        warnings.warn(f"`{source.kind}` gives errors far below 0", stacklevel=1)
    if (errors > 1 + _MARGIN).any():
        message = f"`{source.kind}` gives errors far above 1; is it a percentage?"
        warnings.warn(message, stacklevel=1)
    return errors
