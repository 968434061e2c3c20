"""How good a classifier trained on one real table is, and how sure that is."""

import warnings
from collections.abc import Sequence
from typing import Any

from simlab.errors import InputError, RunError
from simlab.science.intervals.error_laws import CrossValidatedError, ErrorLaw, PosteriorError
from simlab.science.intervals.recommended import Recommended
from simlab.science.priors.normal_wishart.calibration import CalibratedBelief, Calibration
from simlab.spec.document import Origin
from simlab.tables import read_table
from simlab.tables.table import Discretize
from simlab.workflows.assessment import cautions, inputs
from simlab.workflows.assessment.estimates import distribution_free_bounds, estimates
from simlab.workflows.assessment.planning import block, prior_in_force
from simlab.workflows.assessment.problem import Problem, pose, with_selection
from simlab.workflows.assessment.result import Assessment


def assess(
    data: Any,
    label: str = "label",
    *,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    rule: Any = None,
    prior: Any = None,
    select: int | None = None,
    screen: bool = False,
    discretize: Discretize | None = None,
    c: float | None = None,
    level: float = 0.95,
    seed: int = 0,
    **reading: Any,
) -> Assessment:
    """Train a rule on a table, and estimate its error and the accuracy of each estimate.

    Args:
        data: A path, a DataFrame, or a name such as `sklearn:breast_cancer`.
        label: The column of the two classes.
        features: The feature columns; by default all but the label and the ids.
        exclude: Columns that are not features.
        rule: As in a spec, or a scikit-learn classifier. By default `histogram` on discrete
            features and `lda` on continuous ones.
        prior: As in a spec, or the path of a file that holds one; non-informative by default.
        select: Keep this many features, by a t test that every refit repeats.
        screen: Use only features that pass a Shapiro-Wilk test.
        discretize: Split each feature into 2 or 3 levels, or one for each "distinct" value.
        c: P(class 0) in the population, if the class sizes were fixed by design.
        level: The probability of the intervals.
        seed: Sets the folds, the resamples and the draws from the posterior.
        **reading: `top_variance`, `class0`, `classes`, `genes_in_rows` and `sheet`, as in the
            `dataset` model.
    """
    with Origin(name="").explaining():
        if not 0 < level < 1:
            raise InputError(f"must be strictly between 0 and 1, not {level}", ("level",))
        rule = None if rule is None else inputs.read_rule(rule)
        prior, origin = inputs.read_prior(prior)
        features = [features] if isinstance(features, str) else features
        reading["exclude"] = [exclude] if isinstance(exclude, str) else exclude
        table = read_table(
            data, label, features=features, discretize=discretize, categorical=True, **reading
        )
        table = inputs.typed(table, rule, prior, selects=select is not None)
        table, words = inputs.without_words(table, named=features is not None)
        rule = rule or inputs.read_rule("histogram" if table.is_discrete else "lda")
        if screen and table.is_discrete:
            raise InputError("needs continuous features, but these are discrete", ("screen",))
        if select is not None:
            rule = with_selection(rule, table, select, screen)
        elif screen:
            table = inputs.screened(table)
        problem = pose(table, rule, prior, origin, c, seed)
    left_out = [f"left out, as text among numbers: {cautions.listed(words)}"] if words else []
    try:
        result = _assessment(problem, level, left_out)
    except Exception as error:
        if not any(part.runs_user_code for part in rule.with_parts()):
            raise
        raise RunError(f"`{rule.label}` failed on the table or a part of it: {error}") from error
    for message in result.warnings:
        warnings.warn(message, stacklevel=2)
    return result


def _assessment(problem: Problem, level: float, messages: list[str]) -> Assessment:
    table, final, setting = problem.table, problem.final, problem.final.setting
    n0, n1 = final.sample.class_sizes[:, 0].tolist()
    tested = CrossValidatedError.of(problem.trained, problem.c)
    posterior = PosteriorError(setting.belief(), final.sample, final.classifiers)
    found = estimates(problem, posterior)
    low, high = Recommended(level=level, c=problem.c).clipped(problem.trained)[:, 0].tolist()
    law: ErrorLaw = posterior
    if unfit := cautions.posterior_is_unfit(problem):
        law = tested
        messages = [*messages, f"{unfit}. The RMS and the interval come from cross-validation"]
    interval = law.interval(level)
    if not unfit:
        chance = cautions.chance_error(problem.trained, problem.c)
        doubts = cautions.about_the_interval(tested, interval, (low, high), chance)
        messages = [*messages, *doubts]
    rms = {name: float(law.rms(estimate)[0]) for name, estimate in found.items()}
    return Assessment(
        n=n0 + n1,
        n0=n0,
        n1=n1,
        class0=table.classes[0],
        class1=table.classes[1],
        features=problem.features,
        candidates=len(table.features),
        bins=setting.space.size if setting.space.discrete else None,
        rule=block(problem.trained.rule),
        prior=prior_in_force(setting),
        calibration=_calibration(problem),
        estimates=found,
        rms=rms,
        conditional_rms=rms["bayes"],
        interval=tuple(interval[:, 0].tolist()),
        level=level,
        basis="cross-validation" if unfit else "posterior",
        cross_validated_interval=tuple(tested.interval(level)[:, 0].tolist()),
        recommended={"estimator": "cv", "estimate": found["cv"], "interval": (low, high)},
        bounds=distribution_free_bounds(problem),
        notes=table.notes,
        warnings=(*messages, *cautions.about_normality(problem)),
        _problem=problem,
    )


def _calibration(problem: Problem) -> dict[str, float] | None:
    if not isinstance(problem.final.setting.belief(), CalibratedBelief):
        return None
    used = len(problem.features)
    found = Calibration.of(problem.final.sample.whole(), used)
    return {
        "nu": found.nu.item(),
        "kappa": found.dof.item() + used - 1,
        "scale": found.scale.item(),
    }
