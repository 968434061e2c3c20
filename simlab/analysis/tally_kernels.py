"""Counting sorted values."""

import numpy as np

from simlab.science.numerics.arrays import Floats, kernel


@kernel
def merge_neighbours(values: Floats, counts: Floats, spacing: float) -> int:
    """Values that round to one multiple of `spacing` become their mean. Returns how many remain."""
    size, scale, last = 0, 1 / spacing, np.nan
    total = count = 0.0
    for i in range(len(values)):
        key = np.rint(values[i] * scale)
        stays = np.float64(key == last)
        size, last = size + np.int64(key != last), key
        total, count = total * stays + values[i] * counts[i], count * stays + counts[i]
        values[size - 1], counts[size - 1] = total, count
    for i in range(size):
        values[i] /= counts[i]
    return size
