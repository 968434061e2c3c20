"""Every estimate that applies to a problem, and the bounds that hold for them."""

from simlab.errors import InputError
from simlab.science.core.kinds import built_in
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.cross_validation import Cv
from simlab.science.estimators.holdout import Holdout
from simlab.science.exact import bounds
from simlab.science.intervals.error_laws import PosteriorError
from simlab.science.intervals.recommended import partitions
from simlab.science.measures.base import ERROR_RATE
from simlab.science.rules.histogram import Histogram
from simlab.workflows.assessment.problem import Problem

_BESIDE_CV = ("loo", "boot632plus", "boot632", "boot0", "holdout", "bolstered", "plug_in", "resub")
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
        found[estimator.kind] = float(estimator.estimate_of(trained, ERROR_RATE)[0])
    return found


def _estimators(problem: Problem) -> list[Estimator]:
    splits = partitions(problem.trained.sample)
    chosen: list[Estimator] = [Cv(folds=splits.folds, repeats=splits.repeats)]
    chosen += [Estimator.parse(built_in("estimator", name)) for name in _BESIDE_CV]
    return [estimator.model_copy(update={"c": problem.c}) for estimator in chosen]


def distribution_free_bounds(problem: Problem) -> dict[str, float]:
    """On the RMS over all samples of this size, of those estimates for which one is known."""
    rule, setting = problem.trained.rule, problem.trained.setting
    if setting.sampling.stratified or problem.trained.sample.groups is not None:
        return {}
    n = setting.sampling.n
    found = {"holdout": bounds.holdout_rms(Holdout().splits.size(n))}
    if isinstance(rule, Histogram) and setting.classes == 2:
        found |= {"loo": bounds.loo_rms(n), "resub": bounds.resub_rms(n, setting.space.size)}
    return {name: float(bound) for name, bound in found.items()}
