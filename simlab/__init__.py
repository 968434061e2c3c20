"""Monte Carlo and exact studies of small-sample classification and error estimation."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simlab.analysis.comparison import difference as difference
    from simlab.analysis.comparison import worst_case as worst_case
    from simlab.analysis.conditioning import conditional as conditional
    from simlab.analysis.conditioning import tail_probability as tail_probability
    from simlab.analysis.laws import joint_law as joint_law
    from simlab.analysis.laws import quantiles as quantiles
    from simlab.analysis.quantities import estimator_rms as estimator_rms
    from simlab.analysis.summary import summarize as summarize
    from simlab.errors import InputError as InputError
    from simlab.errors import RunError as RunError
    from simlab.reports.gallery import reproduce as reproduce
    from simlab.reports.plot import plot as plot
    from simlab.reports.report import report as report
    from simlab.runner.run import run as run
    from simlab.spec.experiment import Experiment as Experiment
    from simlab.store.reading import open_result as open_result
    from simlab.workflows.assessment.assess import assess as assess
    from simlab.workflows.cod.search import cod as cod
    from simlab.workflows.exact import exact as exact
    from simlab.workflows.exact import exact_joint as exact_joint
    from simlab.workflows.internal_variance import internal_variance as internal_variance
    from simlab.workflows.solve import solve as solve

# Names are imported on first use, so that `simlab --help` loads none of the numerical stack.
_HOMES = {
    "Experiment": "spec.experiment",
    "InputError": "errors",
    "RunError": "errors",
    "assess": "workflows.assessment.assess",
    "cod": "workflows.cod.search",
    "conditional": "analysis.conditioning",
    "estimator_rms": "analysis.quantities",
    "difference": "analysis.comparison",
    "exact": "workflows.exact",
    "exact_joint": "workflows.exact",
    "internal_variance": "workflows.internal_variance",
    "joint_law": "analysis.laws",
    "open_result": "store.reading",
    "plot": "reports.plot",
    "quantiles": "analysis.laws",
    "report": "reports.report",
    "reproduce": "reports.gallery",
    "run": "runner.run",
    "solve": "workflows.solve",
    "summarize": "analysis.summary",
    "tail_probability": "analysis.conditioning",
    "worst_case": "analysis.comparison",
}
_MODULES = ("bounds", "classifiers", "determination", "extending", "hughes", "kinds")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _MODULES:
        return import_module(f"simlab.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'simlab' has no attribute {name!r}")
    found = getattr(import_module(f"simlab.{_HOMES[name]}"), name)
    _register_accessor()
    return found


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]


def _register_accessor() -> None:
    if hasattr(sys.modules.get("xarray"), "register_dataset_accessor"):
        import_module("simlab.accessor")


_register_accessor()
