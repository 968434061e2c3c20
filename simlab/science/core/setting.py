"""What is known before a sample is drawn."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from simlab.science.core.fields import RandomShares, class_count
from simlab.science.core.responses import Need
from simlab.science.core.sampling import Sampling, Space


class Subjects(NamedTuple):
    """Those of a sample in which a subject has several points."""

    total: int
    are_mixed: bool
    """Whether one may hold several classes."""


@dataclass(frozen=True)
class Setting:
    """All that a step, a rule or an estimator may know besides its sample."""

    space: Space
    sampling: Sampling
    c: RandomShares
    """The model's P(class 0), or the probability of each of more classes; or its prior on that."""
    believed_c: RandomShares
    """What Bayesian kinds take for `c`, unless their prior says."""
    prior: Any = None
    """The study's own, for Bayesian kinds."""
    model_prior: Any = None
    """The model, if it is a prior."""
    selected_from: Space | None = None
    """The space that those priors speak of, if the features are a selection from it."""
    levels: tuple[int, ...] = ()
    """Each feature's number of categories, or 0 for a number. On bins, they make up the bin."""
    has_gaps: bool = False
    """Whether a feature may be NaN."""
    needs: frozenset[Need] = frozenset()
    """The responses that the study's measures read."""
    subjects: Subjects | None = None

    @property
    def classes(self) -> int:
        return class_count(self.c)

    @property
    def units(self) -> int:
        """How many things a split deals out: the sample's subjects, or else its points."""
        return self.subjects.total if self.subjects else self.sampling.n

    @property
    def unit_name(self) -> str:
        return "subjects" if self.subjects else "points"

    def selecting(self, count: int) -> "Setting":
        """With so many of the features."""
        space, source = Space(discrete=False, size=count), self.selected_from or self.space
        return replace(self, space=space, selected_from=source, levels=())

    def with_new_features(self, space: Space) -> "Setting":
        """No prior speaks of those, but what was believed of the classes stands."""
        states_c = self.prior is not None and "c" in self.prior.model_fields_set
        c = self.prior.class_probability if states_c else self.believed_c
        unspoken: dict[str, Any] = dict.fromkeys(("prior", "model_prior", "selected_from"))
        return replace(self, space=space, believed_c=c, levels=(), **unspoken)
