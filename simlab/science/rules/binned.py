"""A discrete rule on a few of many features."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.classifiers.wrappers import Wrapper
from simlab.science.core.bins import DiscreteSample
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.kinds import built_in
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Space
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.priors.base import AnyPrior, Prior
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import AnyRule, checked_belief
from simlab.science.rules.features import FeatureRule
from simlab.science.rules.histogram import Histogram


class Binned(FeatureRule):
    """A discrete rule on continuous features, which are cut into levels after any selection.

    Each combination of the features' levels is a bin.

    Examples
    --------
    >>> from simlab.kinds import Binned, Ttest
    >>> rules = [Binned(select=Ttest(features=3), cuts=[-1, 1])]
    """

    kind: ClassVar[str] = "binned"

    base: AnyRule = Histogram()
    """The rule that is trained on the bins."""
    prior: AnyPrior | None = None
    """The prior on the bins' probabilities. The default is a flat Dirichlet prior."""
    cuts: Annotated[tuple[float, ...], Field(min_length=1)] = (0.0,)
    """The values at which each feature is cut, in rising order. A value that equals a cut belongs
    to the lower level.
    """

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=False)
        super().check(setting)
        if any(low >= high for low, high in pairwise(self.cuts)):
            raise InputError("must be in rising order", ("cuts",))
        if self.bins(setting) > limits.BINS:
            raise InputError(
                f"{self.features_seen(setting):,} features of {len(self.cuts) + 1} levels make "
                f"more than the limit of {limits.BINS:,} bins; `select` fewer"
            )
        checked_belief(self.discrete_setting(setting), self.prior)
        try:
            self.base.check(self.discrete_setting(setting))
        except InputError as error:
            raise error.under("base") from None

    def bins(self, setting: Setting) -> int:
        return int((len(self.cuts) + 1) ** self.features_seen(setting))

    def discrete_setting(self, setting: Setting) -> Setting:
        """What the base rule knows."""
        flat = Prior.parse(
            {"kind": built_in("model", "dirichlet"), "c": setting.belief().class_prior.c}
        )
        space = Space(discrete=True, size=self.bins(setting))
        return replace(setting, space=space, default_prior=flat, prior=self.prior)

    def discrete_sample(self, sample: Sample, setting: Setting) -> DiscreteSample:
        """The bins of a sample that has only the features that the rule sees."""
        points = _bin_numbers(sample.features, self.cuts)
        bins = self.bins(setting)
        # In the order that training weights refer to.
        return DiscreteSample.from_points(
            points, sample.labels, bins, sample.streams, True, sample.classes
        ).grouped(sample.groups)

    def fit_features(
        self, training: TrainingSets, setting: Setting, selected: Ints | None
    ) -> Classifiers:
        binned = replace(training, sample=self.discrete_sample(training.sample, setting))
        return OnBins(self.base.fit(binned, self.discrete_setting(setting)), self.cuts)

    def bytes_per_fit(self, setting: Setting) -> int:
        points = 16 * setting.sampling.n * self.features_seen(setting)
        return points + self.base.bytes_per_fit(self.discrete_setting(setting))


@dataclass(frozen=True)
class OnBins(Wrapper):
    classifiers: Classifiers
    cuts: tuple[float, ...]

    def respond(self, need: Need, features: Floats) -> NDArray[Any]:
        return self.classifiers.respond(need, _bin_numbers(features, self.cuts))

    def own_object(self, trial: int) -> Any:
        return self.classifiers.own_object(trial)

    def describe(self) -> dict[str, Any]:
        return self.classifiers.describe()


def _bin_numbers(features: Floats, cuts: tuple[float, ...]) -> Ints:
    """The last feature varies fastest."""
    strides = (len(cuts) + 1) ** np.arange(features.shape[-1])[::-1]
    return (np.searchsorted(cuts, features) @ strides).astype(np.int32)
