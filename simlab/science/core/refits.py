"""The one route to what a rule's fits to some splits say of the sample's points."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simlab.caching import cached_property
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.confusion import Confusion
from simlab.science.core.memo import Memo
from simlab.science.core.responses import Need, Responses, logistic
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.splits import EverySplit, Splits
from simlab.science.numerics.arrays import Floats, Ints


class LogOdds(NamedTuple):
    """Of class 1 at the sample's points, by the classifiers of some trials and sets."""

    trials: slice
    sets: range
    weights: Ints
    """(trials, n, sets): how often each point trained."""
    values: Floats


class Shortcut:
    """A rule's faster way to what refitting would give. None means that it has none."""

    def mistakes(self) -> Confusion | None:
        return None

    def log_odds(self) -> Iterable[LogOdds] | None:
        """Every sort of response follows from these."""
        return None

    def law(self) -> Callable[[Need], Responses] | None:
        """Gives the held-out responses, with one weighted point for many that are alike."""
        return None


@dataclass(frozen=True)
class Counting(Shortcut):
    """One that gives only the mistakes."""

    count: Callable[[], Confusion | None]

    def mistakes(self) -> Confusion | None:
        return self.count()


@dataclass(frozen=True, eq=False)
class Refits(Memo):
    fit: Callable[[TrainingSets], Classifiers]
    splits: Splits | EverySplit
    sample: Sample
    needs: frozenset[Need]
    """What measures will ask for, so that one set of fits can serve them all."""
    at_once: int
    """How many training sets are fitted in one call."""
    shortcut: Shortcut

    @cached_property
    def mistakes(self) -> Confusion:
        """On the points that each set leaves out, summed over the sets."""
        is_kept = self.needs - {"labels"} or not self.splits.counts_serve(self.sample.n)
        if self.needs and is_kept and isinstance(self.splits, Splits) and not self.shortcut.law():
            table = self._table("labels")
            return Confusion.held_out(
                table.values["labels"], table.labels, table.weights, self.sample.classes
            )
        return self.shortcut.mistakes() or self._counted()

    def law(self, need: Need) -> Responses:
        """What a measure needs of `held_out`, which is not which point had which response."""
        return (self.shortcut.law() or self.held_out)(need)

    def held_out(self, need: Need) -> Responses:
        """A point has weight in a group if it was left out there."""
        assert isinstance(self.splits, Splits)
        responses = self.at(need, self.weights(need) == 0)
        return responses.pooled() if self.splits.pools(need) else responses

    def at(self, need: Need, weights: NDArray[Any]) -> Responses:
        """The responses with these weights on the points.

        Where a group is one fit, they are those at every point. Otherwise each point has the
        response of the fit that left it out.
        """
        table = self._table(need)
        labels = table.labels.view(np.uint8)[..., None]
        return Responses(table.values[need], labels, weights, self.sample.classes)

    def weights(self, need: Need) -> Ints:
        """(trials, points, groups): how often each point trained its group's fit."""
        return self._table(need).weights

    def fits(self) -> Iterator[tuple[slice, range, TrainingSets, Classifiers]]:
        """Some trials and sets at a time."""
        assert isinstance(self.splits, Splits)
        for trials, sets in self.splits.parts(self.sample, self.at_once):
            training = self.splits.training_sets(self.sample[trials], sets)
            yield trials, sets, training, self.fit(training.with_copies())

    def _counted(self) -> Confusion:
        mistakes = Confusion.none(len(self.sample), self.sample.classes)
        for trials, _, training, classifiers in self.fits():
            mistakes.add(trials, classifiers.held_out_mistakes(training))
        return mistakes

    def _table(self, need: Need) -> "_Table":
        needs = self.needs | {need, "labels"}
        return self.cached(needs, lambda: self._filled(needs))

    def _filled(self, needs: frozenset[Need]) -> "_Table":
        assert isinstance(self.splits, Splits)
        table = _Table(self.splits, self.sample)
        if (parts := self.shortcut.log_odds()) is None:
            for trials, sets, training, classifiers in self.fits():
                found = {
                    need: classifiers.respond(need, training.sample.features) for need in needs
                }
                table.keep(trials, sets, training.weights, found)
            return table
        for trials, sets, weights, log_odds in parts:
            table.keep(trials, sets, weights, {"scores": log_odds})
        table.values["labels"] = table.values["scores"] > 0
        if "probabilities" in needs:
            table.values["probabilities"] = logistic(table.values["scores"])
        return table


class _Table:
    """Responses as (trials, points, groups) arrays."""

    def __init__(self, splits: Splits, sample: Sample) -> None:
        self.group_size, self.slots = splits.group_size(sample.n), splits.slots(sample)
        self.labels = sample.labels
        if self.slots is not None:
            each_class = np.arange(sample.classes).astype(sample.labels.dtype)
            self.labels = np.tile(each_class, (len(sample), 1))
        groups = splits.count_in(sample) // self.group_size
        self.weights = np.ones((*self.labels.shape, groups), np.uint8)
        self.values: dict[Need, NDArray[Any]] = {}

    def keep(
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
            if need not in self.values:
                self.values[need] = np.zeros(self.weights.shape + values.shape[3:], values.dtype)
            self.values[need][here] = values[there]
