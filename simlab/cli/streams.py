"""Standard output holds a command's data alone. What other code prints goes to standard error."""

import builtins
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from contextvars import ContextVar
from functools import wraps
from typing import Any, TextIO

_DATA: ContextVar[TextIO] = ContextVar("data")


def data_stream() -> TextIO:
    return _DATA.get(sys.stdout)


def print(*values: object, **options: Any) -> None:
    """The built-in function, for a command's data."""
    builtins.print(*values, **{"file": data_stream(), **options})


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """The command, during which `sys.stdout` is standard error."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        token = _DATA.set(sys.stdout)
        try:
            with redirect_stdout(sys.stderr):
                command(**arguments)
        finally:
            _DATA.reset(token)
            sys.stdout.flush()

    return run


def claim_standard_output() -> None:
    """Move it to a new descriptor, since compiled code and child processes write to number 1.

    That is never undone, as C empties its buffers only at exit.
    """
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding)
    os.dup2(2, 1)
