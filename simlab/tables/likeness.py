"""Evidence that some rows are of one subject: they are equal, or alike, beyond chance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.tables.values import Values

Numbers = NDArray[Any]

# A part of a large table has evidence enough, and its test takes the same time at any size.
_MOST_ROWS, _MOST_OF_A_SUBJECT, _MOST_FEATURES, _MOST_COPIED = 400, 20, 400, 40
_ROUNDS, _SHUFFLES = 10, 100
_COPIES_LEVEL, _MANY_ROWS = 0.001, 10
_MANY_PAIRS, _ROWS_AT_A_VISIT = 10, 6


def are_alike(values: Values, labels: Numbers, groups: Numbers, level: float) -> bool:
    """Whether rows of one group are nearer to each other than other rows of their classes are.

    It is a permutation test within the classes and visits, of the inner products of the ranks.
    """
    rng = np.random.default_rng(0)
    rows = _some_rows(groups, rng)
    values = values[rows, :: -(-values.shape[1] // _MOST_FEATURES)]
    labels, groups = labels[rows], groups[rows]
    first, second = np.nonzero(np.triu(groups[:, None] == groups, 1))
    if not len(first):
        return False
    strata = _visits(values, first, second) * 256 + labels
    order = np.argsort(strata, kind="stable")
    strata, places = strata[order], np.argsort(order)
    likeness, first, second = _likeness(values[order], strata), places[first], places[second]
    seen, reached = likeness[first, second].sum() - 1e-9 * likeness.trace(), 1
    for _ in range(_ROUNDS):
        shuffled = np.argsort(strata + rng.random((_SHUFFLES, len(rows))), axis=1)
        reached += (likeness[shuffled[:, first], shuffled[:, second]].sum(axis=1) >= seen).sum()
        if reached > level * _ROUNDS * _SHUFFLES:
            return False
    return True


def _visits(values: Values, first: Numbers, second: Numbers) -> Numbers:
    """Each row's visit, or dose, by a feature that none of these many pairs of rows shares.

    Whatever changes with time makes a subject's rows unlike, so only those of one visit compare.
    """
    counts = 1 + (np.diff(np.sort(values, axis=0), axis=0) != 0).sum(axis=0)
    few = np.flatnonzero(counts <= min(len(first) / _MANY_PAIRS, len(values) / _ROWS_AT_A_VISIT))
    crossed = few[(values[:, few][first] != values[:, few][second]).all(axis=0)]
    if not len(crossed):
        return np.zeros(len(values), int)
    return np.unique(values[:, crossed[0]], return_inverse=True)[1]


def _some_rows(groups: Numbers, rng: np.random.Generator) -> Numbers:
    """Whole groups in a random order, but for those of one row, which come last."""
    sizes = np.bincount(groups)
    turn = (rng.random(len(sizes)) + (sizes < 2))[groups]
    rows = np.lexsort((rng.random(len(groups)), turn))
    place = np.arange(len(rows)) - np.searchsorted(turn[rows], turn[rows])
    return rows[place < _MOST_OF_A_SUBJECT][:_MOST_ROWS]


def _likeness(values: Values, labels: Numbers) -> Values:
    """(rows, rows). Its square root keeps one strong factor, such as depth, from drowning all."""
    import pandas as pd

    ranks = pd.DataFrame(values).rank(pct=True)
    residuals = (ranks - ranks.groupby(labels).transform("mean")).fillna(0).to_numpy()
    scaled = residuals / residuals.std(axis=0).clip(min=1e-6)
    directions, lengths, _ = np.linalg.svd(scaled, full_matrices=False)
    return (directions * lengths) @ directions.T


def share_in_one_class(labels: Numbers, groups: Numbers) -> float:
    """Of the groups that have several rows, the share whose rows are all of one class."""
    is_repeated = np.bincount(groups) > 1
    classes = np.bincount(np.unique(groups * 256 + labels) // 256)
    return float((classes[is_repeated] == 1).mean())


def copies(values: Values, labels: Numbers) -> Numbers | None:
    """A number for each distinct row, if more rows repeat than chance would repeat.

    Copies may differ in whole numbers, such as that of the replicate.
    """
    has_fractions = (values % 1 > 0).any(axis=0)
    is_mixed = 1 < has_fractions.sum() < values.shape[1]
    found = _equal_rows(values[:, has_fractions], labels) if is_mixed else None
    return _equal_rows(values, labels) if found is None else found


def _equal_rows(values: Values, labels: Numbers) -> Numbers | None:
    whole = np.ascontiguousarray(np.where(np.isnan(values), np.inf, values + 0.0))
    numbers: dict[bytes, int] = {}
    groups = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in whole])
    if len(numbers) in (1, len(groups)):
        return None
    from scipy.special import pdtrc

    distinct = whole[np.unique(groups, return_index=True)[1]]
    sizes = np.bincount(groups)
    repeated = np.flatnonzero(sizes > 1)
    expected, telling = _repeats_by_chance(distinct), len(repeated)
    # Chance does not repeat every row alike, though a design with every combination may.
    is_multiplied = np.gcd.reduce(np.unique(groups * 256 + labels, return_counts=True)[1]) > 1
    is_design = expected > 0.9 * len(distinct) and not (values % 1 > 0).any()
    if is_multiplied and len(distinct) >= _MANY_ROWS and not is_design:
        return groups
    # Features that depend on each other repeat more often than that. But chance then also gives
    # rows that nearly repeat, rows that stand alone or abound, and equal rows of different classes.
    if telling < 0.9 * len(distinct) or sizes.max() > 3 * np.median(sizes):
        apart = _share_apart(distinct, repeated)
        telling = round(telling * apart) if apart >= 0.5 else 0
    if expected > 1e-9 and share_in_one_class(labels, groups) < 0.9:
        return None
    return groups if telling and pdtrc(telling - 1, expected) < _COPIES_LEVEL else None


def _repeats_by_chance(distinct: Values) -> float:
    """How many of these rows another would equal, if the features were independent."""
    import pandas as pd

    frame = pd.DataFrame(distinct)
    shares = (frame.rank(method="max") - frame.rank(method="min") + 1).to_numpy() / len(frame)
    chances = np.where(np.isinf(distinct), 1, shares).prod(axis=1)
    return float((len(frame) * chances).clip(max=1).sum())


def _share_apart(distinct: Values, repeated: Numbers) -> float:
    """Of the repeated rows, the share that differ from every other in more than a few features."""
    few = min(distinct.shape[1] // 3, 2)
    some = repeated[:: -(-len(repeated) // _MOST_COPIED)]
    near = [((distinct != distinct[row]).sum(axis=1) <= few).sum() for row in some]
    return near.count(1) / len(some)
