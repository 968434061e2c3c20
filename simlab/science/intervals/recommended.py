"""An interval that widens where the sample shows that the rule's fits are unstable."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from simlab.errors import InputError
from simlab.science.core.fields import Probability
from simlab.science.core.responses import Responses
from simlab.science.core.splits import Folds
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.base import Interval
from simlab.science.intervals.formulas import Ends, normal_quantile, wilson
from simlab.science.measures.base import ERROR_RATE, Share, mean_where_defined
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.setting import Setting

FOLDS, PARTITIONS = 10, 10
_FEW_FOLDS = 3
_GUESSING = 0.5

# These were fitted, for the level 0.95, to the first set in benchmarks/coverage_settings.py.
_POINTS_PER_TEST_BELOW, _POINTS_PER_TEST_ABOVE = 1.6, 1.15
_MISTAKES_PER_INSTABILITY = 40
_SHARE_OF_THE_RISE = 0.75


class Recommended(Interval):
    """Wilson's interval around cross-validation, widened as far as the fits are unstable.

    The lower end falls where a point's fate depends on the partition, since the whole sample may
    then have found what the refits miss. The upper end rises with the error on fewer points, since
    a success that needs every point may be luck.
    """

    kind: ClassVar[str] = "recommended"

    c: Probability | None = None
    """Weights the two classes, where the class sizes do not reflect P(class 0)."""

    def check(self, setting: Setting) -> None:
        self.require_points(setting, 2)
        if not isinstance(self.target, Share):
            raise InputError(
                f"`{self.kind}` needs a share of points, such as the error or `sensitivity`; "
                f"for `{self.target.label}`, use `corrected_t` or `conservative_z`",
                ("measure",),
            )

    def points_kept(self, setting: Setting) -> int:
        return 4 * PARTITIONS * setting.sampling.n

    @np.errstate(invalid="ignore", divide="ignore")
    def bounds(self, trained: Trained) -> Ends:
        misses = self._misses(trained, FOLDS)
        rate, points = _rate(misses), _effective_points(misses)
        rise = np.fmax(_rate(self._misses(trained, _FEW_FOLDS)) - rate, 0)
        scale = normal_quantile(self.level) / normal_quantile(0.95)
        hopeful = rate - scale * _MISTAKES_PER_INSTABILITY * _instability(misses) / points
        fearful = rate + scale * _SHARE_OF_THE_RISE * rise
        low = wilson(hopeful.clip(min=0), points / _POINTS_PER_TEST_BELOW, self.level)[0]
        high = wilson(fearful.clip(max=1), points / _POINTS_PER_TEST_ABOVE, self.level)[1]
        if self.target is ERROR_RATE:
            return self._knowing_that_rules_learn(low, high, rate, points)
        return (1 - high, 1 - low) if self.target.better == "higher" else (low, high)

    def _misses(self, trained: Trained, folds: int) -> Responses:
        """Whether each point was a miss in each partition, with its weight there."""
        measure, need = self.target, self.target.needs
        assert isinstance(measure, Share)
        splits = Folds(min(folds, trained.sample.n), PARTITIONS, stratify=False)
        held_out = trained.held_out_responses(splits, need).weighted(self.c)
        misses = np.not_equal(measure.terms(held_out), measure.better == "higher")
        return replace(held_out, values=misses, weights=held_out.weights * measure.among(held_out))

    def _knowing_that_rules_learn(
        self, low: Floats, high: Floats, rate: Floats, points: Floats
    ) -> Ends:
        """A fit is seldom much worse than guessing, though cross-validation often says so.

        It takes a signal that is fitted the wrong way round, and only a weak one can be.
        """
        ceiling = np.maximum(rate, _GUESSING + normal_quantile(self.level) / (2 * np.sqrt(points)))
        floor = wilson(np.array(_GUESSING), points / _POINTS_PER_TEST_BELOW, self.level)[0]
        is_surely_worse = low > _GUESSING
        return np.minimum(low, floor), np.where(is_surely_worse, high, np.minimum(high, ceiling))


def _rate(misses: Responses) -> Floats:
    return mean_where_defined(misses.mean(misses.values))


def _effective_points(misses: Responses) -> Floats:
    """As many equal tests as would be as precise as the weighted ones of a partition."""
    return mean_where_defined(misses.total() ** 2 / misses.total(misses.weights))


def _instability(misses: Responses) -> Floats:
    """The variance of a point's miss between partitions, on average: from 0 to ¼."""
    weights = np.broadcast_to(misses.weights, misses.shape)
    mass, missed = weights.sum(axis=2), (weights * misses.values).sum(axis=2)
    return np.nansum(missed * (1 - missed / mass), axis=1) / mass.sum(axis=1)
