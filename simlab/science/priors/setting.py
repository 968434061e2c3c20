"""What is known before a sample is drawn: the feature space, the sampling plan and the prior."""

from dataclasses import dataclass
from functools import lru_cache

from simlab.caching import cached_property
from simlab.science.core.fields import RandomShares, check_shares, class_count, flat_shares
from simlab.science.core.kinds import built_in
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.base import Model
from simlab.science.priors.base import Belief, ClassPrior, Prior


@dataclass(frozen=True)
class Setting:
    """All that a rule or an estimator may know besides its sample."""

    space: Space
    sampling: Sampling
    c: RandomShares
    """The model's P(class 0), or the probability of each of more classes; or its prior on that."""
    default_prior: Prior
    prior: Prior | None = None

    @property
    def classes(self) -> int:
        return class_count(self.c)

    def belief(self, own: Prior | None = None) -> Belief:
        """The prior in force for a rule or estimator that may carry its `own`."""
        return _belief(*(self._terms(own) if own else self._usual_terms))

    @cached_property
    def _usual_terms(self) -> tuple[Prior, Space, ClassPrior]:
        return self._terms(self.prior or self.default_prior)

    def _terms(self, prior: Prior) -> tuple[Prior, Space, ClassPrior]:
        c = (prior if "c" in prior.model_fields_set else self.default_prior).class_probability
        check_shares(c, self.classes)
        return prior, self.space, ClassPrior(c, learns=not self.sampling.stratified)


@lru_cache(maxsize=16)
def _belief(prior: Prior, space: Space, class_prior: ClassPrior) -> Belief:
    return prior.belief(space, class_prior)


def default_prior(model: Model, sampling: Sampling) -> Prior:
    """The model, if it is a prior, or else a non-informative one."""
    if isinstance(model, Prior):
        return model
    # Where class sizes cannot teach c, it is known.
    c = model.class_probability
    c = c if sampling.stratified else flat_shares(class_count(c))
    kind = built_in("model", "dirichlet" if model.space.discrete else "normal_wishart")
    return Prior.parse({"kind": kind, "c": c})
