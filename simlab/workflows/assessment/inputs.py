"""The user's rule, prior and table, made to fit one another."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from simlab import limits
from simlab.errors import InputError, listed
from simlab.science.adapters.scikit_learn import Sklearn
from simlab.science.core.fields import Shares, simplest_shares
from simlab.science.core.kinds import kinds_of
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.shapiro_wilk import gaussian_p_values
from simlab.science.priors.base import Prior
from simlab.science.priors.dirichlet import Dirichlet
from simlab.science.rules.discriminants.rules import Discriminant
from simlab.science.rules.features import Binned, FeatureRule
from simlab.science.rules.histogram import Histogram
from simlab.science.rules.neighbours import Knn
from simlab.science.rules.penalised.rules import Logistic, Svm
from simlab.science.rules.posterior.rules import MaxMeanAccuracy
from simlab.science.rules.trees import Tree
from simlab.science.steps.base import Transform
from simlab.science.steps.features import Impute, OneHot
from simlab.science.steps.pipeline import Pipeline
from simlab.science.steps.selection import ShapiroWilk, Ttest
from simlab.spec.document import Origin, parse_yaml, read_yaml, under
from simlab.tables import Table
from simlab.tables.identifiers import is_split

NORMALITY_ALPHA = 0.05

# A column of whole numbers with more values than this is a measurement, unless the user says not.
_MOST_LEVELS = 10
GAP = "(missing)"
"""The level of a discrete feature's gaps."""


def read_rule(given: Any) -> Rule:
    """From a kind, a block, that block as YAML text, a scikit-learn name or an object."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        given = parse_yaml(given, "rule")[0]
    elif isinstance(given, str) and "." in given:
        given = {"kind": "sklearn", "estimator": given}
    with under("rule"):
        return Rule.parse(given)


def imputes(rule: Rule | None) -> bool:
    return rule is not None and any(isinstance(part, Impute) for part in rule.with_parts())


def read_prior(given: Any) -> tuple[Prior | None, Origin]:
    """From a file that holds one block, a kind, a block or an object; and where it came from."""
    origin = Origin("prior")
    if given is None:
        return None, origin
    is_kind = isinstance(given, str) and given in kinds_of("model") and not Path(given).is_file()
    if isinstance(given, str | os.PathLike) and not is_kind:
        given, origin = read_yaml(Path(given).expanduser())
    with origin.explaining():
        if isinstance(given, dict) and "prior" in given:
            raise InputError("give the block alone, without the key `prior` above it")
        return Prior.parse(given), origin


def read_shares(given: float | Sequence[float] | None) -> Shares | None:
    if given is None:
        return None
    shares = tuple(np.ravel(given).astype(float).tolist())
    if not all(0 < share < 1 for share in shares):
        raise InputError(f"must be strictly between 0 and 1, not {given}", ("c",))
    with under("c"):
        return simplest_shares(shares) if shares[1:] else shares[0]


def refuse_lone_samples(table: Table) -> None:
    """Among many classes, one of a single sample is mostly a slip, and is always missed."""
    lone = [
        name for name, size in zip(table.classes, class_subjects(table), strict=True) if size < 2
    ]
    if lone and len(table.classes) > 2:
        raise InputError(
            f"too small to assess, with one {'subject' if table.groups else 'sample'}: "
            f"{listed([*map(repr, lone)])}. List the other classes under `classes`, or merge it "
            "with a similar one"
        )


def class_subjects(table: Table) -> list[int]:
    """How many subjects each class has; without `groups`, each sample is one."""
    subjects = np.array(table.groups or range(len(table.values)))
    return [len(set(subjects[table.labels == label])) for label in range(len(table.classes))]


def without_splits(table: Table) -> Table:
    """A column that says `train` or `test` is no feature, though it often predicts the class."""
    splits = [name for name, words in table.recipe.words.items() if is_split(words)]
    kept = [column for column, name in enumerate(table.features) if name not in splits]
    if not kept or len(kept) == len(table.features):
        return table
    return table.take(kept).noting(
        f"Left out, as a split into training and test: {listed(splits)}."
    )


def typed(table: Table, rule: Rule | None, prior: Prior | None, selects: bool) -> Table:
    """The table with every feature discrete, or every feature that is not words continuous.

    The rule or the prior decides, if either suits only one. Otherwise the values do.
    """
    words = table.recipe.words
    if table.is_discrete and any(len(words.get(name, ())) != 2 for name in table.features):
        return table
    discrete = _needs_bins(rule, prior)
    if discrete is None:
        discrete = _looks_discrete(table, selects)
    if not discrete:
        return table.with_two_words_as_numbers()
    for name, values, levels in zip(table.features, table.values.T, table.levels, strict=True):
        is_whole = not np.nan_to_num(values % 1).any()
        if levels is None and not is_whole and len(np.unique(values)) > _MOST_LEVELS:
            raise InputError(
                f"{name!r} is continuous, but the rule or the prior is one for "
                "discrete features; set `discretize` to 2 or 3"
            )
    return _with_unseen_bins(table, prior) or table.discretized("distinct")


def with_gaps_as_levels(table: Table) -> Table:
    """Bins have no mean to impute, so a gap is one more level."""
    gaps = np.isnan(table.values)
    sizes = [len(levels or ()) for levels in table.levels]
    has_gap = set(np.flatnonzero(gaps.any(axis=0)))
    levels = (
        (*(each or ()), GAP) if column in has_gap else each
        for column, each in enumerate(table.levels)
    )
    table = replace(table, values=np.where(gaps, sizes, table.values), levels=tuple(levels))
    return table.noting("The features are discrete, so a gap counts as a level of its own.")


def _needs_bins(rule: Rule | None, prior: Prior | None) -> bool | None:
    for part in (part for kind in (rule, prior) if kind for part in kind.with_parts()):
        if isinstance(part, Transform):
            return None if isinstance(part, OneHot) else False
        if isinstance(part, Histogram | MaxMeanAccuracy | Dirichlet):
            return True
        is_continuous = isinstance(part, Discriminant | Binned | Knn | Tree | Logistic | Svm)
        if is_continuous or part.kind in ("normal_wishart", "calibrated"):
            return False
    # On bins, a scikit-learn classifier would see bin numbers in place of the features.
    return False if isinstance(rule, Sklearn) else None


def _looks_discrete(table: Table, selects: bool) -> bool:
    bins, most = 1, np.clip(len(table.values) // 2, 3, _MOST_LEVELS)
    for values, levels in zip(table.values.T, table.levels, strict=True):
        count = len(np.unique(values))
        if levels is None and (count > most or (values % 1).any()):
            return False
        bins *= 1 if selects else count
        if bins > limits.BINS:
            return False
    return True


def _with_unseen_bins(table: Table, prior: Prior | None) -> Table | None:
    """One column of bin numbers, where the prior has bins that the sample happens to miss."""
    if not isinstance(prior, Dirichlet) or table.levels != (None,):
        return None
    try:
        bins = prior.space.size
    except InputError:
        return None
    values = table.values[:, 0]
    starts = [first for first in (0, 1) if np.isin(values, np.arange(bins) + first).all()]
    is_symmetric = not any(isinstance(value, tuple) for _, value in prior)
    if len(starts) != 1 and not (starts and is_symmetric):
        return None
    names = tuple(str(number + starts[0]) for number in range(bins))
    recipe = replace(
        table.recipe,
        cuts={
            table.features[0]: np.arange(starts[0] + 0.5, starts[0] + bins - 1, dtype=np.float64)
        },
    )
    return replace(table, values=table.values - starts[0], levels=(names,), recipe=recipe)


def without_words(table: Table, named: bool) -> tuple[Table, list[str]]:
    """A continuous table less its columns of words, and their names."""
    if table.is_discrete:
        return table, []
    words = [column for column, levels in enumerate(table.levels) if levels]
    for column in words:
        levels = table.levels[column] or ()
        # Digits suggest measurements that were typed with their units.
        if named or any(char.isdigit() for level in levels for char in level):
            raise InputError(
                f"{table.features[column]!r} holds text, such as {levels[0]!r:.40}, among "
                "continuous features; leave it out with `exclude`, or set `discretize`; "
                "or, if it names subjects, give it as `groups`"
            )
    kept = [column for column in range(len(table.features)) if column not in words]
    return table.take(kept), [table.features[column] for column in words]


def with_selection(rule: Rule, table: Table, count: int, screen: bool) -> Rule:
    if not isinstance(count, int | np.integer) or not 1 <= count <= len(table.features):
        message = f"must be from 1 to the table's {len(table.features):,} features, not {count}"
        raise InputError(message, ("select",))
    if count == len(table.features):
        return rule
    selector = (ShapiroWilk if screen else Ttest)(features=int(count))
    if table.is_discrete:
        return Binned(base=rule, cuts=_cuts_between_levels(table), select=selector)
    if not isinstance(rule, FeatureRule) or rule.select:
        problem = "has its own" if isinstance(rule, FeatureRule) else "cannot select features"
        step = f"; add {{kind: {selector.kind}, features: {count}}} to its steps"
        advice = step * isinstance(rule, Pipeline)
        raise InputError(f"the rule `{rule.kind}` {problem}{advice}", ("select",))
    return rule.model_copy(update={"select": selector})


def _cuts_between_levels(table: Table) -> tuple[float, ...]:
    for name, levels in zip(table.features, table.levels, strict=True):
        if levels and len(levels) > 2 and not all(level[-1].isdigit() for level in levels):
            raise InputError(
                f"a t test cannot rank {name!r}, whose {len(levels)} categories have no order; "
                "leave it out with `exclude`, or number them",
                ("select",),
            )
    most = max(2, *(len(levels or ()) for levels in table.levels))
    return tuple(level + 0.5 for level in range(most - 1))


def screened(table: Table) -> Table:
    """Without the features that are not Gaussian. The test ignores the gap between the classes."""
    assert table.labels is not None
    passes = (
        gaussian_p_values(completed(table.values), table.labels, len(table.classes))
        >= NORMALITY_ALPHA
    )
    if not passes.any():
        raise InputError("no feature passes the Shapiro-Wilk test; try `transform`", ("screen",))
    note = (
        f"{(~passes).sum():,} of {len(passes):,} features fail the Shapiro-Wilk test, "
        "and are left out."
    )
    return table.take(np.flatnonzero(passes).tolist()).noting(note)


def completed(values: Floats) -> Floats:
    """With each gap filled by its feature's mean over all the samples."""
    gaps = np.isnan(values)
    return (
        np.where(gaps, np.nanmean(values, axis=-2, keepdims=True), values) if gaps.any() else values
    )
