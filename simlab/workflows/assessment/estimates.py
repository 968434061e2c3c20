"""Every estimate that applies to a problem, and the bounds that hold for them."""

from simlab.errors import InputError
from simlab.science import bounds
from simlab.science.error_intervals import PosteriorError, repeated_cv
from simlab.science.estimators.base import CountingEstimator
from simlab.science.estimators.holdout import Holdout
from simlab.science.kinds import kinds_of
from simlab.science.rules.histogram import Histogram
from simlab.workflows.assessment.problem import Problem

_ORDER = ("cv", "loo", "boot632plus", "boot632", "boot0", "holdout", "bolstered")
# These look only at the finished classifier, so they take it on the space that it lives in.
_WITHOUT_REFITS = ("bolstered", "plug_in", "resub")


def estimates(problem: Problem, posterior: PosteriorError) -> dict[str, float]:
    found = {"bayes": float(posterior.mean[0])}
    for estimator in _estimators(problem):
        trained = problem.final if estimator.kind in _WITHOUT_REFITS else problem.trained
        try:
            estimator.check(trained.setting)
        except InputError:
            continue
        found[estimator.kind] = float(estimator.estimate(trained)[0])
    return found


def _estimators(problem: Problem) -> list[CountingEstimator]:
    setting, kinds, chosen = problem.trained.setting, kinds_of("estimator"), []
    for kind in map(kinds.__getitem__, dict.fromkeys([*_ORDER, *kinds])):
        if kind.is_built_in() and issubclass(kind, CountingEstimator):
            is_cv = kind.kind == "cv"
            estimator = repeated_cv(setting.sampling.n) if is_cv else kind.default_for(setting)
            chosen.append(estimator.model_copy(update={"c": problem.c}))
    return chosen


def distribution_free_bounds(problem: Problem) -> dict[str, float]:
    """On the RMS over all samples of this size, of those estimates for which one is known."""
    rule, setting = problem.trained.rule, problem.trained.setting
    if setting.sampling.stratified:
        return {}
    n = setting.sampling.n
    found = {"holdout": bounds.holdout_rms(Holdout().splits(n).size)}
    if isinstance(rule, Histogram):
        found |= {"loo": bounds.loo_rms(n), "resub": bounds.resub_rms(n, setting.space.size)}
    return {name: float(bound) for name, bound in found.items()}
