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
        size, last = size + int(key != last), key
        total, count = total * stays + values[i] * counts[i], count * stays + counts[i]
        values[size - 1], counts[size - 1] = total, count
    for i in range(size):
        values[i] /= counts[i]
    return size


@kernel
def fill_cells(values: Floats, first: float, spacing: float, cells: Floats) -> Floats:
    """Add up the values at each multiple of `spacing` from the `first`. Returns those that miss.

    `cells` has a row for each multiple, with its sum and its count.
    """
    missed, size, scale = np.empty(len(values)), 0, 1 / spacing
    for value in values:
        place = np.rint(value * scale) - first
        if 0 <= place < len(cells):
            cells[np.uint64(place), 0] += value
            cells[np.uint64(place), 1] += 1
        else:
            missed[size] = value
            size += 1
    return missed[:size]
