"""What a table needs before a rule can take it, as the steps of one pipeline."""

from dataclasses import replace
from functools import partial
from itertools import takewhile
from types import UnionType

import numpy as np

from simlab import limits
from simlab.errors import InputError, listed
from simlab.science.adapters.scikit_learn import Sklearn
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.shapiro_wilk import gaussian_p_values
from simlab.science.priors.base import Prior
from simlab.science.priors.dirichlet import Dirichlet
from simlab.science.rules.features import Binned
from simlab.science.rules.histogram import Histogram
from simlab.science.rules.posterior.rules import MaxMeanAccuracy, Obc
from simlab.science.steps.base import Step, Transform
from simlab.science.steps.features import Impute, Log2, LogCpm, OneHot
from simlab.science.steps.pipeline import Pipeline, chain
from simlab.science.steps.reads import MinReads
from simlab.science.steps.selection import ShapiroWilk, Ttest
from simlab.tables import Table
from simlab.tables.depth import refuse_uneven_depth

NORMALITY_ALPHA = 0.05
SCALING = (MinReads, Log2)
"""The steps that bring counts or intensities to the scale on which they are analysed."""
PREPARING = (*SCALING, OneHot, Impute)

# A column of whole numbers with more values than this is a measurement, unless the user says not.
_MOST_LEVELS = 10
_LOGARITHMS = {
    "log2": "Values were transformed to log2(x + 1).",
    "log_cpm": "Counts were transformed to log2(counts per million + 1).",
}


def links(rule: Rule) -> tuple[tuple[Step, ...], Rule]:
    """Any rule as steps and a base."""
    return (rule.steps, rule.base) if isinstance(rule, Pipeline) else ((), rule)


def has(rule: Rule, sort: type | UnionType) -> bool:
    return any(isinstance(part, sort) for part in rule.with_parts())


def scaled(
    table: Table, transform: str | None, rule: Rule, read: partial[Table], is_cut: bool
) -> tuple[Table, list[Step]]:
    """The table, and the steps that take its logarithms.

    It is `read` again in logarithms where a step will not do: if it lacks some of the file's genes,
    if it `is_cut` before the rule sees it, or if it has words among its numbers.
    """
    is_assumed = transform is None and table.are_counts and not has(rule, Log2)
    transform = "log_cpm" if is_assumed else transform
    if transform in (None, "none"):
        return table, []
    if transform == "log2":
        refuse_uneven_depth(table)
    known, are_named = np.nan_to_num(table.values), read.keywords["features"] is not None
    is_kept = np.ones(len(table.features), bool)
    if silences := table.are_counts and transform == "log_cpm" and not are_named:
        is_kept = MinReads().keeps(known.mean(axis=0)) | np.isin(table.features, [*table.words])
    steps: list[Step] = [MinReads(once=True)] * silences + [
        LogCpm() if transform == "log_cpm" else Log2()
    ]
    is_faulty = transform not in _LOGARITHMS or known.min() < 0 or not known.any(axis=1).all()
    if are_named or is_cut or table.words or is_faulty:  # the reader names any fault
        table, steps = read(transform=transform).take(np.flatnonzero(is_kept).tolist()), []
    undo = " To keep them as they are, set `transform` to none." * is_assumed
    table = table.noting(_LOGARITHMS[transform] + undo)
    if scarce := np.count_nonzero(~is_kept):
        table = table.noting(
            f"Genes with hardly any reads over all the samples were not used ({scarce:,} of "
            f"{len(is_kept):,}). To use them, give a `rule` whose first step is log_cpm."
        )
    return table, steps


def scaling_for(other: Rule, rule: Rule) -> list[Step]:
    """The steps that give a second rule the scale of the first, unless it has its own."""
    return [] if has(other, Log2) else [s for s in links(rule)[0] if isinstance(s, SCALING)]


def needs_bins(table: Table, rule: Rule, prior: Prior | None, selects: bool) -> bool:
    """The rule or the prior decides, if either suits only one sort. Otherwise the values do."""
    parts = [part for kind in (rule, prior) if kind for part in kind.with_parts()]
    for part in parts:
        if isinstance(part, Histogram | MaxMeanAccuracy | Dirichlet):
            return True
        if isinstance(part, Transform | Binned | Sklearn | Prior):
            return False
    if not any(isinstance(part, Obc) or not part.is_built_in() for part in parts):
        return False
    counts = [len(np.unique(values)) for values in table.values.T]
    few = np.clip(len(table.values) // 2, 3, _MOST_LEVELS)
    fit = selects or np.log(counts).sum() <= np.log(limits.BINS)
    return bool(fit and max(counts) <= few and not (table.values % 1).any())


def in_levels(table: Table, prior: Prior | None) -> Table:
    """With a level for each value that a feature has."""
    for name, values, levels in zip(table.features, table.values.T, table.levels, strict=True):
        if not levels and np.nan_to_num(values % 1).any() and len(set(values)) > _MOST_LEVELS:
            raise InputError(
                f"{name!r} is continuous, but the rule or the prior is one for "
                "discrete features; set `discretize` to 2 or 3"
            )
    return _with_unseen_bins(table, prior) or table.discretized("distinct")


def _with_unseen_bins(table: Table, prior: Prior | None) -> Table | None:
    """One column of bin numbers, where the prior has bins that the sample happens to miss."""
    if not isinstance(prior, Dirichlet) or table.levels != (None,):
        return None
    try:
        bins = np.arange(prior.space.size)
    except InputError:
        return None
    starts = [first for first in (0, 1) if np.isin(table.values, bins + first).all()]
    is_symmetric = not any(isinstance(value, tuple) for _, value in prior)
    if len(starts) != 1 and not (starts and is_symmetric):
        return None
    every = replace(table, values=(bins + starts[0])[:, None].astype(float)).discretized("distinct")
    return replace(every, values=table.values - starts[0])


def without_categories(table: Table) -> Table:
    """For a prior of the user's, which speaks of numbers."""
    names = [name for name, levels in zip(table.features, table.levels, strict=True) if levels]
    if not names:
        return table
    if len(names) == len(table.features):
        raise InputError("is for numbers, but every feature is a category", ("prior",))
    table = table.take([column for column, levels in enumerate(table.levels) if not levels])
    return table.noting(
        f"Left out, as categories, which the prior cannot describe: {listed(names)}."
    )


def screened(table: Table) -> Table:
    """Without the features that are not Gaussian. The test ignores the gap between the classes."""
    assert table.labels is not None
    p_values = gaussian_p_values(completed(table.values), table.labels, len(table.classes))
    if not (kept := np.flatnonzero(p_values >= NORMALITY_ALPHA).tolist()):
        raise InputError("no feature passes the Shapiro-Wilk test; try `transform`", ("screen",))
    return table.take(kept).noting(
        f"{len(p_values) - len(kept):,} of {len(p_values):,} features fail the Shapiro-Wilk test "
        "in all the samples, and were left out."
    )


def completed(values: Floats) -> Floats:
    """With each gap filled by its feature's mean over all the samples."""
    gaps = np.isnan(values)
    return np.where(gaps, np.nanmean(values, -2, keepdims=True), values) if gaps.any() else values


def pipeline(
    table: Table, first: list[Step], rule: Rule, imputes: bool, select: int | None, screen: bool
) -> Rule:
    """The rule, after whatever the table needs and the rule does not do itself."""
    selector = _selector(table, select, screen)
    if table.is_discrete:
        if not selector:
            return rule
        rule = Binned(base=rule, cuts=_cuts_between_levels(table))
    if selector and isinstance(rule, Binned) and not rule.select:
        rule, selector = rule.model_copy(update={"select": selector}), None
    own, base = links(rule)
    if table.level_counts and not table.is_discrete and not has(rule, OneHot):
        first = [*first, OneHot()]
    steps = [*first, *own]
    fills = any(isinstance(step, Impute) for step in own) if selector else has(rule, Impute)
    if imputes and not fills:
        place = len([*takewhile(lambda step: isinstance(step, (*SCALING, OneHot)), steps)])
        steps.insert(place, Impute())
    if selector:
        places = (place for place, step in enumerate(steps, 1) if isinstance(step, PREPARING))
        steps.insert(max(places, default=0), selector)
    return chain(steps, base) if len(steps) > len(own) else rule


def _selector(table: Table, count: int | None, screen: bool) -> Ttest | ShapiroWilk | None:
    size = len(table.features) if table.is_discrete else sum(map(_width, table.levels))
    if count is None or count == size:
        return None
    if not isinstance(count, int | np.integer) or not 1 <= count <= size:
        message = f"must be from 1 to the table's {size:,} features, not {count}"
        raise InputError(message, ("select",))
    return (ShapiroWilk if screen else Ttest)(features=int(count))


def _width(levels: tuple[str, ...] | None) -> int:
    return len(levels) if levels else 1


def _cuts_between_levels(table: Table) -> tuple[float, ...]:
    for name, words in table.words.items():
        if name in table.features and words[2:] and not all(word[-1].isdigit() for word in words):
            raise InputError(
                f"a t test cannot rank {name!r}, whose {len(words)} categories have no order; "
                "leave it out with `exclude`, or number them",
                ("select",),
            )
    return tuple(level + 0.5 for level in range(max(2, *map(_width, table.levels)) - 1))
