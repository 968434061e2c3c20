"""Whether a problem has an exact route, and what it would take."""

from typing import NamedTuple

import numpy as np

from simlab.errors import InputError
from simlab.science.core.fields import Beta
from simlab.science.exact.moments import ExactProblem
from simlab.science.exact.terms import RESAMPLING, check_estimator

MOST_BYTES = 2 * 2**30
MOST_SECONDS = 3600


class Effort(NamedTuple):
    """Rough, and for one core. It is counted and not timed, so every machine agrees on it."""

    seconds: float
    bytes: float

    def check(self) -> None:
        if self.bytes > MOST_BYTES:
            raise InputError(
                f"the exact answer needs more than the limit of {MOST_BYTES >> 30} GiB of memory"
            )
        if self.seconds > MOST_SECONDS:
            raise InputError("the exact answer needs more than the limit of an hour for one rule")


def check_route(problem: ExactProblem, rule_number: int) -> None:
    """Raise `InputError`, placed in the spec, unless every part has an exact route."""
    _ = problem.population
    try:
        _ = problem.labeller
    except InputError as error:
        raise error.under("rules", rule_number) from None
    for number, estimator in enumerate(problem.estimators):
        try:
            check_estimator(estimator, problem.setting)
        except InputError as error:
            raise error.under("estimators", number) from None


def cost_of_moments(problem: ExactProblem) -> Effort:
    """Judged from the most even class sizes, which have the largest grids."""
    n, population = problem.setting.sampling.n, problem.population
    sizes = [n0 for n0, _ in problem.class_sizes]
    layout = problem.layout(min(sizes, key=lambda n0: abs(2 * (n0 or 0) - n)))
    terms = 2 + len(problem.estimators)
    resamplings = sum(isinstance(each, RESAMPLING) for each in problem.estimators)
    if not problem.labeller.labels_are_independent:
        resamplings += terms - 1
    nanoseconds = floats = 0.0
    for groups in layout.blocks():
        rows, (first, second) = len(groups), layout.widths[:, groups].max(axis=1).tolist()
        cells, every_bin = rows * first * second, (problem.labeller.bins or 0) * first * second
        nanoseconds += 3e5 + terms * (20 * cells + 3 * every_bin)
        nanoseconds += resamplings * 5 * cells * min(n, first + second, 20 * n**0.5) ** 2
        held = cells * (8 + 4 * terms + 12 * bool(resamplings)) + 3 * every_bin
        if problem.has_covariance:
            degrees = layout.degrees(groups)
            coefficients = terms * rows * float(np.prod(degrees))
            nanoseconds += 10 * rows * (first + second) * n + 20 * coefficients
            nanoseconds += (terms * cells * degrees[0] + coefficients * second) / 5
            held += 5 * coefficients + 2 * rows * max(degrees) * (first + second)
        floats = max(floats, held)
        if len(sizes) * nanoseconds > 1e9 * MOST_SECONDS or 8 * floats > MOST_BYTES:
            break  # counting the rest would hold up the refusal
    seconds = len(sizes) * nanoseconds / 1e9
    if not population.is_fixed:  # the mean Bayes error
        seconds += len(population.copies) * (0.05 if isinstance(population.c, Beta) else 5e-4)
    return Effort(seconds, 8 * floats)
