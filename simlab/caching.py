"""A cached property that threads do not queue for."""

import functools
from typing import Any, TypeVar

T = TypeVar("T")


class cached_property(functools.cached_property[T]):
    """Python 3.11's own holds one lock for all the instances of a class while it computes.

    This one holds none, like that of Python 3.12: two threads that share an instance may both
    compute its value.
    """

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        value = vars(instance)[self.attrname] = self.func(instance)
        return value
