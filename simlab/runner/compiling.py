"""Explaining the wait while kernels compile."""

from contextlib import AbstractContextManager
from functools import cache

from numba.core import event

from simlab.progress import note


def announcing_compilation() -> AbstractContextManager[None]:
    """Say so if this process compiles one of simlab's kernels, for want of a cached copy."""
    return event.install_listener("numba:compile", _Listener())


class _Listener(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("simlab."):
            _announce()

    def on_end(self, ended: event.Event) -> None:
        pass


@cache
def _announce() -> None:
    note("Compiling the kernels that this study needs. This happens once; later runs reuse them.")
