"""What is done with a table, and the cell of one trial that they make together."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab import limits
from simlab.errors import InputError, listed
from simlab.science.cell import Cell
from simlab.science.core.fields import Shares, check_shares, class_count, simplest_shares
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.methods import Rule
from simlab.science.models.base import Model
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import Prior, belief_in, setting_of
from simlab.science.rules.features import Binned
from simlab.science.steps.features import Impute
from simlab.science.steps.pipeline import chain
from simlab.spec.document import Origin, under
from simlab.tables import Table
from simlab.workflows.assessment.preparation import has, links


class _Observed(Model):
    """The population of which one sample has been seen."""

    sample: Any
    c: Any
    levels: tuple[int, ...]

    @property
    def space(self) -> Space:
        bins = self.sample.bins
        return Space(discrete=bins is not None, size=bins or self.sample.features.shape[2])

    @property
    def class_probability(self) -> Shares:
        return self.c

    @property
    def declared_levels(self) -> tuple[int, ...]:
        return self.levels

    @property
    def may_have_gaps(self) -> bool:
        return bool(np.isnan(self.sample.features).any())

    def identity(self) -> dict[str, Any]:
        return {}  # the sample has streams of its own

    def draw(self, *_: Any, **__: Any) -> tuple[Any, Sample]:
        return None, self.sample


@dataclass(frozen=True)
class Procedure:
    """All that is done with a table's values. It holds none of them."""

    rule: Rule
    prior: Prior | None
    c: Shares | None
    """P(class 0) or that of each class, where the class sizes were fixed by design."""
    seed: int
    levels: tuple[int, ...]
    gap_levels: tuple[bool, ...] | None
    """If the rule takes bins, which features have one more level, for their gaps."""

    @classmethod
    def of(cls, table: Table, rule: Rule, prior: Prior | None, c: Any, seed: int) -> "Procedure":
        levels, gaps = table.level_counts, None
        if table.is_discrete and not isinstance(links(rule)[1], Binned):
            counts = table.gap_counts
            gaps = tuple(name in counts for name in table.features)
            levels = tuple(np.add(levels, gaps).tolist())
            if math.prod(levels) > limits.BINS:
                raise InputError(
                    f"the levels of {len(levels):,} features make more combinations than the limit "
                    f"of {limits.BINS:,} bins; keep fewer with `features` or `select`"
                )
        return cls(rule, prior, c, seed, levels, gaps)

    def points(self, values: Floats) -> NDArray[Any]:
        """(1, samples, …): as the rule takes them."""
        if self.gap_levels is None:
            return values[None]
        levels = np.where(np.isnan(values), np.subtract(self.levels, 1), values).astype(int)
        return np.ravel_multi_index(tuple(levels.T), self.levels).astype(np.int32)[None]

    def refuse_gaps(self, values: Floats, features: tuple[str, ...]) -> None:
        """Those of new samples that the rule cannot take."""
        may_lack = np.array(self.gap_levels or has(self.rule, Impute))
        is_bad = (np.isinf(values) | (np.isnan(values) & ~may_lack)).any(axis=0)
        if names := [repr(features[column]) for column in np.flatnonzero(is_bad)]:
            raise InputError(f"a value is missing or infinite in {listed(names)}")

    def sample(self, table: Table) -> Sample:
        """In the order of the rows, so that no fold depends on the units or the positive class."""
        assert table.labels is not None
        return Sample(
            self.points(table.values),
            table.labels[None],
            Streams.at(f"assess {self.seed}", np.arange(1)),
            len(table.classes),
            bins=None if self.gap_levels is None else math.prod(self.levels),
            groups=np.unique(table.groups, return_inverse=True)[1][None] if table.groups else None,
        )

    def cell(self, table: Table, origin: Origin | None = None, key: str = "rule") -> Cell:
        """With its parts checked. The prior came from `origin`, and the rule as `key`."""
        sample = self.sample(table)
        if sample.n > limits.SAMPLE_SIZE:
            raise InputError(f"{sample.n:,} samples are past the limit of {limits.SAMPLE_SIZE:,}")
        rule, prior, origin = self.rule, self.prior, origin or Origin("prior")
        sampling, sizes = Sampling(n=sample.n), sample.class_sizes[:, 0].tolist()
        if self.c is not None:
            check_shares(self.c, sample.classes)
            sampling = Sampling(n=sample.n, scheme="stratified", sizes=sizes)
        c = stated = prior.c if prior and "c" in prior.model_fields_set else self.c
        # A rule that takes c as known, such as Hughes', is told the sample's shares.
        if not isinstance(c, float | tuple) or class_count(c) != sample.classes:
            c = simplest_shares(tuple(size / sample.n for size in sizes))
        model = _Observed(sample=sample, c=c, levels=self.levels)
        setting, (steps, base) = setting_of(model, sampling, prior), links(rule)
        with origin.explaining():
            if self.c not in (None, stated):
                raise InputError("differs from the `c` that is given beside the prior", ("c",))
            if prior and isinstance(base, Binned):
                base, setting = (
                    base.model_copy(update={"prior": prior}),
                    replace(setting, prior=None),
                )
                rule = chain(steps, base)
                belief_in(base.discrete_setting(setting))
            belief_in(setting)
        with under(key):
            rule.check_in(setting)
            if first := rule.split_off_steps()[0]:
                raise InputError(
                    f"`{first[-1].kind}` with `once` would test the rule on points made from those "
                    "that trained it; leave `once` out, or study its effect with `simlab run`"
                )
        return Cell(self.seed, 1, model, setting, (rule,), ())
