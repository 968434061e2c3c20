"""An exhaustive search for the best predictor sets, as tasks whose findings merge in any order."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from simlab.science.cod.scoring import Scorer
from simlab.science.cod.sets import Ranking, count_stems, first_endings, stems_at
from simlab.science.numerics.arrays import Bools, Floats
from simlab.science.numerics.streams import Streams

TASK_STEPS = 2**29  # a few tenths of a second
BLOCK_SETS = 2**21  # bounds a task's memory
_CALL_STEPS = 2**18  # what Python adds to each pass over a block of stems


class Outcome(NamedTuple):
    labels: Bools
    column: int | None = None
    """Where it stands among the predictors, if it does. It may not predict itself."""


class SearchPart(NamedTuple):
    target: int
    stems: range
    shuffles: range
    """Shuffle 0 leaves the target as it is."""


class PartFindings(NamedTuple):
    task: SearchPart
    ranking: Ranking
    """Empty unless the task includes shuffle 0."""
    least_errors: Floats
    """Of any set, in each of the task's shuffles."""
    scored: int


@dataclass(frozen=True)
class SetSearch:
    scorer: Scorer
    targets: tuple[Outcome, ...]
    """Either all stand among the predictors, or none does."""
    size: int
    top: int
    permutations: int

    @property
    def candidates(self) -> int:
        """Predictors of one target."""
        return self.scorer.columns - (self.targets[0].column is not None)

    @property
    def sets(self) -> int:
        """Of one target."""
        return comb(self.candidates, self.size)

    @property
    def passes(self) -> int:
        return len(self.targets) * (1 + self.permutations)

    @property
    def steps(self) -> int:
        """Roughly all the work, that of the IMP scores included."""
        subsets = len(self.targets) * min(self.top, self.sets) * 2**self.size
        return self.passes * self._pass_steps + subsets * self.scorer.steps_to_estimate(self.size)

    @property
    def _pass_steps(self) -> int:
        return _CALL_STEPS + self.sets * self.scorer.steps_to_search(self.size)

    def tasks(self) -> Iterator[SearchPart]:
        stems = range(count_stems(self.candidates, self.size))
        stems_at_once = len(stems) * TASK_STEPS // self._pass_steps
        shuffles_at_once = TASK_STEPS // self._pass_steps
        for target in range(len(self.targets)):
            for shuffles in _parts(range(1 + self.permutations), shuffles_at_once):
                yield from (
                    SearchPart(target, part, shuffles) for part in _parts(stems, stems_at_once)
                )

    def run(self, task: SearchPart) -> PartFindings:
        labels, own = self.targets[task.target]
        columns = np.delete(np.arange(self.scorer.columns), [] if own is None else own)
        scorer = self.scorer if own is None else self.scorer.take(columns)
        ranking, scored = Ranking.empty(self.size), 0
        least_errors = np.full(len(task.shuffles), np.nan)
        for block in _parts(task.stems, BLOCK_SETS // len(columns)):
            stems = stems_at(len(columns), self.size, block)
            scored += len(task.shuffles) * int((len(columns) - first_endings(stems)).sum())
            for index, shuffle in enumerate(task.shuffles):
                if shuffle == 0:
                    ranking = ranking.merged(scorer.best(labels, stems, self.top), self.top)
                    least = ranking.errors[0]
                else:
                    least = scorer.least_error(self.shuffled(labels, shuffle), stems)
                least_errors[index] = np.fmin(least_errors[index], least)
        return PartFindings(
            task, Ranking(columns[ranking.sets], ranking.errors), least_errors, scored
        )

    def shuffled(self, labels: Bools, shuffle: int) -> Bools:
        streams = Streams.at(f"cod shuffle {self.scorer.seed}", np.array([shuffle]))
        return labels[np.argsort(streams.uniform(len(labels))[0])]


def _parts(whole: range, length: int) -> Iterator[range]:
    length = max(1, length)
    return (whole[start : start + length] for start in range(0, len(whole), length))


class Tally:
    """The findings so far, for each target."""

    def __init__(self, search: SetSearch) -> None:
        self.top = search.top
        self.rankings = [Ranking.empty(search.size)] * len(search.targets)
        self.least_errors = np.full((len(search.targets), 1 + search.permutations), np.nan)

    def add(self, findings: PartFindings) -> None:
        target, _, shuffles = findings.task
        if len(findings.ranking.errors):
            self.rankings[target] = self.rankings[target].merged(findings.ranking, self.top)
        least = self.least_errors[target, shuffles.start : shuffles.stop]
        np.fmin(least, findings.least_errors, out=least)

    def p_values(self, target: int) -> Floats:
        """For each ranked set, the share of shuffles in which the best of all sets does as well.

        The target as it is counts as one of them, which keeps the test valid for any number.
        """
        least, errors = np.sort(self.least_errors[target]), self.rankings[target].errors
        return np.searchsorted(least, errors + 1e-13, side="right") / len(least)
