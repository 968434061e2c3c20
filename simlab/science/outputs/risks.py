"""The risks that each trial gives to the same few people."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simlab.errors import InputError
from simlab.science.batch import Batch, gives
from simlab.science.cell import Cell
from simlab.science.models.risks import KnownRisks, require_risks
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams
from simlab.science.outputs.base import Entries, Output


class TrueRisks(Output):
    """The true probability of class 1 of each of some fixed people.

    They are spread evenly over the true risks of the population, and have no gaps.
    """

    kind: ClassVar[str] = "true_risks"
    dims: ClassVar[tuple[str, ...]] = ()

    people: Annotated[int, Field(ge=1, le=1000)] = 100
    """How many there are."""

    @property
    def stored_entries(self) -> Entries:
        return Entries("person", self.people)

    def check(self, cell: Cell) -> None:
        if cell.setting.classes > 2:
            raise InputError(f"is for two classes, but there are {cell.setting.classes}")
        require_risks(cell.model, self.kind)

    def compute(self, batch: Batch) -> Floats:
        truth = cast(KnownRisks, batch.truth)
        return batch.cached(self, lambda: truth.risks(self.features(batch))[..., 1])

    def features(self, batch: Batch) -> NDArray[Any]:
        cell = batch.cell
        found = cell.cached(("people", self.people), lambda: _spread_evenly(cell, self.people))
        return np.repeat(found[None], len(batch.trials), axis=0)


class PredictedRisks(TrueRisks):
    """The probability of class 1 that the classifier gives to each of some fixed people.

    Their `true_risks` are stored too.
    """

    kind: ClassVar[str] = "predicted_risks"
    dims: ClassVar[tuple[str, ...]] = ("rule",)

    def variables(self, cells: Sequence[Cell]) -> dict[str, Output]:
        return {self.kind: self, TrueRisks.kind: TrueRisks(people=self.people)}

    def compute(self, batch: Batch, rule: int) -> Floats:  # type: ignore[override]
        def predict() -> Floats:
            return batch.trained(rule).classifiers.probabilities(self.features(batch))[:, :, 0, 1]

        return batch.cached((self, rule), predict)

    def check(self, cell: Cell) -> None:
        super().check(cell)
        for place, rule in enumerate(cell.rules):
            if not gives(cell, place, "probabilities"):
                raise InputError(f"needs probabilities, which `{rule.label}` does not give")


def _spread_evenly(cell: Cell, count: int) -> NDArray[Any]:
    """The features at evenly spaced quantiles of the risk. They do not depend on n."""
    streams = Streams.at(f"people {cell.seed}", np.zeros(1, int))
    truth = cast(
        KnownRisks, cell.model.draw(cell.setting.sampling, streams, streams.child("own"))[0]
    )
    parts = [np.broadcast_arrays(truth.risks(X)[0, :, 1], w[0]) for X, w in truth.people()]
    risks, weights = np.hstack(parts)
    order = risks.argsort(kind="stable")
    passed = weights[order].cumsum()
    chosen = order[passed.searchsorted(passed[-1] * (np.arange(count) + 0.5) / count)]
    # The features of them all may not fit in memory, so they are drawn again.
    found: dict[int, NDArray[Any]] = {}
    start = 0
    for (X,), _ in truth.people():
        found |= {at: X[at - start].copy() for at in chosen if 0 <= at - start < len(X)}
        start += len(X)
    return np.array([found[at] for at in chosen])
