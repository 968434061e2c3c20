"""The two ways that simlab fails on purpose."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

Place = tuple[str | int, ...]


class InputError(ValueError):
    """The spec, a data file or an argument is wrong. Commands then exit with status 2.

    Raise it in the `check` method of your own kind, and simlab adds the file and the line.

    Parameters
    ----------
    message : str
        What is wrong.
    place : tuple of str or int, optional
        The keys that lead to the fault, starting from the part of the spec that found it.

    Examples
    --------
    >>> import simlab
    >>> try:
    ...     simlab.exact({"model": "zipf", "sample": {"n": 10}, "rules": ["histogram"]})
    ... except simlab.InputError as error:
    ...     print(error)
    spec: model: needs `bins`
    """

    def __init__(self, message: str, place: Place = ()) -> None:
        super().__init__(message)
        self.place = place

    def under(self, *keys: str | int) -> "InputError":
        """The same fault, as an enclosing block sees it."""
        return InputError(str(self), (*keys, *self.place))


@contextmanager
def within(*keys: str | int) -> Iterator[None]:
    """Place any fault in the input below these keys."""
    try:
        yield
    except InputError as error:
        raise error.under(*keys) from None


class RunError(RuntimeError):
    """Valid work could not be finished, as when your code always fails or the disk is full.

    Commands then exit with status 1.

    Examples
    --------
    >>> import simlab
    >>> from simlab.extending import SimpleRule
    >>> class Unfinished(SimpleRule):
    ...     def train(self, X, y, rng):
    ...         raise NotImplementedError
    >>> try:
    ...     simlab.assess("sklearn:breast_cancer", rule=Unfinished(), top_variance=2)
    ... except simlab.RunError as error:
    ...     print(repr(error.__cause__))
    NotImplementedError()
    """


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
