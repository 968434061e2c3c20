"""Counts of reads, which grow with each sample's sequencing depth."""

import numpy as np

from simlab.errors import InputError
from simlab.tables.table import Table
from simlab.tables.values import Values

MANY_GENES = 50
_HIGH_COUNT = 20
_HIGH_INTENSITY = 100_000
_GLANCE, _FEW_SAMPLES = 50_000, 5


def look_like_counts(values: Values) -> bool:
    """Whether (samples, genes) numbers are counts of reads, whole, estimated or scaled."""
    positive = values[values > 0]
    if values.shape[1] < MANY_GENES or not len(positive) or (values < 0).any():
        return False
    is_abundant = (values > _HIGH_COUNT).any(axis=0)
    # Pixels, percentages and scores have a ceiling, which many values reach.
    has_ceiling = (positive == positive.max()).sum() > 2 + len(positive) // 5000
    if is_abundant.sum() < max(MANY_GENES / 2, is_abundant.size / 20) or has_ceiling:
        return False
    if np.median(positive) > _HIGH_INTENSITY:
        return False
    # An estimate is whole wherever no read is shared with another gene. Rounding makes a value
    # whole too, but no more often than it gives any other first decimal.
    tenths = np.round(positive[:: len(positive) // _GLANCE | 1] * 10, 6)
    whole, rounded = (tenths % 10 == 0).mean(), (tenths % 1 == 0).mean()
    if whole > max(0.05, rounded / 3):
        return True
    # The multiples of 0.01 are alike in every sample; those of one read differ with its depth.
    first = [np.unique(sample[sample > 0])[:10] for sample in values[:_FEW_SAMPLES]]
    return all(map(_are_multiples, first)) and len({low[0] for low in first}) > 1


def _are_multiples(low: Values) -> bool:
    return len(low) == 10 and np.allclose(low / low[0], np.arange(1, 11), atol=0.01)


def refuse_uneven_depth(table: Table) -> None:
    """Stop where counts that are not scaled by their totals would give the class away."""
    if not table.are_counts or table.labels is None:
        return
    from scipy.stats import f as fisher

    depths, labels = np.log1p(np.nansum(table.values, axis=1)), table.labels.astype(int)
    means = np.bincount(labels, depths) / np.bincount(labels)
    freedom = len(means) - 1, max(len(depths) - len(means), 1)
    between, within = means[labels].var() / freedom[0], (depths - means[labels]).var() / freedom[1]
    if np.ptp(means) > 0.01 and between > fisher.isf(0.05, *freedom) * within:
        deep, shallow = table.classes[means.argmax()], table.classes[means.argmin()]
        raise InputError(
            f"these are counts of reads, and the sequencing depth of {deep!r} is "
            f"{np.exp(np.ptp(means)):.2f} times that of {shallow!r}, "
            "which alone tells the classes apart; set `transform` to log_cpm",
            ("transform",),
        )
