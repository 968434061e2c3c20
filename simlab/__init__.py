"""Monte Carlo and exact studies of small-sample classification and error estimation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simlab.analysis.summary import summarize as summarize
    from simlab.errors import InputError as InputError
    from simlab.errors import RunError as RunError
    from simlab.runner.run import run as run
    from simlab.spec.experiment import Experiment as Experiment
    from simlab.workflows.assess import assess as assess
    from simlab.workflows.cod import cod as cod

# Names are imported on first use, so that `simlab --help` loads none of the numerical stack.
_HOMES = {
    "Experiment": "spec.experiment",
    "InputError": "errors",
    "RunError": "errors",
    "assess": "workflows.assess",
    "cod": "workflows.cod",
    "exact": "workflows.exact",
    "exact_joint": "workflows.exact",
    "open_result": "store.reading",
    "run": "runner.run",
    "summarize": "analysis.summary",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name == "kinds":
        return import_module("simlab.kinds")
    if name not in _HOMES:
        raise AttributeError(f"module 'simlab' has no attribute {name!r}")
    return getattr(import_module(f"simlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "kinds"]
