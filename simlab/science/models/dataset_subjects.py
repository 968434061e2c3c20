"""Drawing the rows of a table a subject at a time."""

import numpy as np

from simlab.errors import InputError
from simlab.science.core.sampling import Labels
from simlab.science.models import dataset_kernels as kernels
from simlab.science.numerics.arrays import Bools, Ints
from simlab.science.numerics.streams import Streams

Pools = list[tuple[Ints, int]]
"""Rows to draw from, and how many of them."""


class SubjectRows:
    """Subjects are taken in a random order until they have n rows; the last may be cut short.

    The trials of a batch need equally many subjects, and have as many as n rows have on average.
    So where the subjects drawn are large, the last few give one row each. Where they are small,
    some of one class share a group, so that no split parts them.
    """

    def __init__(self, of_rows: Ints, labels: Labels, source: str) -> None:
        self.of_rows, self.source = of_rows, source
        self.sizes = np.bincount(of_rows)
        self.class_sizes = np.stack(
            [
                np.bincount(of_rows[labels == k], minlength=len(self.sizes))
                for k in np.unique(labels)
            ]
        )
        self.are_mixed = int(np.count_nonzero(self.class_sizes)) > len(self.sizes)
        self._rows, self._starts = (
            np.argsort(of_rows, kind="stable"),
            self.sizes.cumsum() - self.sizes,
        )

    def count_for(self, pool: Ints, n: int) -> int:
        return -(-n * len(np.unique(self.of_rows[pool])) // len(pool))

    def check(self, pools: Pools) -> None:
        found = f"the table has {len(self.sizes):,} subjects, to judge by {self.source}"
        if len(pools) > 1 and self.are_mixed:
            raise InputError(
                f"{found}, and some have rows of several classes, so the class sizes cannot be "
                "fixed; use `scheme: full`, or set `groups` to none"
            )
        rooms = [(n, len(pool) - self.sizes[self.of_rows[pool]].max()) for pool, n in pools]
        if all(n > room for n, room in rooms):
            raise InputError(
                f"{found}, and one at least must be left to test, so n can be at most "
                f"{sum(room for _, room in rooms):,}"
            )

    def draw(self, pools: Pools, streams: Streams) -> tuple[Ints, Ints]:
        """(trials, n) rows, and their groups."""
        rows, groups, before = [], [], 0
        for index, (pool, n) in enumerate(pools):
            if count := self.count_for(pool, n):
                drawn, own = self._draw(pool, n, count, streams.child(f"subjects {index}"))
                rows.append(drawn)
                groups.append(before + own)
                before += count
        return np.hstack(rows), np.hstack(groups)

    def _draw(self, pool: Ints, n: int, count: int, streams: Streams) -> tuple[Ints, Ints]:
        """The rows, and which of `count` groups each is in."""
        subjects = np.unique(self.of_rows[pool])
        most = int(np.sort(self.sizes[subjects]).cumsum().searchsorted(n)) + 1
        order = kernels.choose(subjects, streams.child("order").uniform(most))
        sizes, places = self.sizes[order], np.arange(most)
        ends = np.minimum(sizes.cumsum(axis=1), n - (count - 1 - places).clip(min=0))
        taken = np.diff(ends, axis=1, prepend=0)
        # A subject that is cut short starts at a random one of its rows.
        shifts = (streams.child("start").uniform(most) * sizes).astype(np.int64) - (ends - taken)
        at = np.arange(taken.size).repeat(taken.ravel()).reshape(-1, n)
        within = (np.arange(n) + shifts.ravel()[at]) % sizes.ravel()[at]
        groups = self._merged(order, taken > 0, count, streams.child("merged"))
        return self._rows[self._starts[order.ravel()[at]] + within], groups.ravel()[at]

    def _merged(self, subjects: Ints, is_drawn: Bools, count: int, streams: Streams) -> Ints:
        """Each subject's group. They are lined up by class, and cut first where that changes."""
        labels = np.where(is_drawn, self.class_sizes.argmax(axis=0)[subjects], -1)
        line = labels.argsort(axis=1, kind="stable")
        lined = np.take_along_axis(labels, line, axis=1)
        before = np.pad(lined[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
        urgency = np.where(before < 0, -1, (lined != before) + streams.uniform(line.shape[1]))
        is_cut = (-urgency).argsort(axis=1).argsort(axis=1) < count - 1
        return np.take_along_axis(is_cut.cumsum(axis=1), line.argsort(axis=1), axis=1)
