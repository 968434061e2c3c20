"""The bootstrap estimators of Efron (1983) and of Efron and Tibshirani (1997)."""

from typing import ClassVar

import numpy as np

from simlab.science.core.classifiers import Mistakes
from simlab.science.core.fields import ResampleCountOrAll
from simlab.science.core.splits import Bootstrap, EveryBootstrap
from simlab.science.estimators.base import ResamplingEstimator
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule


class BootstrapEstimator(ResamplingEstimator):
    resamples: ResampleCountOrAll = 100
    """Bootstrap samples, or `all` for the ideal bootstrap of `histogram`."""

    @property
    def splits(self) -> Bootstrap | EveryBootstrap:
        if self.resamples == "all":
            return EveryBootstrap(self.stratify)
        return Bootstrap(self.resamples, self.stratify)

    def check_rule(self, rule: Rule, setting: Setting) -> None:
        self.require_closed_form(rule, "resamples")

    def zero_bootstrap(self, trained: Trained) -> Floats:
        return trained.held_out_mistakes(self.splits).rate(self.c)


class Boot0(BootstrapEstimator):
    """The zero bootstrap: all out-of-bag mistakes over all out-of-bag points."""

    kind: ClassVar[str] = "boot0"

    def estimate(self, trained: Trained) -> Floats:
        return self.zero_bootstrap(trained)


class Boot632(BootstrapEstimator):
    """The .632 bootstrap: 0.368 · resubstitution + 0.632 · the zero bootstrap."""

    kind: ClassVar[str] = "boot632"

    def estimate(self, trained: Trained) -> Floats:
        return blend_632(trained.training_mistakes.rate(self.c), self.zero_bootstrap(trained))


class Boot632Plus(BootstrapEstimator):
    """The .632+ bootstrap: more weight on the zero bootstrap where the rule overfits."""

    kind: ClassVar[str] = "boot632plus"

    def estimate(self, trained: Trained) -> Floats:
        apparent = trained.training_mistakes
        return blend_632_plus(
            apparent.rate(self.c),
            self.zero_bootstrap(trained),
            no_information_rate(apparent, self.c),
        )


def blend_632(resub: Floats, zero: Floats) -> Floats:
    return 0.368 * resub + 0.632 * zero


def blend_632_plus(resub: Floats, zero: Floats, no_information: Floats) -> Floats:
    """Efron and Tibshirani (1997), with the relative overfitting rate clamped to [0, 1]."""
    excess = (np.minimum(zero, no_information) - resub).clip(min=0)
    overfitting = np.divide(
        excess, no_information - resub, out=np.zeros_like(excess), where=excess > 0
    )
    return blend_632(resub, zero) + excess * 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting)


def no_information_rate(apparent: Mistakes, c: float | None) -> Floats:
    """Σ pₖ(1 − qₖ), where p are the shares of the labels and q those of the predictions."""
    (wrong0, wrong1), (n0, n1) = apparent.wrong, apparent.tested
    labelled0 = n0 / (n0 + n1) if c is None else c
    predicted1 = Mistakes(np.stack([wrong0, n1 - wrong1]), apparent.tested).rate(c)
    return labelled0 * predicted1 + (1 - labelled0) * (1 - predicted1)
