"""How good a classifier trained on one real table is, and how sure that is."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from simlab.errors import InputError, RunError, listed
from simlab.science.core.faults import FitError
from simlab.science.intervals.error_laws import CrossValidatedError, ErrorLaw, PosteriorError
from simlab.science.measures.base import ERROR_RATE
from simlab.science.measures.rates import BalancedError
from simlab.science.priors.base import belief_in
from simlab.science.priors.calibrated import CalibratedBelief, Calibration
from simlab.science.rules.features import Binned
from simlab.spec.document import Origin
from simlab.tables import read_table
from simlab.tables.gaps import Missing
from simlab.tables.table import Discretize, Table
from simlab.workflows.assessment import cautions, inputs
from simlab.workflows.assessment.performance import Performance, distribution_free_bounds, estimates
from simlab.workflows.assessment.planning import block, prior_in_force
from simlab.workflows.assessment.problem import Problem, pose
from simlab.workflows.assessment.result import Assessment


def assess(
    data: Any,
    label: str = "label",
    *,
    labels: Any = None,
    groups: str | None = None,
    missing: Missing | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    rule: Any = None,
    prior: Any = None,
    select: int | None = None,
    screen: bool = False,
    discretize: Discretize | None = None,
    c: float | Sequence[float] | None = None,
    level: float = 0.95,
    seed: int = 0,
    **reading: Any,
) -> Assessment:
    """Train a rule on one real table, estimate its error, and say how sure the estimate is.

    Parameters
    ----------
    data : str, path or pandas.DataFrame
        The table, or a name such as `sklearn:breast_cancer`.
    label : str, default 'label'
        The column that holds the classes. For more than two classes, pass `classes="all"`.
    labels : str, path or pandas.DataFrame, optional
        A sample sheet or a CLS file that has that column, if the table does not.
    groups : str, optional
        The column that names each sample's subject. Every split then keeps a subject's samples
        together.
    missing : {'drop', 'impute'}, optional
        Whether to drop the file's rows that have a missing value, or to impute the values anew in
        every refit. By default, a missing value is an error, unless the rule has the step `impute`.
    features : list of str, optional
        The feature columns. By default, they are all but the label and the identifiers.
    exclude : list of str, optional
        Columns that are not features.
    rule : str, dict, Rule or scikit-learn classifier, optional
        The rule. The default is `histogram` on discrete features, and `lda` on continuous ones.
    prior : str, path, dict or Prior, optional
        A prior as in a spec, or a file that holds one. The default is non-informative.
    select : int, optional
        Keep this many features, by a t test that every refit repeats.
    screen : bool, default False
        Whether to use only the features that pass a Shapiro-Wilk test of normality.
    discretize : {2, 3, 'distinct'}, optional
        Cut each feature into 2 or 3 levels, or give each of its distinct values a level.
    c : float or list of float, optional
        The probability of class 0 in the population, or that of each class. Give it if the class
        sizes were fixed by design.
    level : float, default 0.95
        The level of the intervals.
    seed : int, default 0
        The seed of the folds, the resamples and the draws from the posterior.
    **reading
        How to read the table: `transform`, `top_variance`, `class0`, `positive`, `classes`,
        `genes_in_rows`, `no_header` and `sheet`, as in `simlab.kinds.Dataset`.

    Returns
    -------
    Assessment
        The estimates, their intervals and the trained classifier. Print it for a report.

    Examples
    --------
    >>> import pandas as pd
    >>> import simlab
    >>> marker = [0] * 16 + [1] * 4 + [0] * 4 + [1] * 16
    >>> table = pd.DataFrame({"marker": marker, "status": ["control"] * 20 + ["sick"] * 20})
    >>> found = simlab.assess(table, "status")
    >>> round(found.estimates["cv"], 2), found.beats_baseline
    (0.2, True)
    """
    with Origin(name="").explaining():
        if not 0 < level < 1:
            raise InputError(f"must be strictly between 0 and 1, not {level}", ("level",))
        rule = None if rule is None else inputs.read_rule(rule)
        missing = missing or ("impute" if inputs.imputes(rule) else None)
        prior, origin = inputs.read_prior(prior)
        features = [features] if isinstance(features, str) else features
        reading["exclude"] = [exclude] if isinstance(exclude, str) else exclude
        reading |= {"labels": labels, "groups": groups, "missing": missing, "features": features}
        table = read_table(
            data, label, discretize=discretize, categorical=True, can_impute=True, **reading
        )
        inputs.refuse_lone_samples(table)
        table = table if features else inputs.without_splits(table)
        if discretize is None:
            table = inputs.typed(table, rule, prior, selects=select is not None)
        table, words = inputs.without_words(table, named=features is not None)
        rule = rule or inputs.read_rule("histogram" if table.is_discrete else "lda")
        if screen and table.is_discrete:
            raise InputError("needs continuous features, but these are discrete", ("screen",))
        if select is not None:
            rule = inputs.with_selection(rule, table, select, screen)
        elif screen:
            table = inputs.screened(table)
        if table.is_discrete and table.has_gaps and not isinstance(rule, Binned):
            table = inputs.with_gaps_as_levels(table)
        posing = partial(
            pose, rule=rule, prior=prior, origin=origin, c=inputs.read_shares(c), seed=seed
        )
        problem = posing(table)
    left_out = [f"left out, as text among numbers: {listed(words)}"] if words else []
    try:
        result = _assessment(problem, level, left_out, posing, missing)
    except Exception as error:
        is_own = any(part.runs_user_code for part in rule.with_parts())
        if not is_own and not isinstance(error, FitError):
            raise
        raise RunError(f"`{rule.label}` failed on the table or a part of it: {error}") from error
    for message in result.warnings:
        warnings.warn(message, stacklevel=2)
    return result


def _assessment(
    problem: Problem,
    level: float,
    messages: list[str],
    posing: Callable[[Table], Problem],
    missing: Missing | None,
) -> Assessment:
    table, final, setting = problem.table, problem.final, problem.final.setting
    sizes = final.sample.class_sizes[:, 0].tolist()
    performance = Performance(problem)
    tested = CrossValidatedError.of(problem.trained, problem.shares)
    posterior = PosteriorError(belief_in(setting), final.sample, final.classifiers)
    found, measures = estimates(problem, posterior), performance.measures
    values = {each.label: performance.estimate(each) for each in (*measures, BalancedError())}
    intervals = {each.label: performance.interval(each, level) for each in measures}
    by_cv, unfit = performance.interval(ERROR_RATE, level), cautions.posterior_is_unfit(problem)
    if unfit:
        doubts = [f"{unfit}. The RMS and the interval come from cross-validation"]
    else:
        credible = posterior.interval(level)
        chance = cautions.chance_error(problem.trained, problem.shares)
        doubts = [*cautions.about_the_prior(tested, credible, chance)]
    doubts += cautions.about_normality(problem)
    leader = "bayes" if setting.prior and not doubts else "cv"
    interval = tuple(credible[:, 0].tolist()) if leader == "bayes" else by_cv
    law: ErrorLaw = tested if unfit else posterior
    rms = {name: float(law.rms(estimate)[0]) for name, estimate in found.items()}
    return Assessment(
        n=sum(sizes),
        n0=sizes[0],
        n1=sizes[1],
        classes=dict(zip(table.classes, sizes, strict=True)),
        class0=table.classes[0],
        class1=table.classes[1],
        features=problem.features,
        candidates=len(table.features),
        bins=setting.space.size if setting.space.discrete else None,
        rule=block(problem.rule),
        prior=prior_in_force(setting),
        calibration=_calibration(problem),
        estimates=found,
        rms=rms,
        conditional_rms=rms["bayes"],
        interval=interval,
        level=level,
        basis="cross-validation" if unfit else "posterior",
        recommended={"estimator": leader, "estimate": found[leader], "interval": interval},
        baseline=performance.baseline,
        beats_baseline=by_cv[1] < performance.baseline,
        measures=values,
        intervals={"error": by_cv, **intervals},
        class_errors=performance.class_errors,
        confusion=performance.confusion.round(6).tolist(),
        selection=performance.selection(),
        subjects=problem.trained.sample.subject_count if table.groups else None,
        bounds=distribution_free_bounds(problem),
        notes=table.notes,
        warnings=(
            *cautions.about_subjects(problem),
            *cautions.about_raw_counts(problem),
            *cautions.about_small_classes(problem),
            *cautions.about_flat_features(problem),
            *cautions.about_the_baseline(performance, found["cv"]),
            *messages,
            *doubts,
        ),
        _performance=performance,
        _pose=posing,
        _missing=missing,
        _posterior_is_doubted=bool(doubts),
    )


def _calibration(problem: Problem) -> dict[str, float] | None:
    if not isinstance(belief_in(problem.final.setting), CalibratedBelief):
        return None
    used = len(problem.features)
    found = Calibration.of(problem.final.sample.whole(), used)
    return {
        "nu": found.nu.item(),
        "kappa": found.dof.item() + used - 1,
        "scale": found.scale.item(),
    }
