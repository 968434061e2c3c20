"""The two ways that simlab fails on purpose."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

Place = tuple[str | int, ...]


class InputError(ValueError):
    """The spec, a data file or an argument is wrong. Commands exit with status 2.

    `place` is the path of keys to the fault, from the block that found it. The spec reader turns
    it into a file and a line.
    """

    def __init__(self, message: str, place: Place = ()) -> None:
        super().__init__(message)
        self.place = place

    def under(self, *keys: str | int) -> "InputError":
        """The same fault, as an enclosing block sees it."""
        return InputError(str(self), (*keys, *self.place))


class RunError(RuntimeError):
    """Valid work could not be finished. Commands exit with status 1."""


def unknown(what: str, name: object, valid: Iterable[object]) -> str:
    """Say that `name` is not a valid `what`, and offer the nearest name that is."""
    names = [str(each) for each in valid]
    if not names:
        return f"unknown {what} {name!r}; there are none"
    if nearest := get_close_matches(str(name).lower(), names, n=2, cutoff=0.5):
        completed = (each for each in nearest if each.startswith(str(name).lower()))
        return f"unknown {what} {name!r}; did you mean {next(completed, nearest[0])!r}?"
    more = ", …" if len(names) > 20 else ""
    return f"unknown {what} {name!r}; choose from {', '.join(names[:20])}{more}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(name if len(name) <= 60 else f"{name[:59]}…" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
