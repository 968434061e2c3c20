"""Training a rule on every split of a sample, and keeping what the refits say of its points."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.caching import cached_property
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.mistakes import Mistakes
from simlab.science.core.responses import Need, Responses, logistic
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.splits import Splits
from simlab.science.numerics.arrays import BATCH_BYTES, Ints
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule


def refits(
    rule: Rule, splits: Splits, sample: Sample, setting: Setting
) -> Iterator[tuple[slice, range, TrainingSets, Classifiers]]:
    """Some trials and sets at a time."""
    at_once = max(1, BATCH_BYTES // rule.bytes_per_fit(setting))
    for trials, sets in splits.parts(sample, at_once):
        training = splits.training_sets(sample[trials], sets)
        yield trials, sets, training, rule.fit(training, setting)


class RefitResponses:
    """The responses of one set of refits, as (trials, points, groups) arrays.

    Where a group is one refit, they are those at every point. Otherwise each point has the
    response of the refit that left it out.
    """

    def __init__(
        self, rule: Rule, splits: Splits, sample: Sample, setting: Setting, needs: Collection[Need]
    ) -> None:
        self.splits, self.group_size = splits, splits.group_size(sample.n)
        self.slots = splits.slots(sample)
        self.classes, self.labels = sample.classes, sample.labels
        if self.slots is not None:
            self.labels = np.tile(
                np.arange(self.classes).astype(self.labels.dtype), (len(sample), 1)
            )
        shape = (*self.labels.shape, splits.count_in(sample) // self.group_size)
        self.weights = np.ones(shape, np.uint8)
        """How often each point trained its group's refit."""
        self._values: dict[Need, NDArray[Any]] = {}
        is_sound = rule.fit_agrees_with("log_odds_shortcut")
        if is_sound and (shortcut := rule.log_odds_shortcut(splits, sample, setting)) is not None:
            for trials, sets, weights, log_odds in shortcut:
                self._keep(trials, sets, weights, {"scores": log_odds})
            self._values["labels"] = self._values["scores"] > 0
            if "probabilities" in needs:
                self._values["probabilities"] = logistic(self._values["scores"])
            return
        for trials, sets, training, classifiers in refits(rule, splits, sample, setting):
            points = training.sample.features
            found = {need: classifiers.respond(need, points) for need in {"labels", *needs}}
            self._keep(trials, sets, training.weights, found)

    @cached_property
    def mistakes(self) -> Mistakes:
        return Mistakes.held_out(self._values["labels"], self.labels, self.weights, self.classes)

    def at(self, need: Need, weights: NDArray[Any]) -> Responses:
        """The responses, with these weights on the points."""
        return Responses(
            self._values[need], self.labels.view(np.uint8)[..., None], weights, self.classes
        )

    def held_out(self, need: Need) -> Responses:
        responses = self.at(need, self.weights == 0)
        return responses.pooled() if self.splits.pools(need) else responses

    def _keep(
        self, trials: slice, sets: range, weights: Ints, found: dict[Need, NDArray[Any]]
    ) -> None:
        here: Any = (trials, slice(None), slice(sets.start, sets.stop))
        there: Any = ...
        if self.group_size > 1 or self.slots is not None:
            there = trial, point, column = np.nonzero(weights == 0)
            trial = trial + (trials.start or 0)
            slot = point if self.slots is None else self.slots[trial, point]
            here = trial, slot, (sets.start + column) // self.group_size
        self.weights[here] = weights[there]
        for need, values in found.items():
            if need not in self._values:
                self._values[need] = np.zeros(self.weights.shape + values.shape[3:], values.dtype)
            self._values[need][here] = values[there]
