"""Measures of predicted risks: how near the true ones they are, and what acting on them gains."""

import math
from typing import Annotated, ClassVar

from pydantic import Field

from simlab.caching import cached_property
from simlab.science.core.normal_risks import NormalRisks
from simlab.science.core.normal_scores import Jumps
from simlab.science.core.responses import Law, Need, Responses
from simlab.science.measures.base import Better, MeanMeasure
from simlab.science.numerics.arrays import Floats


class Mape(MeanMeasure):
    """The mean absolute prediction error: the mean gap between the predicted and the true risk.

    It has only a true value, and needs a model that knows its risks. With more than two classes,
    the gap is half the sum of the gaps in each class's probability.

    Examples
    --------
    >>> from simlab.kinds import Mape
    >>> measures = [Mape()]
    """

    kind: ClassVar[str] = "mape"
    needs: ClassVar[Need] = "probabilities"
    needs_true_probabilities: ClassVar[bool] = True
    better: ClassVar[Better] = "lower"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    def terms(self, responses: Responses) -> Floats:
        return abs(responses.values - responses.true_probabilities).sum(axis=-1) / 2

    def of(self, law: Law) -> Floats:
        is_closed = isinstance(law, NormalRisks) and self.keeps_closed_form
        return law.mean_gap() if is_closed else super().of(law)  # type: ignore[union-attr]


class NetBenefit(MeanMeasure):
    """The net benefit of treating those whose predicted risk is above a threshold t.

    It is P(treated, class 1) − P(treated, class 0)·t/(1 − t), so treating nobody has the value 0.

    Examples
    --------
    >>> from simlab.kinds import NetBenefit
    >>> measures = [NetBenefit(threshold=0.2), NetBenefit(threshold=0.1, name="at_a_tenth")]
    """

    kind: ClassVar[str] = "net_benefit"
    is_binary: ClassVar[bool] = True
    needs: ClassVar[Need] = "probabilities"
    better: ClassVar[Better] = "higher"

    threshold: Annotated[float, Field(gt=0, lt=1)]
    """The risk above which one would treat."""

    @property
    def _odds(self) -> float:
        return self.threshold / (1 - self.threshold)

    @property
    def limits(self) -> tuple[float, float]:
        return -self._odds, 1

    @cached_property
    def response_jumps(self) -> Jumps:
        return (math.log(self._odds),) if self.is_built_in() else super().response_jumps

    def terms(self, responses: Responses) -> Floats:
        # With the margin, a risk that equals the threshold on paper is not above it.
        is_treated = responses.values[..., 1] > self.threshold * (1 + 1e-12)
        return is_treated * (responses.labels - self._odds * (responses.labels == 0))
