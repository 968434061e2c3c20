"""Noticing that a user's subclass has changed what an inherited shortcut stands for."""

from functools import cache


@cache
def overridden_since(cls: type, member: str) -> frozenset[str]:
    """The inherited methods and properties that users' classes redefine after `member`'s class."""
    classes, found = list(cls.__mro__), set()
    while member not in vars(classes[0]):
        later = classes.pop(0)
        if not later.__module__.startswith("simlab."):
            found |= {
                name
                for name, value in vars(later).items()
                if _is_code(name, value) and any(name in vars(each) for each in classes)
            }
    return frozenset(found)


def _is_code(name: str, value: object) -> bool:
    is_bookkeeping = name.startswith(("__", "model_"))
    return not is_bookkeeping and (callable(value) or hasattr(value, "__get__"))
