"""An interval that widens where the sample shows that the rule's fits are unstable."""

from dataclasses import replace
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.fields import KnownClassProbability, check_shares
from simlab.science.core.responses import Need, Responses
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import class_shares, class_weights
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Folds, RankingFolds
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.base import Interval
from simlab.science.intervals.formulas import Ends, normal_quantile, wilson
from simlab.science.measures.auc import Auc
from simlab.science.measures.base import ERROR_RATE, Share, mean_where_defined
from simlab.science.methods import response_bytes
from simlab.science.numerics.arrays import Floats, Ints, midranks, row_sums

FOLDS, PARTITIONS = 10, 10
_FEW_FOLDS = 3
_FITS_COMPARED = 30


class _Doubts(NamedTuple):
    """Each is (trials,), or one number. The ends are Wilson's, for two shares of misses."""

    rate: Floats
    points: Floats
    fall: Floats
    """How much lower than the rate the one share is, at the level 0.95."""
    rise: Floats
    """How much higher the other is."""
    points_per_test_below: float
    points_per_test_above: float


class Recommended(Interval):
    """Wilson's interval around cross-validation, widened where the fits are unstable.

    The lower end falls if the same point is labelled rightly in some partitions and wrongly in
    others. The upper end rises if the error grows when the rule has fewer points to train on.
    For the AUC, both ends move out if the refits rank the points otherwise than the classifier.

    Let e be the error of 10-fold cross-validation over 10 partitions of the n points. Let v be the
    mean variance, between partitions, of whether a point is missed. Let r be how far the error of
    3-fold cross-validation lies above e, or else 0. The lower end is Wilson's for a share of e −
    40v/n in n/1.6 tests. The upper end is Wilson's for e + 0.75r in n/1.15 tests. At a level other
    than 0.95, both shifts from e scale with the normal quantile z.

    For the AUC, e is 1 minus the mean AUC of folds that keep the class shares, and the sample
    counts as m = 4·n₀·n₁/n points. Let u be the mean squared gap between the ranks, from 0 to 1,
    that the classifier and its refits give. The shares are e − 4u − (55u + 0.5)/m in m/2.2 tests,
    and e + 0.6r + 1.6u in m/2 tests.

    A classifier is seldom much worse than guessing. So for the error and the AUC, the lower end is
    at most what it would be with e = ½. The upper end is at most the greater of e and ½ + z/(2√n),
    with m in place of n for the AUC, unless the lower end was above ½ before it was capped.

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
    repeats: Annotated[int, Field(ge=2, le=limits.RESAMPLES // FOLDS)] = PARTITIONS
    """The number of partitions into folds. With fewer, more depends on the luck of each."""

    def check(self, setting: Setting) -> None:
        self.require_points(setting, 2)
        check_shares(self.c, setting.classes)
        if not isinstance(self.target, Share | Auc):
            raise InputError(
                f"`{self.kind}` needs a share of points, such as `sensitivity`, or the `auc`; "
                f"for `{self.target.label}`, use `corrected_t` or `conservative_z`",
                ("measure",),
            )

    def working_bytes(self, setting: Setting) -> int:
        return response_bytes(
            setting,
            (FOLDS if isinstance(self.target, Auc) else 1) * 4 * self.repeats * setting.sampling.n,
        )

    @np.errstate(invalid="ignore", divide="ignore")
    def bounds(self, trained: Trained) -> Ends:
        is_auc = isinstance(self.target, Auc)
        rate, points, fall, rise, below, above = (
            self._of_ranks(trained) if is_auc else self._of_shares(trained)
        )
        scale = normal_quantile(self.level) / normal_quantile(0.95)
        low = wilson((rate - scale * fall).clip(min=0), points / below, self.level)[0]
        high = wilson((rate + scale * rise).clip(max=1), points / above, self.level)[1]
        if self.target is ERROR_RATE or is_auc:
            # A fit is seldom much worse than guessing, though cross-validation often says so.
            # It takes a signal that is fitted the wrong way round, and only a weak one can be.
            guessing = np.array(1 - 1 / trained.sample.classes)
            margin = normal_quantile(self.level) / (2 * np.sqrt(points))
            ceiling = np.maximum(rate, guessing + margin)
            high = np.where(low > guessing, high, np.minimum(high, ceiling))
            low = np.minimum(low, wilson(guessing, points / below, self.level)[0])
        if is_auc:
            # The refit that tests a lone point has not seen its class, so it shows nothing.
            is_testable = (_subjects_with_each_class(trained.dealt).min(axis=1) > 1) & ~np.isnan(
                rate
            )
            low, high = np.where(is_testable, low, 0), np.where(is_testable, high, 1)
        return (1 - high, 1 - low) if self.target.better == "higher" else (low, high)

    # The constants below were fitted to the design sets in benchmarks/coverage_settings.py.

    def _of_shares(self, trained: Trained) -> _Doubts:
        misses, with_fewer = (self._misses(trained, folds) for folds in (FOLDS, _FEW_FOLDS))
        rate, points = _rate(misses), effective_points(misses, trained.dealt)
        learning = np.fmax(_rate(with_fewer) - rate, 0)
        # The variance between few partitions falls short of that between the usual number.
        fall = 40 * _instability(misses) * ((1 - 1 / PARTITIONS) / (1 - 1 / self.repeats))
        return _Doubts(rate, points, fall / points, 0.75 * learning, 1.6, 1.15)

    def _of_ranks(self, trained: Trained) -> _Doubts:
        sample = trained.dealt
        rate, with_fewer = (
            1 - trained.held_out(partitions(sample, "scores", folds, self.repeats), self.target)
            for folds in (FOLDS, _FEW_FOLDS)
        )
        labels = sample.labels.view(np.uint8)[..., None]
        tests = Responses(labels, labels, np.ones(labels.shape)).weighted(class_shares(0.5))
        points, discord = effective_points(tests, sample), _discord(trained, self.repeats)
        fall = 4 * discord + (55 * discord + 0.5) / points
        rise = 0.6 * np.fmax(with_fewer - rate, 0) + 1.6 * discord
        return _Doubts(rate, points, fall, rise, 2.2, 2.0)

    def _misses(self, trained: Trained, folds: int) -> Responses:
        """Whether each point was a miss in each partition, with its weight there."""
        measure, need = self.target, self.target.needs
        assert isinstance(measure, Share)
        splits = partitions(trained.dealt, need, folds, self.repeats)
        held_out = trained.refits(splits).held_out(need)
        held_out = held_out.weighted(class_weights(self.c))
        misses = np.not_equal(measure.terms(held_out), measure.better == "higher")
        return replace(held_out, values=misses, weights=held_out.weights * measure.among(held_out))


def partitions(
    sample: Sample, need: Need = "labels", folds: int = FOLDS, repeats: int = PARTITIONS
) -> Folds:
    folds = min(folds, sample.subject_count)
    if need == "scores":
        return RankingFolds(folds, repeats, stratify=True)
    return Folds(folds, repeats, stratify=False)


def effective_points(tests: Responses, sample: Sample) -> Floats:
    """As many equal tests as would be as precise as the weighted ones of a partition.

    The tests of one subject count as one, since they may all agree.
    """
    if sample.groups is not None:
        weights = sample.subject_totals(np.broadcast_to(tests.weights, tests.shape))
        tests = Responses(weights, np.zeros((1, 1, 1), np.uint8), weights)
    return mean_where_defined(tests.total() ** 2 / tests.total(tests.weights))


def _subjects_with_each_class(sample: Sample) -> Ints:
    """(trials, classes)"""
    is_own = sample.labels.view(np.uint8)[..., None] == np.arange(sample.classes)
    return np.count_nonzero(sample.subject_totals(is_own), axis=1)


def _discord(trained: Trained, repeats: int) -> Floats:
    """The mean squared gap between the ranks, from 0 to 1, that the fit and its refits give."""
    splits = partitions(trained.dealt, "scores", repeats=repeats)
    refitted = trained.refits(splits).held_out("scores")
    whole, refits = (
        midranks(each.values[..., :_FITS_COMPARED].swapaxes(1, 2))
        for each in (trained.training_responses("scores"), refitted)
    )
    return row_sums((whole - refits) ** 2).mean(axis=1) / trained.sample.n**3


def _rate(misses: Responses) -> Floats:
    return mean_where_defined(misses.mean(misses.values))


def _instability(misses: Responses) -> Floats:
    """The variance of a point's miss between partitions, on average: from 0 to ¼."""
    weights = np.broadcast_to(misses.weights, misses.shape)
    mass, missed = weights.sum(axis=2), (weights * misses.values).sum(axis=2)
    squares = (weights * misses.values * misses.values).sum(axis=2)
    return np.nansum(squares - missed**2 / mass, axis=1) / mass.sum(axis=1)
