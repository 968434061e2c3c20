"""A spec's `sample`, whose size may be given as events per variable."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.fields import RandomShares
from simlab.science.core.kinds import SpecBlock
from simlab.science.core.sampling import Sampling, class_shares
from simlab.science.models.base import Model

EVENTS = "events_per_variable"


class SamplingByEvents(SpecBlock):
    """A spec's `sample`, with a size that follows from the model.

    Examples
    --------
    >>> from simlab.kinds import SamplingByEvents
    >>> sample = SamplingByEvents(events_per_variable=10)
    """

    events_per_variable: Annotated[float, Field(gt=0)]
    """The number of points that the rarest class is expected to have, for each feature. The size n
    is the least that reaches it.
    """
    scheme: Literal["full", "stratified"] = "full"
    """Whether the class sizes are random, or fixed in the model's shares."""

    def sampling(self, model: Model, c: RandomShares) -> Sampling:
        if model.space.discrete:
            raise InputError("counts features, but this model has bins; give `n`", (EVENTS,))
        if not isinstance(c, float | int | tuple) or not (share := class_shares(c).min()):
            raise InputError("needs class probabilities that are fixed and above 0", (EVENTS,))
        n = round(self.events_per_variable * model.space.size / share, 6)
        if n > limits.SAMPLE_SIZE:
            raise InputError(
                f"gives {n:,.0f} points; the limit is {limits.SAMPLE_SIZE:,}", (EVENTS,)
            )
        return Sampling(n=math.ceil(n), scheme=self.scheme)


def parse_sample(given: Any) -> Sampling | SamplingByEvents:
    if not isinstance(given, Mapping) or EVENTS not in given:
        return given if isinstance(given, SamplingByEvents) else Sampling.model_validate(given)
    for key in ("n", "n0", "fraction0", "sizes"):
        if given.get(key) is not None:
            raise InputError(f"give `{key}` or `{EVENTS}`, not both", (key,))
    return SamplingByEvents.model_validate(given)
