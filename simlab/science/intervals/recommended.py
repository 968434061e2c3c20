"""An interval that widens where the sample shows that the rule's fits are unstable."""

from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from simlab.errors import InputError
from simlab.science.core.fields import KnownClassProbability, check_shares
from simlab.science.core.responses import Need, Responses
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Folds, RankingFolds
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.base import Interval
from simlab.science.intervals.formulas import Ends, normal_quantile, wilson
from simlab.science.measures import auc_kernels
from simlab.science.measures.auc import Auc
from simlab.science.measures.base import ERROR_RATE, Share, mean_where_defined
from simlab.science.numerics.arrays import Floats, packed
from simlab.science.priors.setting import Setting

FOLDS, PARTITIONS = 10, 10
_FEW_FOLDS = 3


class _Widening(NamedTuple):
    points_per_test_below: float
    points_per_test_above: float
    mistakes_per_instability: float
    doubtful_mistakes: float
    share_of_the_rise: float


# These were fitted, for the level 0.95, to the design sets in benchmarks/coverage_settings.py.
_FOR_SHARES = _Widening(1.6, 1.15, 40, 0, 0.75)
_FOR_THE_AUC = _Widening(2.1, 1.5, 100, 1.3, 0.75)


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
        return (FOLDS if isinstance(self.target, Auc) else 1) * 4 * PARTITIONS * setting.sampling.n

    @np.errstate(invalid="ignore", divide="ignore")
    def bounds(self, trained: Trained) -> Ends:
        is_auc = isinstance(self.target, Auc)
        misses, by = self._misses(trained, FOLDS), _FOR_THE_AUC if is_auc else _FOR_SHARES
        rate = self._rate(trained, FOLDS)
        tests = _one_test_each(trained.sample).weighted(0.5) if is_auc else misses
        points = effective_points(tests, trained.sample)
        doubtful = by.mistakes_per_instability * _instability(misses) + by.doubtful_mistakes
        rise = np.fmax(self._rate(trained, _FEW_FOLDS) - rate, 0)
        scale = normal_quantile(self.level) / normal_quantile(0.95)
        hopeful = rate - scale * doubtful / points
        fearful = rate + scale * by.share_of_the_rise * rise
        low = wilson(hopeful.clip(min=0), points / by.points_per_test_below, self.level)[0]
        high = wilson(fearful.clip(max=1), points / by.points_per_test_above, self.level)[1]
        if self.target is ERROR_RATE or is_auc:
            # A fit is seldom much worse than guessing, though cross-validation often says so.
            # It takes a signal that is fitted the wrong way round, and only a weak one can be.
            guessing = np.array(1 - 1 / trained.sample.classes)
            margin = normal_quantile(self.level) / (2 * np.sqrt(points))
            ceiling = np.maximum(rate, guessing + margin)
            high = np.where(low > guessing, high, np.minimum(high, ceiling))
            floor = wilson(guessing, points / by.points_per_test_below, self.level)[0]
            low = np.minimum(low, floor)
        if is_auc:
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

    def _rate(self, trained: Trained, folds: int) -> Floats:
        """The share of misses, or of pairs in the wrong order."""
        if isinstance(self.target, Auc):
            return 1 - trained.held_out(partitions(trained.sample, "scores", folds), self.target)
        misses = self._misses(trained, folds)
        return mean_where_defined(misses.mean(misses.values))


def partitions(sample: Sample, need: Need = "labels", folds: int = FOLDS) -> Folds:
    """Ten of them, so that little depends on the luck of one."""
    folds = min(folds, sample.subject_count)
    if need == "scores":
        return RankingFolds(folds, PARTITIONS, stratify=True)
    return Folds(folds, PARTITIONS, stratify=False)


def effective_points(tests: Responses, sample: Sample) -> Floats:
    """As many equal tests as would be as precise as the weighted ones of a partition.

    The tests of one subject count as one, since they may all agree.
    """
    if sample.groups is not None:
        weights = np.zeros((len(sample), sample.subject_count, tests.shape[2]))
        np.add.at(weights, (np.arange(len(sample))[:, None], sample.groups), tests.weights)
        tests = Responses(weights, np.zeros((1, 1, 1), np.uint8), weights)
    return mean_where_defined(tests.total() ** 2 / tests.total(tests.weights))


def _one_test_each(sample: Sample) -> Responses:
    labels = sample.labels.view(np.uint8)[..., None]
    return Responses(labels, labels, np.ones(labels.shape))


def _misranked(held_out: Responses) -> Responses:
    """The share of the other class that a fit ranks each of its test points wrongly against.

    The fit's training points count too, so this shows how fits differ, but is no estimate.
    """
    scores, labels = packed(held_out.values.swapaxes(1, 2)), held_out.labels[..., 0].copy()
    shares = auc_kernels.misranked(scores.argsort(axis=2), scores, labels)
    return replace(held_out, values=shares.swapaxes(1, 2)).weighted(0.5)


def _instability(misses: Responses) -> Floats:
    """The variance of a point's miss between partitions, on average: from 0 to ¼."""
    weights = np.broadcast_to(misses.weights, misses.shape)
    mass, missed = weights.sum(axis=2), (weights * misses.values).sum(axis=2)
    squares = (weights * misses.values * misses.values).sum(axis=2)
    return np.nansum(squares - missed**2 / mass, axis=1) / mass.sum(axis=1)
