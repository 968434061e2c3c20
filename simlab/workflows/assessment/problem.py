"""A table as a batch of one trial, with the rule that is trained on it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.adapters.scikit_learn import Sklearn
from simlab.science.classifiers.mapped import Binning, columns
from simlab.science.core.classifiers import Choice, Classifiers, NotGivenError
from simlab.science.core.fields import (
    Shares,
    check_shares,
    class_count,
    flat_shares,
    simplest_shares,
)
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.core.setting import Setting
from simlab.science.estimators.trained import Trained
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Ints
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import Prior, belief_in
from simlab.science.rules.binned import Binned
from simlab.science.rules.features import FeatureRule
from simlab.science.steps.features import Impute
from simlab.science.steps.pipeline import chain
from simlab.science.steps.selection import Selector, ShapiroWilk, Ttest
from simlab.spec.document import Origin, under
from simlab.tables import Table
from simlab.workflows.assessment.inputs import completed


@dataclass(frozen=True)
class Problem:
    table: Table
    order: Ints
    """The table's row of each point of the sample."""
    complete: Trained
    """The rule on the whole table, with any gaps filled."""
    c: Shares | None
    """P(class 0) or that of each class, where the class sizes were fixed by design."""

    @cached_property
    def trained(self) -> Trained:
        """The whole procedure, which resampling must repeat."""
        whole = replace(
            self.complete, needs=frozenset(["labels"]), fitted=self.complete.classifiers
        )
        if not self.table.has_gaps:
            return whole
        sample = whole.sample.but(features=self.table.values[self.order][None])
        return Trained(chain([Impute()], whole.rule), sample, whole.setting, whole.needs)

    def gives(self, need: Need) -> bool:
        try:
            self.complete.training_responses(need)
        except NotGivenError:
            return False
        return True

    @cached_property
    def final(self) -> Trained:
        """What the prior speaks of: `complete`, or the bins of the selected discrete features."""
        rule, sample, setting = self.complete.rule, self.complete.sample, self.complete.setting
        if not isinstance(rule, Binned):
            return self.complete
        seen = columns(sample.features, self.complete.classifiers.form().features)
        on_bins = rule.discrete_setting(setting)
        points = Binning(rule.cuts)(seen)
        sample = sample.but(features=points, bins=on_bins.space.size, groups=None)
        return Trained(rule.base, sample, on_bins)

    @cached_property
    def columns(self) -> list[int]:
        """Of the features that the classifier uses; after selection, the best first."""
        (selected,) = selections(self.complete.classifiers, 1)
        return list(range(len(self.table.features))) if selected is None else selected.tolist()

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.table.features[column] for column in self.columns)

    @cached_property
    def selects(self) -> bool:
        """Whether the rule looks at the labels to choose among the features."""
        size = self.complete.setting.space.size
        return any(
            (isinstance(part, Selector) and part.features < size)
            or (isinstance(part, Sklearn) and _selects_inside(part))
            for part in self.complete.rule.with_parts()
        )


def selections(classifiers: Classifiers, sets: int) -> list[Ints | None]:
    """The columns that each set's classifier selected, if it did."""
    form = classifiers.form()
    if form.features is not None:
        selected = form.features.reshape(-1, form.features.shape[2])
        return list(np.broadcast_to(selected, (sets, selected.shape[1])))
    if isinstance(form, Choice):
        options = [selections(option, sets) for option in form.options]
        return [options[winner][place] for place, winner in enumerate(form.chosen.flat)]
    return [None] * sets


def sklearn_parts(rule: Sklearn) -> list[Any]:
    from simlab.science.adapters.sklearn_objects import build_classifier, nested_objects

    return list(nested_objects(build_classifier(rule.estimator, rule.params)))


def _selects_inside(rule: Sklearn) -> bool:
    from sklearn.feature_selection import SelectorMixin

    return any(isinstance(part, SelectorMixin) for part in sklearn_parts(rule))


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
        raise InputError(f"the rule `{rule.kind}` {problem}", ("select",))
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


def pose(
    table: Table, rule: Rule, prior: Prior | None, origin: Origin, c: Shares | None, seed: int
) -> Problem:
    """Check that the parts fit together."""
    space, sample, order = _as_sample(table, rule, Streams.at(f"assess {seed}", np.arange(1)))
    if sample.n > limits.SAMPLE_SIZE:
        raise InputError(f"{sample.n:,} samples are past the limit of {limits.SAMPLE_SIZE:,}")
    with origin.explaining():
        if c is not None and prior and "c" in prior.model_fields_set and prior.c != c:
            raise InputError("differs from the `c` that is given beside the prior", ("c",))
    setting = _setting(space, sample, prior, c)
    with origin.explaining():
        if prior and isinstance(rule, Binned):
            rule, setting = rule.model_copy(update={"prior": prior}), replace(setting, prior=None)
            belief_in(rule.discrete_setting(setting))
        belief_in(setting)
    with under("rule"):
        rule.check(setting)
        if steps := rule.split_off_steps()[0]:
            raise InputError(
                f"`{steps[-1].kind}` with `once` would test the rule on points made from those "
                "that trained it; leave `once` out, or study its effect with `simlab run`"
            )
    return Problem(table, order, Trained(rule, sample, setting), c)


def _as_sample(table: Table, rule: Rule, streams: Streams) -> tuple[Space, Sample, Ints]:
    """The points are in an order of their own, so that sorting the spreadsheet changes no fold."""
    assert table.labels is not None
    subjects = np.unique(table.groups or [""] * len(table.labels), return_inverse=True)[1]
    if table.is_discrete and not isinstance(rule, Binned):
        try:
            bins, count = table.bins()
        except InputError as error:  # too many, whether or not the user asked to discretize
            raise InputError(f"{error}, or with `select`") from None
        space, order = Space(discrete=True, size=count), np.lexsort((subjects, bins, table.labels))
        points: NDArray[Any] = bins[order]
    else:
        known = np.nan_to_num(table.values)
        order = np.lexsort([subjects, known[:, 0], known.sum(axis=1), table.labels])
        space = Space(discrete=False, size=len(table.features))
        points = completed(table.values[order])
    has_repeats = table.groups and subjects.max() + 1 < len(subjects)
    sample = Sample(
        points[None],
        table.labels[order][None],
        streams,
        len(table.classes),
        bins=space.size if space.discrete else None,
        groups=subjects[order][None] if has_repeats else None,
    )
    return space, sample, order


def _setting(space: Space, sample: Sample, prior: Prior | None, c: Shares | None) -> Setting:
    sampling, sizes = Sampling(n=sample.n), sample.class_sizes[:, 0].tolist()
    if c is not None:
        check_shares(c, sample.classes)
        sampling = Sampling(n=sample.n, scheme="stratified", sizes=sizes)
    believed = flat_shares(sample.classes) if c is None else c
    # A rule that takes c as known, such as Hughes', is told the sample's shares.
    known = prior.c if prior and "c" in prior.model_fields_set else c
    if not isinstance(known, float | tuple) or class_count(known) != sample.classes:
        known = simplest_shares(tuple(size / sample.n for size in sizes))
    return Setting(space, sampling, known, believed, prior)
