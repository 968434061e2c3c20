"""A table as a batch of one trial, with the rule that is trained on it."""

from dataclasses import dataclass, replace

import numpy as np

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.adapters.scikit_learn import Sklearn
from simlab.science.classifiers.wrappers import columns
from simlab.science.core.bins import DiscreteSample
from simlab.science.core.fields import Beta
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import Prior
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule
from simlab.science.rules.binned import Binned
from simlab.science.rules.features import FeatureRule
from simlab.science.rules.selection import Selector, ShapiroWilk, Ttest
from simlab.spec.document import Origin, under
from simlab.tables import Table


@dataclass(frozen=True)
class Problem:
    table: Table
    trained: Trained
    """The whole procedure, which resampling must repeat."""
    c: float | None
    """P(class 0), where the class sizes were fixed by design."""

    @cached_property
    def final(self) -> Trained:
        """What the prior speaks of: the same, or the bins of the selected discrete features."""
        rule, sample, setting = self.trained.rule, self.trained.sample, self.trained.setting
        if not isinstance(rule, Binned):
            return self.trained
        seen = columns(sample.features, self.trained.classifiers.form().features)
        sample = Sample(seen, sample.labels, sample.streams)
        return Trained(
            rule.base, rule.discrete_sample(sample, setting), rule.discrete_setting(setting)
        )

    @property
    def features(self) -> tuple[str, ...]:
        """Those that the classifier uses; after selection, the best first."""
        if (selected := self.trained.classifiers.form().features) is not None:
            return tuple(self.table.features[column] for column in selected[0, 0])
        return self.table.features

    @cached_property
    def selects(self) -> bool:
        """Whether the rule looks at the labels to choose among the features."""
        size = self.trained.setting.space.size
        return any(
            (isinstance(part, Selector) and part.features < size)
            or (isinstance(part, Sklearn) and _selects_inside(part))
            for part in self.trained.rule.with_parts()
        )


def _selects_inside(rule: Sklearn) -> bool:
    from sklearn.feature_selection import SelectorMixin

    from simlab.science.adapters.sklearn_objects import build_classifier, nested_objects

    parts = nested_objects(build_classifier(rule.estimator, rule.params))
    return any(isinstance(part, SelectorMixin) for part in parts)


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
    table: Table, rule: Rule, prior: Prior | None, origin: Origin, c: float | None, seed: int
) -> Problem:
    """Check that the parts fit together."""
    assert table.labels is not None
    streams = Streams.at(f"assess {seed}", np.arange(1))
    sample: Sample
    if table.is_discrete and not isinstance(rule, Binned):
        try:
            bins, count = table.bins()
        except InputError as error:  # too many, whether or not the user asked to discretize
            raise InputError(f"{error}, or with `select`") from None
        space = Space(discrete=True, size=count)
        sample = DiscreteSample.from_points(bins[None], table.labels[None], count, streams)
    else:
        # In an order of their own, so that sorting the spreadsheet changes no fold.
        order = np.lexsort([table.values[:, 0], table.values.sum(axis=1), table.labels])
        space = Space(discrete=False, size=len(table.features))
        sample = Sample(table.values[order][None], table.labels[order][None], streams)
    if sample.n > limits.SAMPLE_SIZE:
        raise InputError(f"{sample.n:,} samples are past the limit of {limits.SAMPLE_SIZE:,}")
    with origin.explaining():
        if c is not None and prior and "c" in prior.model_fields_set and prior.c != c:
            raise InputError("differs from the `c` that is given beside the prior", ("c",))
    setting = _setting(space, sample, prior, c)
    with origin.explaining():
        if prior and isinstance(rule, Binned):
            rule, setting = rule.model_copy(update={"prior": prior}), replace(setting, prior=None)
            rule.discrete_setting(setting).belief()
        setting.belief()
    with under("rule"):
        rule.check(setting)
    return Problem(table, Trained(rule, sample, setting), c)


def _setting(space: Space, sample: Sample, prior: Prior | None, c: float | None) -> Setting:
    sampling, belief = Sampling(n=sample.n), Beta(beta=(1, 1)) if c is None else c
    if c is not None:
        if not 0 < c < 1:
            raise InputError(f"must be strictly between 0 and 1, not {c}", ("c",))
        sampling = Sampling(n=sample.n, scheme="stratified", n0=int(sample.class_sizes[0, 0]))
    default = Prior.parse(
        {"kind": "dirichlet" if space.discrete else "normal_wishart", "c": belief}
    )
    # A rule that takes c as known, such as Hughes', is told the sample's share.
    share = float(sample.class_sizes[0, 0] / sample.n)
    known = prior.c if prior and "c" in prior.model_fields_set else c
    return Setting(space, sampling, known if isinstance(known, float) else share, default, prior)
