"""What would give a user false confidence, or a needlessly poor classifier."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simlab.errors import listed
from simlab.science.core.responses import NEEDS, Need
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.error_laws import POINTS_PER_TEST, CrossValidatedError
from simlab.science.numerics.arrays import Bools, Floats
from simlab.science.numerics.shapiro_wilk import gaussian_p_values
from simlab.science.priors.base import belief_in
from simlab.science.rules.discriminants.rules import Discriminant
from simlab.workflows.assessment.inputs import NORMALITY_ALPHA, class_subjects, completed
from simlab.workflows.assessment.performance import Performance
from simlab.workflows.assessment.problem import Problem, sklearn_parts

_UNEVEN = 0.1
_LEAST_IN_A_CLASS = 5
_MOST_PROBED = 50
_MANY_GENES, _HIGH_COUNT = 200, 1000


def posterior_is_unfit(problem: Problem) -> str | None:
    """Why the RMS and the interval must come from cross-validation, if they must."""
    setting, sizes = problem.final.setting, problem.final.sample.class_sizes
    has_subjects = problem.trained.sample.groups is not None
    repeated = "the prior takes a subject's samples to be independent, so `bayes` means little"
    if problem.selects:
        if has_subjects:
            reason = f"and {repeated}"
        elif setting.prior and belief_in(setting).allows_for_selection:
            reason = "so `bayes` is only as good as the prior's idea of how features differ"
        else:
            reason = "which flatters `bayes`"
        return (
            f"the features were selected on these same samples, {reason}; "
            "`resub` and `plug_in` tend to be too low"
        )
    if has_subjects:
        return repeated
    if not setting.space.discrete and not setting.prior and setting.space.size >= sizes.min():
        return (
            f"one class has only {sizes.min():,} samples for {setting.space.size:,} "
            "features, too few for the non-informative prior, so `bayes` means little"
        )
    return None


def contradicts(tested: CrossValidatedError, credible: Floats) -> Bools:
    """Whether cross-validation falls outside the credible interval, (2, trials)."""
    # No interval reaches a rate of 0, so the rate must be outside after smoothing too.
    low, high = np.sort([tested.rate, tested.mean], axis=0)
    return (high < credible[0]) | (low > credible[1])


def chance_error(trained: Trained, c: Floats | None) -> Floats:
    """The error that the classifier would have if the features told nothing of the class."""
    sample = trained.sample
    shares = sample.class_sizes / sample.n if c is None else c
    given = trained.classifiers.predict(sample.features)[..., 0]
    calls = np.stack([(given == label).mean(axis=1) for label in range(sample.classes)])
    return 1 - (shares * calls).sum(axis=0)


def may_be_chance(tested: CrossValidatedError, credible: Floats, chance: Floats) -> Bools:
    """Whether only the prior rules out that the classifier is no better than guessing."""
    # The discounted interval is so wide that it would doubt one good classifier in three.
    undiscounted = replace(tested, tests=tested.tests * POINTS_PER_TEST)
    return (credible[1] < chance) & (undiscounted.interval(0.95)[1] >= chance)


def about_the_prior(tested: CrossValidatedError, credible: Floats, chance: Floats) -> Iterator[str]:
    if contradicts(tested, credible)[0]:
        yield (
            f"cross-validation ({tested.rate[0]:.3f}) disagrees with `bayes`, so the prior may not "
            "suit these data"
        )
    elif may_be_chance(tested, credible, chance)[0]:
        yield (
            "`bayes` rests on the prior: cross-validation does not rule out that the features tell "
            f"nothing (an error of {chance[0]:.2f})"
        )


def about_normality(problem: Problem) -> Iterator[str]:
    if problem.table.is_discrete or problem.final.setting.space.discrete:
        return
    sample, names = problem.final.sample, problem.features
    p_values = gaussian_p_values(
        sample.features[0][:, problem.columns], sample.labels[0], sample.classes
    )
    # Among many Gaussian features some would fail by chance, so the level is shared among them.
    if (p_values < NORMALITY_ALPHA / len(names)).any():
        failing = [names[i] for i in np.argsort(p_values) if p_values[i] < NORMALITY_ALPHA]
        yield (
            f"not Gaussian by the Shapiro-Wilk test: {listed(failing)} ({len(failing):,} of "
            f"{len(names):,} features). `bayes` assumes Gaussian classes, which "
            "cross-validation does not; try `transform`, `screen` or `discretize`"
        )


def about_raw_counts(problem: Problem) -> Iterator[str]:
    table = problem.table
    if len(table.features) < _MANY_GENES or table.is_discrete or table.recipe.transform:
        return
    values = np.nan_to_num(table.values)
    if values.min() >= 0 and values.max() > _HIGH_COUNT and not (values % 1).any():
        yield (
            "the values look like raw counts, which depend on each sample's sequencing depth; "
            "if they are, set `transform` to log_cpm"
        )


def about_subjects(problem: Problem) -> Iterator[str]:
    for name in problem.table.repeated:
        yield (
            f"{name!r} repeats. If it names subjects, each is tested by a classifier that has seen "
            "the subject's other samples, and every figure is too good; give it as `groups`"
        )
    parts = problem.rule.with_parts()
    searches = (hasattr(each, "cv") for part in parts for each in sklearn_parts(part))
    if problem.trained.sample.groups is not None and any(searches):
        yield (
            "scikit-learn's own cross-validation inside the rule does not know the subjects, so it "
            "may tune badly, though the estimates stand; the rule `tuned` keeps them together"
        )


def about_small_classes(problem: Problem) -> Iterator[str]:
    table = problem.table
    sizes = zip(table.classes, class_subjects(table), strict=True)
    small = [f"{name!r} ({size})" for name, size in sizes if size < _LEAST_IN_A_CLASS]
    if small and len(table.classes) > 2:
        yield (
            f"too few {'subjects' if table.groups else 'samples'} to tell a class's own error: "
            f"{listed(small)}. Add more, merge such a class with a similar one, or list the others "
            "under `classes`"
        )


def about_the_baseline(performance: Performance, error: float) -> Iterator[str]:
    if error <= performance.baseline:
        return
    errors = [f"{rate:.3f} for {name!r}" for name, rate in performance.class_errors.items()]
    text = (
        f"the classifier did worse than always answering {performance.commonest_class!r} "
        f"({error:.3f} against {performance.baseline:.3f}); its error is {listed(errors)}"
    )
    problem = performance.problem
    rule = next((part for part in problem.parts(Discriminant) if part.priors == "equal"), None)
    if rule and np.ptp(performance.class_shares) >= _UNEVEN:
        priors = list(problem.c) if isinstance(problem.c, tuple) else problem.c or "estimated"
        text += (
            f". `{rule.kind}` has equal priors, so it accepts more mistakes to find the rare "
            f"class; for the fewest mistakes, set `rule` to "
            f"'{{kind: {rule.kind}, priors: {priors}}}'"
        )
    yield text


def about_flat_features(problem: Problem) -> Iterator[str]:
    """Those that do not vary within any class. A rule that divides by that spread ignores them."""
    sample, table = problem.trained.sample, problem.table
    if table.is_discrete:
        return
    values, labels = table.values[problem.order][:, problem.columns], sample.labels[0]
    spreads = [_spread(values[labels == label]) for label in np.unique(labels)]
    is_flat, is_constant = ~np.any(spreads, axis=0), _spread(values) == 0
    if constant := [problem.features[place] for place in np.flatnonzero(is_constant)]:
        yield f"the same in every sample, and so of no use to any rule: {listed(constant)}"
    separating = np.flatnonzero(is_flat & ~is_constant)[:_MOST_PROBED]
    names = [problem.features[place] for place in separating]
    if names and all(_is_ignored(problem, problem.columns[place]) for place in separating):
        yield (
            f"`{problem.rule.label}` ignores features that do not vary within a class, "
            f"even these, which separate the classes: {listed(names)}. To use them, set `rule` "
            "to tree; but `exclude` any that is made from the label"
        )
    elif names:
        yield f"one value in each class: {listed(names)}; `exclude` any that is made from the label"


def _spread(values: Floats) -> Floats:
    """Gaps aside."""
    return np.nan_to_num(np.fmax.reduce(values) - np.fmin.reduce(values))


def _is_ignored(problem: Problem, column: int) -> bool:
    """Whether the classifier says the same when the classes swap their values of a feature."""
    trained = problem.trained
    need: Need = next((each for each in NEEDS[::-1] if problem.gives(each)), "labels")
    points = completed(trained.sample.features)
    swapped = points.copy()
    values = swapped[0, :, column]
    values[:] = values.min() + values.max() - values
    before, after = (trained.classifiers.respond(need, x) for x in (points, swapped))
    return bool(np.allclose(before, after, atol=1e-6))
