"""Work that is done once for a batch."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from simlab.caching import cached_property

T = TypeVar("T")


class Memo:
    """An object that keeps what others compute from it, for as long as it lives itself."""

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    @cached_property
    def _kept(self) -> dict[Hashable, Any]:
        return {}
