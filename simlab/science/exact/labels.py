"""What the exact engine needs of a rule: the chance that a bin with given counts gets class 1."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from simlab.errors import InputError
from simlab.science.core.bins import BinCounts
from simlab.science.core.kinds import Kind
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Bools, Floats, Ints
from simlab.science.priors.base import belief_in
from simlab.science.priors.dirichlet_belief import DirichletBelief
from simlab.science.rules.ensembles import Bagging, Jackknife
from simlab.science.rules.histogram import Histogram
from simlab.science.rules.histogram_resampling import bootstrap_vote


@dataclass(frozen=True)
class Labeller:
    chance: Callable[[BinCounts], Floats | Bools]
    bins: int | None
    """The number of bins, if the rule may treat them differently."""
    is_random: bool = False
    labels_are_independent: bool = True
    """Whether, given the sample, each bin's label is independent of the others'."""

    @classmethod
    def of(cls, rule: Rule, setting: Setting) -> "Labeller":
        if decide := rule.fitted_decision(setting):
            return cls(decide, None if treats_bins_alike(rule, setting) else setting.space.size)
        if type(rule) is Histogram:
            low, high = (cls.of(Histogram(ties=ties), setting).chance for ties in (0, 1))
            return cls(lambda counts: 0.5 * low(counts) + 0.5 * high(counts), None, True)
        if type(rule) is Bagging and type(rule.base) is Histogram:
            return cls(partial(_bagged, rule, rule.base.tie_chance), None, True, False)
        base = getattr(rule, "base", None)
        raise InputError(f"`{rule.kind}`{' of this base' if base else ''} has no exact route")

    def __call__(self, counts: BinCounts, bins: Ints) -> Floats:
        """For counts that have a row for each of `bins`."""
        if self.bins is None:
            return self.chance(counts).astype(float)
        u, v = np.zeros((2, self.bins, counts.u.shape[1]), counts.u.dtype)
        u[bins], v[bins] = counts.u, counts.v
        return self.chance(BinCounts([u, v], counts.sizes))[bins].astype(float)


def treats_bins_alike(method: Kind, setting: Setting) -> bool:
    """Whether a rule or estimator gives any two bins the same answer for the same counts."""
    for part in method.with_parts():
        if part.runs_user_code:
            return False
        if hasattr(part, "prior"):
            belief = belief_in(setting, part.prior)
            if not isinstance(belief, DirichletBelief) or np.ptp(belief.alpha, axis=1).any():
                return False
    return True


def ignores_class_sizes(rule: Rule) -> bool:
    """Whether a bin's label depends on the class sizes only through their sum."""
    if type(rule) is Jackknife or (type(rule) is Bagging and not rule.stratify):
        return ignores_class_sizes(rule.base)
    return type(rule) is Histogram


def _bagged(rule: Bagging, tie: float, counts: BinCounts) -> Floats:
    """Given the sample, the members vote independently."""
    from scipy.special import betainc

    majority = rule.members // 2 + 1
    vote = bootstrap_vote(counts, rule.stratify, tie)
    return betainc(majority, rule.members - majority + 1, vote)
