"""When a posterior is not to be trusted, and what to tell the user."""

from collections.abc import Iterator
from dataclasses import replace
from textwrap import shorten

import numpy as np

from simlab.science.estimators.trained import Trained
from simlab.science.intervals.error_laws import POINTS_PER_TEST, CrossValidatedError
from simlab.science.numerics.arrays import Bools, Floats
from simlab.science.numerics.shapiro_wilk import gaussian_p_values
from simlab.workflows.assessment.inputs import NORMALITY_ALPHA
from simlab.workflows.assessment.problem import Problem


def posterior_is_unfit(problem: Problem) -> str | None:
    """Why the RMS and the interval must come from cross-validation, if they must."""
    setting, sizes = problem.final.setting, problem.final.sample.class_sizes
    if problem.selects:
        if setting.prior and setting.belief().allows_for_selection:
            reason = "so `bayes` is only as good as the prior's idea of how features differ"
        else:
            reason = "which flatters `bayes`"
        return (
            f"the features were selected on these same samples, {reason}; "
            "`resub` and `plug_in` tend to be too low"
        )
    if not setting.space.discrete and not setting.prior and setting.space.size >= sizes.min():
        return (
            f"the smaller class has only {sizes.min():,} samples for {setting.space.size:,} "
            "features, too few for the non-informative prior, so `bayes` means little"
        )
    return None


def contradicts(tested: CrossValidatedError, credible: Floats) -> Bools:
    """Whether cross-validation falls outside the credible interval, (2, trials)."""
    # No interval reaches a rate of 0, so the rate must be outside after smoothing too.
    low, high = np.sort([tested.rate, tested.mean], axis=0)
    return (high < credible[0]) | (low > credible[1])


def chance_error(trained: Trained, c: float | None) -> Floats:
    """The error that the classifier would have if the features told nothing of the class."""
    sample = trained.sample
    share0 = sample.class_sizes[0] / sample.n if c is None else c
    calls1 = trained.classifiers.predict(sample.features)[..., 0].mean(axis=1)
    return share0 * calls1 + (1 - share0) * (1 - calls1)


def may_be_chance(tested: CrossValidatedError, credible: Floats, chance: Floats) -> Bools:
    """Whether only the prior rules out that the classifier is no better than guessing."""
    # The discounted interval is so wide that it would doubt one good classifier in three.
    undiscounted = replace(tested, tests=tested.tests * POINTS_PER_TEST)
    return (credible[1] < chance) & (undiscounted.interval(0.95)[1] >= chance)


def about_the_interval(
    tested: CrossValidatedError, credible: Floats, recommended: tuple[float, float], chance: Floats
) -> Iterator[str]:
    wider = "{:.3f} to {:.3f}".format(*recommended)
    if contradicts(tested, credible)[0]:
        yield (
            f"cross-validation ({tested.rate[0]:.3f}) disagrees with the credible interval, so the "
            f"prior may not suit these data; without the prior, the interval is {wider}"
        )
    elif may_be_chance(tested, credible, chance)[0]:
        yield (
            "the credible interval rests on the prior: cross-validation does not rule out that the "
            f"features tell nothing (an error of {chance[0]:.2f}); its interval is {wider}"
        )


def about_normality(problem: Problem) -> Iterator[str]:
    table = problem.table
    assert table.labels is not None
    if table.is_discrete or problem.final.setting.space.discrete:
        return
    places = {name: column for column, name in enumerate(table.features)}
    names = problem.features
    p_values = gaussian_p_values(table.values[:, [places[name] for name in names]], table.labels)
    # Among many Gaussian features some would fail by chance, so the level is shared among them.
    if (p_values < NORMALITY_ALPHA / len(names)).any():
        failing = [names[i] for i in np.argsort(p_values) if p_values[i] < NORMALITY_ALPHA]
        yield (
            f"not Gaussian by the Shapiro-Wilk test: {listed(failing)} ({len(failing):,} of "
            f"{len(names):,} features). The Bayesian results assume Gaussian classes; "
            "try logarithms, `screen` or `discretize`"
        )


def listed(names: list[str] | tuple[str, ...], most: int = 5) -> str:
    shown = ", ".join(shorten(name, 60, placeholder="…") for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
