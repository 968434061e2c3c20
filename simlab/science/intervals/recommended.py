"""An interval that widens where the sample shows that the rule's fits are unstable."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from simlab.errors import InputError
from simlab.science.core.fields import KnownClassProbability, check_shares
from simlab.science.core.responses import Need, Responses
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Folds
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.base import Interval
from simlab.science.intervals.formulas import Ends, normal_quantile, wilson
from simlab.science.measures.auc import Auc
from simlab.science.measures.base import ERROR_RATE, Share, mean_where_defined
from simlab.science.numerics.arrays import Floats, midranks
from simlab.science.priors.setting import Setting

FOLDS, PARTITIONS = 10, 10
_FEW_FOLDS = 3
# By chance the AUC has a variance near n/(12·n₀·n₁), as would a share of ¾ · 4·n₀·n₁/n tests.
_AUC_TESTS_PER_POINT = 0.75

# These were fitted, for the level 0.95, to the first set in benchmarks/coverage_settings.py.
_POINTS_PER_TEST_BELOW, _POINTS_PER_TEST_ABOVE = 1.6, 1.15
_MISTAKES_PER_INSTABILITY = 40
_SHARE_OF_THE_RISE = 0.75
_AUC_DOUBT = 2  # a rank varies less between partitions than a label does


class Recommended(Interval):
    """Wilson's interval around cross-validation, widened where the fits are unstable.

    The lower end falls if the same point is labelled rightly in some partitions and wrongly in
    others. The upper end rises if the error grows when the rule has fewer points to train on.

    Examples
    --------
    >>> from simlab.kinds import Recommended
    >>> intervals = [Recommended(), Recommended(name="for_auc", measure="auc")]
    """

    kind: ClassVar[str] = "recommended"

    c: KnownClassProbability | None = None
    """The probability of class 0 in the population, or a list with that of each class. Give it if
    the sample's class sizes do not reflect the population. The classes are then weighted by it.
    """

    def check(self, setting: Setting) -> None:
        self.require_points(setting, 2)
        check_shares(self.c, setting.classes)
        if not isinstance(self.target, Share | Auc):
            raise InputError(
                f"`{self.kind}` needs a share of points, such as `sensitivity`, or the `auc`; "
                f"for `{self.target.label}`, use `corrected_t` or `conservative_z`",
                ("measure",),
            )

    def points_kept(self, setting: Setting) -> int:
        return 4 * PARTITIONS * setting.sampling.n

    @np.errstate(invalid="ignore", divide="ignore")
    def bounds(self, trained: Trained) -> Ends:
        misses = self._misses(trained, FOLDS)
        rate, points = _rate(misses), effective_points(misses, trained.sample)
        doubtful = _MISTAKES_PER_INSTABILITY * _instability(misses)
        if isinstance(self.target, Auc):
            points *= _AUC_TESTS_PER_POINT
            doubtful = _AUC_DOUBT * doubtful + 1
        rise = np.fmax(_rate(self._misses(trained, _FEW_FOLDS)) - rate, 0)
        scale = normal_quantile(self.level) / normal_quantile(0.95)
        hopeful = rate - scale * doubtful / points
        fearful = rate + scale * _SHARE_OF_THE_RISE * rise
        low = wilson(hopeful.clip(min=0), points / _POINTS_PER_TEST_BELOW, self.level)[0]
        high = wilson(fearful.clip(max=1), points / _POINTS_PER_TEST_ABOVE, self.level)[1]
        if self.target is ERROR_RATE or isinstance(self.target, Auc):
            low, high = self._knowing_that_rules_learn(
                low, high, rate, points, 1 - 1 / trained.sample.classes
            )
        if isinstance(self.target, Auc):
            # The refit that tests a lone point has not seen its class, so it shows nothing.
            is_testable = trained.sample.class_sizes.min(axis=0) > 1
            low, high = np.where(is_testable, low, 0), np.where(is_testable, high, 1)
        return (1 - high, 1 - low) if self.target.better == "higher" else (low, high)

    def _misses(self, trained: Trained, folds: int) -> Responses:
        """Whether each point was a miss in each partition, with its weight there."""
        measure, need = self.target, self.target.needs
        held_out = trained.held_out_responses(partitions(trained.sample, need, folds), need)
        if not isinstance(measure, Share):
            return _misranked(held_out)
        held_out = held_out.weighted(self.c)
        misses = np.not_equal(measure.terms(held_out), measure.better == "higher")
        return replace(held_out, values=misses, weights=held_out.weights * measure.among(held_out))

    def _knowing_that_rules_learn(
        self, low: Floats, high: Floats, rate: Floats, points: Floats, guessing: float
    ) -> Ends:
        """A fit is seldom much worse than guessing, though cross-validation often says so.

        It takes a signal that is fitted the wrong way round, and only a weak one can be.
        """
        ceiling = np.maximum(rate, guessing + normal_quantile(self.level) / (2 * np.sqrt(points)))
        floor = wilson(np.array(guessing), points / _POINTS_PER_TEST_BELOW, self.level)[0]
        is_surely_worse = low > guessing
        return np.minimum(low, floor), np.where(is_surely_worse, high, np.minimum(high, ceiling))


def partitions(sample: Sample, need: Need = "labels", folds: int = FOLDS) -> Folds:
    """Ten of them, so that little depends on the luck of one.

    The scores of different refits are ranked together, so those must see the same class shares.
    """
    return Folds(min(folds, sample.subject_count), PARTITIONS, stratify=need == "scores")


def effective_points(tests: Responses, sample: Sample) -> Floats:
    """As many equal tests as would be as precise as the weighted ones of a partition.

    The tests of one subject count as one, since they may all agree.
    """
    if sample.groups is not None:
        weights = np.zeros((len(sample), sample.subject_count, tests.shape[2]))
        np.add.at(weights, (np.arange(len(sample))[:, None], sample.groups), tests.weights)
        tests = Responses(weights, np.zeros((1, 1, 1), np.uint8), weights)
    return mean_where_defined(tests.total() ** 2 / tests.total(tests.weights))


def _misranked(held_out: Responses) -> Responses:
    """The share of the other class that each point is misranked against. Its mean is 1 − AUC."""
    ranks, is_class1 = np.apply_along_axis(midranks, 1, held_out.values), held_out.labels == 1
    # Lifted above class 0, each point of class 1 keeps its rank within its class.
    apart = np.apply_along_axis(midranks, 1, ranks + ranks.shape[1] * is_class1)
    n0 = (~is_class1).sum(axis=1, keepdims=True)
    others = np.where(is_class1, n0, ranks.shape[1] - n0)
    return replace(held_out, values=np.abs(apart - ranks) / others).weighted(0.5)


def _rate(misses: Responses) -> Floats:
    return mean_where_defined(misses.mean(misses.values))


def _instability(misses: Responses) -> Floats:
    """The variance of a point's miss between partitions, on average: from 0 to ¼."""
    weights = np.broadcast_to(misses.weights, misses.shape)
    mass, missed = weights.sum(axis=2), (weights * misses.values).sum(axis=2)
    squares = (weights * misses.values * misses.values).sum(axis=2)
    return np.nansum(squares - missed**2 / mass, axis=1) / mass.sum(axis=1)
