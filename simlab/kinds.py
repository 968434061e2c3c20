"""The built-in models, rules and estimators as classes: `from simlab.kinds import Zipf, Obc`."""

from simlab.science.core.fields import Beta
from simlab.science.core.kinds import kinds_of, roles
from simlab.science.core.sampling import Sampling

_CLASSES: dict[str, type] = {
    kind.__name__: kind
    for role in roles()
    for kind in kinds_of(role).values()
    if kind.is_built_in()
}
__all__ = ["Beta", "Sampling"]
__all__ += sorted(_CLASSES)


def __getattr__(name: str) -> type:
    if name not in _CLASSES:
        raise AttributeError(f"module 'simlab.kinds' has no attribute {name!r}")
    return _CLASSES[name]


def __dir__() -> list[str]:
    return __all__
