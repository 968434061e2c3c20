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
from simlab.science.models.clustered import Clustered
from simlab.science.models.wrapper import ModelWrapper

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
    is the least that reaches it, in whole subjects if the model is `clustered`.
    """
    scheme: Literal["full", "stratified"] = "full"
    """Whether the class sizes are random, or fixed in the model's shares."""

    def sampling(self, model: Model, c: RandomShares) -> Sampling:
        if model.space.discrete:
            raise InputError("counts features, but this model has bins; give `n`", (EVENTS,))
        if not isinstance(c, float | int | tuple) or not (share := class_shares(c).min()):
            raise InputError("needs class probabilities that are fixed and above 0", (EVENTS,))
        n = round(self.events_per_variable * model.space.size / share, 6)
        size, sizes = _subject_size(model), None
        if self.scheme == "stratified" and size > 1 and n <= limits.SAMPLE_SIZE:
            sizes = tuple(_rounded_up(round(n * each, 6), size) for each in class_shares(c)[:, 0])
            n = sum(sizes)
        if n > limits.SAMPLE_SIZE // size * size:
            raise InputError(
                f"gives {n:,.0f} points; the limit is {limits.SAMPLE_SIZE:,}", (EVENTS,)
            )
        return Sampling(n=_rounded_up(n, size), scheme=self.scheme, sizes=sizes)


def _rounded_up(points: float, size: int) -> int:
    return size * math.ceil(points / size)


def _subject_size(model: Model) -> int:
    if isinstance(model, Clustered):
        return model.size
    return _subject_size(model.sampled) if isinstance(model, ModelWrapper) else 1


def parse_sample(given: Any) -> Sampling | SamplingByEvents:
    if not isinstance(given, Mapping) or EVENTS not in given:
        return given if isinstance(given, SamplingByEvents) else Sampling.model_validate(given)
    for key in ("n", "n0", "fraction0", "sizes"):
        if given.get(key) is not None:
            raise InputError(f"give `{key}` or `{EVENTS}`, not both", (key,))
    return SamplingByEvents.model_validate(given)
